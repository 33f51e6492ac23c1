package weir.streams.views.index;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.schemas.JobRef;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Sluid;

/** The jobs that a query names, arranged so that testing a run costs the same however long the list is. */
public final class JobList {
    private record Part(
            long id,
            boolean sluid,
            boolean byTask,
            @Nullable Long hetOffset,
            @Nullable String step) {}

    private final Map<Long, List<JobRef>> byId = new HashMap<>();
    private boolean hasSluids;

    public JobList(List<JobRef> jobs) {
        for (JobRef job : merged(jobs)) {
            byId.computeIfAbsent(job.id(), id -> new ArrayList<>(1)).add(job);
            hasSluids |= job.sluid();
        }
    }

    /** Names the same runs and steps, with no repeats, and with the tasks of each array in one set. */
    public static List<JobRef> merged(List<JobRef> jobs) {
        var merged = new LinkedHashMap<Part, JobRef>();
        for (JobRef job : jobs) {
            var part = new Part(job.id(), job.sluid(), job.tasks() != null, job.hetOffset(), job.step());
            merged.merge(part, job, JobList::union);
        }
        return List.copyOf(merged.values());
    }

    public boolean isEmpty() {
        return byId.isEmpty();
    }

    /** Whether some job of the list names the run and meets the condition. */
    public boolean names(Run run, Predicate<JobRef> condition) {
        var ids = new ArrayList<@Nullable Long>(Arrays.asList(run.getJobId(), run.getArrayJobId(), run.getHetJobId()));
        if (hasSluids) {
            String dbIndex = run.getDbIndex();
            ids.add(dbIndex != null && dbIndex.matches("\\d{1,20}") ? new BigInteger(dbIndex).longValue() : null);
            Sluid.parse(String.valueOf(run.getSluid())).ifPresent(ids::add);
        }
        for (Long id : ids) {
            for (JobRef job : byId.getOrDefault(id, List.of())) {
                if (job.names(run) && condition.test(job)) {
                    return true;
                }
            }
        }
        return false;
    }

    private static JobRef union(JobRef one, JobRef other) {
        if (one.tasks() == null || other.tasks() == null) {
            return one;
        }
        var tasks = (BitSet) one.tasks().clone();
        tasks.or(other.tasks());
        return new JobRef(one.text(), one.id(), false, tasks, null, one.step());
    }
}
