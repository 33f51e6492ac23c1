package weir.streams.views.usage;

import java.io.Closeable;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.worker.TopicFollower;
import weir.schemas.avro.Usage;

/** Keeps the table in step with the topic {@code usage}. */
public final class UsageFollower implements Closeable {
    /** The topic is public, so something other than the ledger may have written to it. */
    private static final Pattern KEY = Pattern.compile("[^/]*/\\d{1,18}/");

    private final Map<Integer, Long> atStart;
    private final UsageTable table;
    private final TopicFollower<Usage> follower;

    public UsageFollower(KafkaLog log, Path directory) {
        atStart = log.endOffsets(log.topics().usage());
        table = new UsageTable(directory, log.topicIds(List.of(log.topics().usage())));
        follower = new TopicFollower<>(log, log.topics().usage(), table.positions(), this::apply);
    }

    /** The table as it stands, without asking Kafka. */
    public UsageTable table() {
        return table;
    }

    /** Whether the table has all that the topic held when this process started. */
    public boolean isLoaded() {
        return Position.behind(follower.positions(), atStart) == 0;
    }

    public TopicFollower<Usage> topic() {
        return follower;
    }

    @Override
    public void close() {
        table.close();
    }

    private void apply(List<TopicRecord<Usage>> entries, Map<Integer, Long> next) {
        Map<String, @Nullable Usage> totals = new HashMap<>();
        entries.stream()
                .filter(entry -> KEY.matcher(entry.key()).lookingAt())
                .forEach(entry -> totals.put(entry.key(), entry.value()));
        table.apply(totals, next);
    }
}
