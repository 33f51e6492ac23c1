package weir.connectors.slurm.scheduler;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * What one call of squeue printed, in the order that squeue has before it applies {@code --sort}: started jobs, the
 * latest first, and then the others, the newest first.
 */
public final class QueueListing {
    private final Map<String, String> titles;
    private final List<ListedJob> jobs;
    private final Map<Long, ListedJob> byId = new HashMap<>();
    private final List<ListedJob> waitingArrays;

    /** @param titles by column */
    public QueueListing(Map<String, String> titles, List<ListedJob> jobs) {
        this.titles = titles;
        this.jobs = jobs;
        jobs.forEach(job -> byId.put(job.id(), job));
        waitingArrays = jobs.stream()
                .filter(job -> job.form() == ListedJob.Form.TASKS && ListedJob.mayBePending(job.state()))
                .toList();
    }

    public String title(String column) {
        return titles.getOrDefault(column, "");
    }

    public List<ListedJob> jobs() {
        return jobs;
    }

    public Optional<ListedJob> job(long id) {
        return Optional.ofNullable(byId.get(id));
    }

    /** The lines into which squeue, without {@code --array}, may have merged pending tasks that have their own record. */
    public List<ListedJob> waitingArrays() {
        return waitingArrays;
    }
}
