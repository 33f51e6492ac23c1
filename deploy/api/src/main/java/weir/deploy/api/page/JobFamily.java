package weir.deploy.api.page;

import com.google.common.collect.Comparators;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.FailureCause;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.layout.StateLabel;
import weir.deploy.api.report.ReportSubject;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.streams.topology.dispatch.ArrayDigests;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.report.ArraySummary;
import weir.streams.views.report.Efficiency;

/**
 * The tasks of an array, or the components of a heterogeneous job, for the page of one of them.
 *
 * @param array null for a heterogeneous job
 * @param first those that went wrong come first
 * @param all the address of the list of them all; null if the table has them all
 */
record JobFamily(
        String heading,
        List<Outcome> outcomes,
        @Nullable ArraySummary array,
        List<Run> first,
        PageTable.View table,
        @Nullable String all) {
    private static final int MOST_ROWS = 50;
    private static final Comparator<Run> ORDER =
            Comparator.comparingInt(JobFamily::rank).thenComparing(ReportSubject.BY_PLACE);

    record Outcome(String state, String tone, String count) {}

    /** Null for a plain job, and for a caller who may see only some of the others, whom counts would mislead. */
    static @Nullable JobFamily of(RunIndex index, PageVisit visit, Run run) {
        if ((run.getArrayJobId() == null && run.getHetJobId() == null)
                || !visit.caller().maySeeAllOf(run)) {
            return null;
        }
        long leader = Runs.leader(run);
        RunQuery members = RunQuery.of(List.of(JobRef.of(leader)))
                .where(other -> other.getCluster().equals(run.getCluster()) && ReportSubject.areOneJob(other, run))
                .where(visit.caller()::maySee);
        List<Run> first = index.query(members.latestOnly()).stream()
                .filter(member -> Runs.state(member) != JobState.RESIZING)
                .collect(Comparators.least(MOST_ROWS + 1, ORDER));
        boolean cut = first.size() > MOST_ROWS;

        Map<String, Long> counts = new TreeMap<>();
        ArraySummary array = null;
        if (run.getArrayJobId() != null) {
            array = new ArraySummary(ArrayDigests.of(leader, () -> index.query(members), null));
            array.outcomes().forEach(outcome -> counts.put(outcome.name(), outcome.count()));
        } else {
            index.query(members.latestOnly())
                    .forEachRemaining(member -> counts.merge(member.getState(), 1L, Long::sum));
        }
        return new JobFamily(
                (array != null ? "Array " : "Components of ") + leader,
                counts.entrySet().stream()
                        .map(count -> new Outcome(
                                StateLabel.text(count.getKey()),
                                StateLabel.tone(count.getKey()),
                                Formats.count(count.getValue())))
                        .toList(),
                array,
                first,
                visit.show(table(visit.formats()), cut ? first.subList(0, MOST_ROWS) : first),
                cut
                        ? JobsLink.ALL
                                .where("cluster", run.getCluster())
                                .address()
                                .with("q", leader)
                                .toString()
                        : null);
    }

    private static PageTable<Run> table(Formats formats) {
        return new PageTable<Run>("members", "Tasks or components")
                .text("job", "Job", Run::getDisplayId)
                .link(JobsLink::of)
                .text("state", "State", run -> StateLabel.text(run.getState()))
                .tone(run -> StateLabel.tone(run.getState()))
                .note(run -> Runs.state(run) == JobState.PENDING
                        ? run.getReason()
                        : FailureCause.of(run).map(FailureCause::title).orElse(null))
                .text("nodes", "Nodes", Run::getNodeList)
                .duration(
                        "elapsed",
                        "Run time",
                        run -> run.getStartTime() == null ? null : Runs.elapsedSeconds(run, formats.now()))
                .rated("cpu", "CPU use", Efficiency::cpu)
                .share("memory", "Memory use", Efficiency::memory)
                .fixed();
    }

    private static int rank(Run run) {
        boolean completed = Runs.state(run) == JobState.COMPLETED;
        if (ReportSubject.wentWrong(run)) {
            return completed ? 1 : 0;
        }
        return completed ? 4 : Runs.ended(run) ? 3 : 2;
    }
}
