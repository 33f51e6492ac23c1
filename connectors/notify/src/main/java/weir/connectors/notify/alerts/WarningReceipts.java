package weir.connectors.notify.alerts;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.time.Instant;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.Collectors;
import weir.connectors.notify.mail.MailChannel;
import weir.connectors.notify.outbox.DeliveryOutcome;
import weir.connectors.notify.outbox.MessageIds;
import weir.connectors.runtime.log.TopicLog;
import weir.schemas.avro.Alert;
import weir.schemas.avro.Delivery;
import weir.streams.views.alerts.IdleCheck;

/** Finds the receipts of warnings. Only a mail that the server took counts, never a post. For one thread. */
final class WarningReceipts implements IdleCheck.Receipts {
    private static final Duration CLOCK_SKEW = Duration.ofHours(1);

    private final TopicLog log;
    private final DeliveryOutcome wanted;
    private final Map<String, Long> delivered = new HashMap<>();

    /** The warnings that have no receipt before {@link #readTo}. One that failed may yet be sent again. */
    private Set<String> searched = Set.of();

    private Map<Integer, Long> readTo = Map.of();

    WarningReceipts(TopicLog log, boolean shadow) {
        this.log = log;
        wanted = shadow ? DeliveryOutcome.SHADOW : DeliveryOutcome.SENT;
    }

    @Override
    public Map<String, Long> delivered(Collection<Alert> warnings) {
        delivered.keySet().retainAll(warnings.stream().map(Alert::getId).collect(Collectors.toSet()));
        List<Alert> open = warnings.stream()
                .filter(warning -> !delivered.containsKey(warning.getId()))
                .toList();
        if (!open.isEmpty()) {
            search(open);
        }
        return Map.copyOf(delivered);
    }

    private void search(List<Alert> open) {
        var topic = log.topics().deliveries();
        Map<String, String> byMessage =
                open.stream().map(Alert::getId).distinct().collect(Collectors.toMap(MessageIds::ofOutgoing, id -> id));
        long from = open.stream().anyMatch(warning -> searched.contains(warning.getId()))
                ? readTo.getOrDefault(0, 0L)
                : Long.MAX_VALUE;
        OptionalLong oldestNew = open.stream()
                .filter(warning -> !searched.contains(warning.getId()))
                .mapToLong(Alert::getTime)
                .min();
        if (oldestNew.isPresent()) {
            from = Math.min(
                    from,
                    log.offsetsAt(
                                    topic,
                                    Instant.ofEpochSecond(oldestNew.getAsLong()).minus(CLOCK_SKEW))
                            .getOrDefault(0, 0L));
        }
        Map<Integer, Long> ends = log.endOffsets(topic);
        try (var reader = log.reader(topic, Map.of(0, from), byMessage::containsKey)) {
            reader.readUntil(ends, entry -> {
                Delivery receipt = entry.value();
                if (receipt != null && receipt.getKind().equals(MailChannel.KIND) && wanted.isOf(receipt)) {
                    delivered.putIfAbsent(requireNonNull(byMessage.get(entry.key())), receipt.getDeliveredTime());
                }
            });
        }
        readTo = ends;
        searched = Set.copyOf(byMessage.values());
    }
}
