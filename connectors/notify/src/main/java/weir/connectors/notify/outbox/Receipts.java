package weir.connectors.notify.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.hash.Hashing;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.LongStream;
import weir.schemas.avro.Delivery;

/**
 * Which messages need not be sent again. The outbox is committed only up to its oldest open record, so after a restart
 * much comes again that has a receipt. Each is remembered as eight bytes of hash.
 */
final class Receipts {
    /** Enough to catch a record that the dispatcher repeats after a crash of its own. */
    private static final int RECENT = 50_000;

    /** A digest whose members were recorded, and whose own receipt is missing. */
    record UnfinishedDigest(String digestId, int members) {}

    private final long[] settled;
    private final Map<Long, UnfinishedDigest> unfinished = new HashMap<>();
    private final Set<Long> recent = new LinkedHashSet<>();

    /** @param history hands over the earlier receipts of one kind, oldest first */
    Receipts(Consumer<Consumer<Delivery>> history) {
        var keys = LongStream.builder();
        var members = new HashMap<String, Set<Long>>();
        history.accept(receipt -> {
            long key = key(receipt.getOutgoingId(), requireNonNullElse(receipt.getRecipient(), ""));
            keys.add(key);
            if (receipt.getDigestId() != null) {
                members.computeIfAbsent(receipt.getDigestId(), id -> new HashSet<>())
                        .add(key);
            } else {
                members.remove(receipt.getMessageId());
            }
        });
        settled = keys.build().sorted().toArray();
        members.forEach((digestId, group) -> {
            var digest = new UnfinishedDigest(digestId, group.size());
            group.forEach(key -> unfinished.put(key, digest));
        });
    }

    /** Answers once for each member of an unfinished digest. */
    Optional<UnfinishedDigest> takeUnfinished(String outgoingId, String recipient) {
        return unfinished.isEmpty()
                ? Optional.empty()
                : Optional.ofNullable(unfinished.remove(key(outgoingId, recipient)));
    }

    /** True the first time, unless there is a receipt. */
    boolean isNew(String outgoingId, String recipient) {
        long key = key(outgoingId, recipient);
        if (Arrays.binarySearch(settled, key) >= 0 || !recent.add(key)) {
            return false;
        }
        if (recent.size() > RECENT) {
            recent.remove(recent.iterator().next());
        }
        return true;
    }

    private static long key(String outgoingId, String recipient) {
        return Hashing.farmHashFingerprint64()
                .hashString(outgoingId + "\n" + recipient, UTF_8)
                .asLong();
    }
}
