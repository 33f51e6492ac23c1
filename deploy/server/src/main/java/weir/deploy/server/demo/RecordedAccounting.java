package weir.deploy.server.demo;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import weir.connectors.slurm.accounting.Accounting;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.schemas.Runs;
import weir.schemas.avro.Lookup;

/** Stands where sacct would, answers only what it is asked, and counts how often that is. */
final class RecordedAccounting implements Accounting {
    private final List<JobWithSteps> rows;
    private final AtomicInteger queries = new AtomicInteger();

    RecordedAccounting(List<JobWithSteps> rows) {
        this.rows = rows;
    }

    int queries() {
        return queries.get();
    }

    @Override
    public List<JobWithSteps> lookUp(String cluster, List<Lookup> lookups) {
        queries.incrementAndGet();
        return rows.stream()
                .filter(row ->
                        row.cluster().equals(cluster) && lookups.stream().anyMatch(lookup -> answers(row, lookup)))
                .toList();
    }

    private static boolean answers(JobWithSteps job, Lookup lookup) {
        long leader =
                Runs.leader(job.jobId(), job.row().getArrayJobId(), job.row().getHetJobId());
        return job.jobId() == lookup.getJobId() || (lookup.getWholeGroup() && leader == lookup.getJobId());
    }
}
