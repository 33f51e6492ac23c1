package weir.streams.views.accounts;

import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.avro.ClusterFact;

/** Keeps the trees in step with the log. */
public final class AccountFollower {
    private static final int BATCH = 100;
    private static final Duration POLL = Duration.ofSeconds(1);

    private final TopicLog log;
    private final AccountTrees trees;
    private final boolean withCoordinators;
    private volatile boolean loaded;

    /** @param withCoordinators false to give them no rights */
    public AccountFollower(TopicLog log, AccountTrees trees, boolean withCoordinators) {
        this.log = log;
        this.trees = trees;
        this.withCoordinators = withCoordinators;
    }

    public boolean isLoaded() {
        return loaded;
    }

    /** Runs until interrupted. */
    public void run() {
        var topic = log.topics().clusterFacts();
        try (var reader = log.reader(topic, Map.of(), key -> key.endsWith("/" + AccountTree.FACT.kind()))) {
            // An earlier tree must not be in force even for a moment, or a restart would give a lost role back.
            var latest = new HashMap<String, TopicRecord<ClusterFact>>();
            reader.readUntil(log.endOffsets(topic), entry -> latest.put(entry.key(), entry));
            latest.values().forEach(this::take);
            loaded = true;
            while (!Thread.currentThread().isInterrupted()) {
                reader.poll(BATCH, POLL).forEach(this::take);
            }
        }
    }

    private void take(TopicRecord<ClusterFact> entry) {
        ClusterFact fact = entry.value();
        if (fact != null) {
            AccountTree.FACT
                    .of(entry)
                    .ifPresent(
                            tree -> trees.put(fact.getCluster(), withCoordinators ? tree : tree.withoutCoordinators()));
        }
    }
}
