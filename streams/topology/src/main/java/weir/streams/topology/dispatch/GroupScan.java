package weir.streams.topology.dispatch;

import java.util.Collections;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Run;
import weir.streams.fold.Numbers;
import weir.streams.topology.store.StateStores;

/**
 * Reads all the runs of an array or a heterogeneous job for one mail, a slice at a time, since an array can have
 * millions. It lives in memory only, and begins again after a restart.
 */
final class GroupScan {
    /** Slurm's limit. More can only come from an id that has led several jobs. */
    private static final int MOST_COMPONENTS = 128;

    private final MailRequest request;
    private final GroupRuns group;
    private final long began;
    private final boolean whole;
    private final @Nullable Long uid;
    private final ArrayDigests tasks = new ArrayDigests();
    private final Map<Long, Run> components = new TreeMap<>();
    private final Iterator<Run> past;
    private @Nullable String heldFrom;

    GroupScan(MailRequest request, GroupRuns group, long now) {
        this.request = request;
        this.group = group;
        began = now;
        whole = group.past().isWhole();
        uid = Numbers.parse(request.getEnv().get("SLURM_JOB_UID"));
        boolean needed = request.getArraySummary() ? MailMatch.isAboutAnEnd(request) : request.getHetJobId() != null;
        past = needed ? group.past().ofId(group.leader()) : Collections.emptyIterator();
        heldFrom = needed ? "" : null;
    }

    /** Reads up to so many runs, and returns their number. Those that are held come last, so that they prevail. */
    int advance(int most) {
        int read = 0;
        for (; read < most && past.hasNext(); read++) {
            Run run = past.next();
            if (run.getCluster().equals(group.cluster()) && Runs.leader(run) == group.leader()) {
                add(run);
            }
        }
        if (read < most && heldFrom != null) {
            List<Run> held = group.held(heldFrom, most - read);
            held.forEach(this::add);
            read += held.size();
            heldFrom = read < most
                    ? null
                    : StateStores.after(held.get(held.size() - 1).getRunKey());
        }
        return read;
    }

    boolean isDone() {
        return heldFrom == null;
    }

    /** In epoch milliseconds. What has come since may have been missed. */
    long began() {
        return began;
    }

    /** False if older runs may have been missed. */
    boolean isWhole() {
        return whole;
    }

    ArrayDigests tasks() {
        return tasks;
    }

    /** Each other component's attempt that goes with the mail, which is its latest when it has not come as far. */
    List<Run> otherComponents() {
        return components.values().stream()
                .sorted(Comparator.comparingLong(
                        run -> Objects.requireNonNullElse(run.getHetJobOffset(), run.getJobId())))
                .toList();
    }

    private void add(Run run) {
        if (request.getArraySummary()) {
            // The id may have led somebody else's array before the counter wrapped.
            if (uid == null || run.getUid() == null || uid.equals(run.getUid())) {
                tasks.add(run);
            }
        } else if (run.getJobId() != request.getJobId()
                && run.getHetJobId() != null
                && (components.size() < MOST_COMPONENTS || components.containsKey(run.getJobId()))) {
            components.merge(run.getJobId(), run, this::fitting);
        }
    }

    private Run fitting(Run earlier, Run later) {
        if (earlier.getRunKey().equals(later.getRunKey())) {
            return later;
        }
        List<Run> both = List.of(earlier, later);
        return MailMatch.of(request, both).map(MailMatch::run).orElseGet(() -> Collections.max(both, Runs.BY_AGE));
    }
}
