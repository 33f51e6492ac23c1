package weir.deploy.api.ingest;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.pace.LoadPace;
import weir.connectors.runtime.text.Causes;
import weir.schemas.avro.Event;

/** One file on its way into the log, with a tally of what was loaded and what was not. */
public final class Upload {
    private static final int MOST_REMARKS = 100;
    private static final int LONGEST_REMARK = 1000;
    private static final int LONGEST_CLUSTER = 255;
    private static final int MOST_CLUSTERS = 1000;

    /** The file cannot be loaded with the options given. */
    public static final class Unusable extends RuntimeException {
        private static final long serialVersionUID = 1;

        public Unusable(String advice) {
            super(advice);
        }
    }

    private final TopicLog log;
    private final LoadPace pace;
    private final String name;
    private final @Nullable String namedCluster;
    private final Supplier<String> onlyCluster;
    private final @Nullable ZoneId namedZone;
    private final ZoneId localZone;
    private final Map<String, Long> counts = new LinkedHashMap<>();
    private final Set<String> clusters = new TreeSet<>();
    private final List<String> problems = new ArrayList<>();
    private final List<String> notes = new ArrayList<>();
    private long problemCount;

    Upload(
            TopicLog log,
            LoadPace pace,
            String name,
            @Nullable String namedCluster,
            Supplier<String> onlyCluster,
            @Nullable ZoneId namedZone,
            ZoneId localZone) {
        this.log = log;
        this.pace = pace;
        this.name = name;
        this.namedCluster = namedCluster;
        this.onlyCluster = onlyCluster;
        this.namedZone = namedZone;
        this.localZone = localZone;
    }

    /** The value of --cluster, which replaces what the file says. */
    public @Nullable String namedCluster() {
        return namedCluster;
    }

    /**
     * The cluster for a file that names none.
     *
     * @throws Unusable if the user must say
     */
    public String cluster() {
        return namedCluster != null ? namedCluster : onlyCluster.get();
    }

    /** The value of --time-zone. */
    public @Nullable ZoneId namedZone() {
        return namedZone;
    }

    /** For local times that have none. */
    public ZoneId zone() {
        return namedZone != null ? namedZone : localZone;
    }

    /** Lets live work go first. A format that does not use {@link #append} calls it before each record. */
    public void awaitTurn() {
        pace.awaitTurn();
    }

    /**
     * Appends the event as imported, so that it causes no mail. One about no single job goes to every partition.
     *
     * @throws IllegalArgumentException if it is beyond a limit
     */
    public void append(Event event) {
        String cluster = event.getCluster();
        if (cluster.length() > LONGEST_CLUSTER) {
            throw new IllegalArgumentException(
                    "the cluster's name is longer than the limit of " + LONGEST_CLUSTER + " characters");
        }
        if (clusters.size() >= MOST_CLUSTERS && !clusters.contains(cluster)) {
            throw new IllegalArgumentException("the file names more than the limit of " + MOST_CLUSTERS + " clusters");
        }
        awaitTurn();
        event.setImported(true);
        if (event.getJobId() == 0) {
            var unused = requireTaken(log.appendToEveryPartition(event));
            log.flush();
        } else {
            var unused = requireTaken(log.append(event));
            clusters.add(cluster);
        }
    }

    /** @throws IllegalArgumentException if the log refused the record at once, as it does one that is too large */
    public static <T> CompletableFuture<T> requireTaken(CompletableFuture<T> appended) {
        if (appended.isCompletedExceptionally()) {
            throw new IllegalArgumentException(
                    appended.handle((value, refusal) -> Causes.of(refusal)).join());
        }
        return appended;
    }

    /** @param noun singular, such as "run" */
    public void count(String noun, long more) {
        counts.merge(noun, more, Long::sum);
    }

    /** @param place such as "line 7", or empty for the whole file */
    public void problem(String place, String reason) {
        if (problemCount++ < MOST_REMARKS) {
            problems.add(StringUtils.abbreviateMiddle(
                    place.isEmpty() ? reason : place + ": " + reason, "...", LONGEST_REMARK));
            log.reject(place.isEmpty() ? name : name + ", " + place, reason, new byte[0]);
        }
    }

    /** Something that was loaded, and could have been meant another way. */
    public void note(String place, String text) {
        if (notes.size() < MOST_REMARKS) {
            notes.add(place + ": " + text);
        }
    }

    Map<String, Object> tally(String format) {
        return Map.of(
                "format",
                format,
                "loaded",
                counts,
                "clusters",
                clusters,
                "problem_count",
                problemCount,
                "problems",
                problems,
                "notes",
                notes);
    }
}
