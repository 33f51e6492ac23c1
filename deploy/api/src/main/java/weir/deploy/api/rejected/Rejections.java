package weir.deploy.api.rejected;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.worker.TopicFollower;
import weir.schemas.avro.Rejected;

/**
 * Follows the rejected topic. Several readers may reject the same record, and again after a restart, so equal inputs
 * count once. A tombstone whose key is an id says that it has been retried or discarded.
 */
public final class Rejections {
    private static final int MOST_KEPT = 100_000;
    private static final Duration PATIENCE = Duration.ofSeconds(10);

    private final TopicLog log;
    private final Map<HashCode, Rejection> open = new LinkedHashMap<>();
    private final Map<String, HashCode> identities = new HashMap<>();
    private final TopicFollower<Rejected> follower;

    public Rejections(TopicLog log) {
        this.log = log;
        follower = new TopicFollower<>(
                log, log.topics().rejected(), Map.of(), (entries, next) -> entries.forEach(this::take));
    }

    /** Oldest first, as of a moment ago. */
    public synchronized List<Rejection> known() {
        return List.copyOf(open.values());
    }

    /** The same with everything up to now, unless Kafka is slow to answer. */
    public List<Rejection> current() {
        try {
            follower.awaitCommitted(PATIENCE);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return known();
    }

    public void follow() {
        follower.run();
    }

    /** The whole record, unless Kafka has dropped it for its age. */
    Optional<Rejected> load(long id) {
        var found = new ArrayList<Rejected>();
        try (TopicReader<Rejected> reader = log.reader(log.topics().rejected(), Map.of(0, id))) {
            reader.readUntil(Map.of(0, id + 1), entry -> {
                if (entry.offset() == id && entry.value() != null) {
                    found.add(entry.value());
                }
            });
        }
        return found.stream().findFirst();
    }

    void close(long id) {
        var unused = log.append(log.topics().rejected(), Long.toString(id), null);
    }

    private synchronized void take(TopicRecord<Rejected> entry) {
        Rejected rejected = entry.value();
        if (rejected == null) {
            open.remove(identities.remove(entry.key()));
            return;
        }
        HashCode identity = Hashing.murmur3_128()
                .newHasher()
                .putString(rejected.getSource(), UTF_8)
                .putBytes(rejected.getContent().duplicate())
                .hash();
        if (!open.containsKey(identity)) {
            open.put(
                    identity,
                    new Rejection(
                            entry.offset(),
                            rejected.getRejectedTime(),
                            rejected.getSource(),
                            rejected.getReason(),
                            rejected.getContent().remaining()));
            identities.put(Long.toString(entry.offset()), identity);
        }
        if (open.size() > MOST_KEPT) {
            open.remove(identities.remove(
                    Long.toString(open.values().iterator().next().id())));
        }
    }
}
