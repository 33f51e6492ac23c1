package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.apache.avro.specific.SpecificRecord;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicReader;
import weir.schemas.Topic;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;

/** Puts messages that failed back on the outbox, each for the recipient it did not reach. */
public final class Resender {
    private final TopicLog log;
    private final Duration longestWait;

    /** @param longestWait how long before its failure a message may have entered the outbox */
    public Resender(TopicLog log, Duration longestWait) {
        this.log = log;
        this.longestWait = longestWait;
    }

    /** A message whose latest receipt says that it failed, alone or in a digest. */
    public record Failure(Delivery receipt, Outgoing outgoing) {
        public MailRequest request() {
            return ((Notice) outgoing.getBody()).getRequest();
        }
    }

    public List<Failure> failures(Instant since, boolean skippedToo, BiPredicate<Notice, String> wanted) {
        Map<String, List<Delivery>> failed = failedReceipts(since, skippedToo).stream()
                .collect(Collectors.groupingBy(receipt -> Resend.original(receipt.getOutgoingId())));
        var failures = new ArrayList<Failure>();
        if (failed.isEmpty()) {
            return failures;
        }
        read(log.topics().outbox(), since.minus(longestWait), outgoing -> {
            if (outgoing.getBody() instanceof Notice notice) {
                List<Delivery> receipts = failed.remove(Resend.original(outgoing.getId()));
                for (Delivery receipt : requireNonNullElse(receipts, List.<Delivery>of())) {
                    if (wanted.test(notice, recipient(receipt))) {
                        failures.add(new Failure(receipt, outgoing));
                    }
                }
            }
        });
        return failures;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    public void resend(List<Failure> failures, Instant now) {
        for (Failure failure : failures) {
            Delivery receipt = failure.receipt();
            String id = Resend.after(receipt.getOutgoingId(), receipt.getKind(), recipient(receipt))
                    .id();
            log.append(
                    log.topics().outbox(),
                    id,
                    new Outgoing(id, now.getEpochSecond(), failure.outgoing().getBody()));
        }
        log.flush();
    }

    private List<Delivery> failedReceipts(Instant since, boolean skippedToo) {
        var failed = new LinkedHashMap<List<String>, Delivery>();
        var digests = new HashMap<String, List<Delivery>>();
        read(log.topics().deliveries(), since, receipt -> {
            failed.remove(key(receipt));
            if (receipt.getDigestId() != null) {
                digests.computeIfAbsent(receipt.getDigestId(), id -> new ArrayList<>())
                        .add(receipt);
                return;
            }
            List<Delivery> members = requireNonNullElse(digests.remove(receipt.getMessageId()), List.of(receipt));
            if (DeliveryOutcome.FAILED.isOf(receipt) || (skippedToo && DeliveryOutcome.SKIPPED.isOf(receipt))) {
                for (Delivery member : members) {
                    member.setDetail(receipt.getDetail());
                    failed.put(key(member), member);
                }
            }
        });
        return List.copyOf(failed.values());
    }

    private <V extends SpecificRecord> void read(Topic<V> topic, Instant since, Consumer<V> sink) {
        var ends = log.endOffsets(topic);
        Instant from = since.isBefore(Instant.EPOCH) ? Instant.EPOCH : since;
        try (TopicReader<V> reader = log.reader(topic, log.offsetsAt(topic, from))) {
            reader.readUntil(ends, entry -> sink.accept(requireNonNull(entry.value())));
        }
    }

    private static List<String> key(Delivery receipt) {
        return List.of(Resend.original(receipt.getOutgoingId()), receipt.getKind(), recipient(receipt));
    }

    private static String recipient(Delivery receipt) {
        return requireNonNullElse(receipt.getRecipient(), "");
    }
}
