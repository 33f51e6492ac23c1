package weir.connectors.notify.alerts;

import static java.util.Objects.requireNonNullElse;

import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicReader;
import weir.schemas.avro.Alert;
import weir.streams.views.alerts.AlertHistory;
import weir.streams.views.alerts.AlertJournal;
import weir.streams.views.alerts.Alerts;

/**
 * The journal in the topic {@code alerts}. Each record names the offset at which its writer expected it, and is ignored
 * anywhere else. So Kafka's order decides between two instances that both believe that they hold the lease.
 */
final class TopicJournal implements AlertJournal, AutoCloseable {
    private final TopicLog log;
    private final boolean shadow;
    private final Clock clock;
    private final Consumer<Alert> written;
    private final TopicReader<Alert> reader;
    private final AlertHistory history = new AlertHistory();

    /** @param shadow what was done in shadow mode counts only in that mode, and the reverse */
    TopicJournal(TopicLog log, boolean shadow, Clock clock, Consumer<Alert> written) {
        this.log = log;
        this.shadow = shadow;
        this.clock = clock;
        this.written = written;
        reader = log.reader(log.topics().alerts(), Map.of());
    }

    @Override
    public AlertHistory history() {
        return history;
    }

    @Override
    public void catchUp() {
        reader.readUntil(log.endOffsets(log.topics().alerts()), entry -> {
            Alert alert = entry.value();
            if (alert != null && Alerts.isValid(entry) && alert.getShadow() == shadow) {
                history.apply(alert);
            }
        });
    }

    @Override
    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    public boolean append(List<Alert> alerts) {
        if (alerts.isEmpty()) {
            return true;
        }
        long position = end();
        long now = clock.instant().getEpochSecond();
        var stored = new ArrayList<CompletableFuture<Position>>();
        for (Alert alert : alerts) {
            alert.setId(AlertRelay.PREFIX + now + "-" + position);
            alert.setPosition(position++);
            alert.setTime(now);
            alert.setShadow(shadow);
            stored.add(log.append(log.topics().alerts(), requireNonNullElse(alert.getUserName(), ""), alert));
        }
        log.flush();
        boolean alone = true;
        for (int at = 0; at < alerts.size(); at++) {
            alone &= stored.get(at).join().offset() == alerts.get(at).getPosition();
            if (alone) {
                written.accept(alerts.get(at));
            }
        }
        catchUp();
        return alone && end() == position;
    }

    private long end() {
        return reader.positions().getOrDefault(0, 0L);
    }

    @Override
    public void close() {
        reader.close();
    }
}
