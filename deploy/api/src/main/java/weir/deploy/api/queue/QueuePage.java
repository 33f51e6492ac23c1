package weir.deploy.api.queue;

import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.PageFilters;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageVisit;
import weir.streams.views.waits.ExplainedQueue;
import weir.streams.views.waits.ExplainedQueue.Job;
import weir.streams.views.waits.QueueReason;

/** {@code /queue}: the waiting jobs by reason. Of several reasons it shows the first jobs of each. */
record QueuePage(QueueAnswers answers) {
    private static final int FIRST_JOBS = 10;

    /** @param all the address of all its jobs; null if they are shown */
    private record Reason(
            String label,
            String count,
            String tone,
            String meaning,
            String remedy,
            PageTable.View table,
            @Nullable String all) {}

    private record View(
            String title,
            String summary,
            PageFilters filters,
            List<String> warnings,
            List<Reason> reasons,
            List<String> notes) {}

    Object show(PageVisit visit) {
        var answer = answers.of(visit.request(), visit.parameters(QueueAnswers.parameters()), visit.filter());
        ExplainedQueue queue = answer.queue();
        boolean clusters = spansClusters(queue);
        return new View(
                "Queue",
                queue.summary(),
                visit.filters(List.of("user", "account", "partition", "qos", "cluster", "reason", "job")),
                answer.warnings(),
                queue.groups().stream()
                        .map(group -> reason(visit, queue, group, clusters))
                        .toList(),
                answer.notes());
    }

    static boolean spansClusters(ExplainedQueue queue) {
        return queue.groups().stream()
                        .flatMap(group -> group.jobs().stream())
                        .map(job -> job.run().getCluster())
                        .distinct()
                        .count()
                > 1;
    }

    private static Reason reason(PageVisit visit, ExplainedQueue queue, ExplainedQueue.Group group, boolean clusters) {
        boolean alone = queue.groups().size() == 1;
        var table = new PageTable<Job>(
                        alone ? "waiting" : "reason-" + (queue.groups().indexOf(group) + 1),
                        "Jobs that wait for " + Formats.name(group.label()))
                .text("job", "Job", job -> job.run().getDisplayId())
                .link(job -> JobsLink.of(job.run()))
                .rankedBy(job -> job.run().getJobId())
                .note(job -> clusters ? job.run().getCluster() : null)
                .text("name", "Name", job -> job.run().getJobName())
                .text("user", "User", Job::user)
                .text("partition", "Partition", job -> job.run().getPartition())
                .text("request", "Asks for", Job::request)
                .duration("waited", "Waited", Job::waited)
                .text("start", "Likely to start", Job::start)
                .rankedBy(job -> job.range() == null ? null : job.range().median())
                .note(job -> job.basis() == null ? null : "from " + job.basis());
        boolean cut = !alone && group.jobs().size() > FIRST_JOBS;
        return new Reason(
                Formats.name(group.label()),
                Words.count(group.tasks(), "job"),
                group.explanation().outlook() == QueueReason.Outlook.BLOCKED ? "poor" : "fair",
                group.explanation().meaning(),
                group.remedy(),
                visit.show(alone ? table : table.fixed(), cut ? group.jobs().subList(0, FIRST_JOBS) : group.jobs()),
                cut ? visit.address().with("reason", group.label()).toString() : null);
    }
}
