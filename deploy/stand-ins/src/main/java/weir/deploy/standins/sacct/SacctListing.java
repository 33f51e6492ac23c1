package weir.deploy.standins.sacct;

import com.google.common.collect.Sets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Release;
import weir.deploy.api.query.Row;
import weir.deploy.api.query.Selection;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.SlurmSite.Sight;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunScan;

/** One reading of the index for a call: the output, and the runs of which accounting may have more to say. */
final class SacctListing {
    /** Beyond this, a call would hold a thread that pollers need. */
    private static final long MOST_EXAMINED = 500_000;

    private static final int MOST_AHEAD = 2000;
    private static final long FIRST_STEP_SECONDS = 5;

    /** These can still change when a run has ended, until its last step has. */
    private static final Set<String> LATE_COLUMNS =
            Set.of("AllocTRES", "ConsumedEnergy", "ConsumedEnergyRaw", "DerivedExitCode");

    private final SacctRequest request;
    private final SacctLimits limits;
    private final boolean pollsSacct;
    private final long now;
    private final long purgedUntil;
    private final NamedJobs named;
    private final StringBuilder output = new StringBuilder();
    private final Map<String, Run> ahead = new LinkedHashMap<>();
    private final List<Run> unpolled = new ArrayList<>();
    private final Set<String> unproven;
    private boolean isEmpty = true;

    SacctListing(SacctRequest request, SacctLimits limits, boolean pollsSacct, long now) {
        this.request = request;
        this.limits = limits;
        this.pollsSacct = pollsSacct;
        this.now = now;
        this.purgedUntil = limits.purgedUntil(now);
        this.named = new NamedJobs(request.query());
        this.unproven = new HashSet<>(request.named());
    }

    SacctRequest request() {
        return request;
    }

    long now() {
        return now;
    }

    void read(RunIndex index) {
        Selection asked = request.selection();
        var rows = new AccountedRun(
                request.layout().release(), limits.rules().slurmctld().has("AccountingStoreFlags", "job_comment"));
        RunScan scan = request.where(this::isSelected).selection().scan(index).seeing(run -> see(run, rows));
        output.append(request.layout().header());
        while (hasNext(scan)) {
            Run run = scan.next();
            print(run, asked.withSteps() ? scan.steps(run) : List.of());
        }
        List<JobRef> unseen = named.unseen();
        if (!unseen.isEmpty()) {
            // They may lie outside the window.
            index.query(RunQuery.of(unseen)).stream().map(rows).forEach(this::note);
        }
    }

    private static boolean hasNext(RunScan scan) {
        while (scan.examined() <= MOST_EXAMINED) {
            if (scan.prepare()) {
                return scan.hasNext();
            }
        }
        throw new HandOver(Reason.TOO_LARGE, "the call would read too many runs");
    }

    /** The runs of which a hook or squeue knows more than their row, as those sources have them. */
    Collection<Run> ahead() {
        return ahead.values();
    }

    /** The runs that are shown with something that the poll does not keep up to date. */
    List<Run> unpolled() {
        return unpolled;
    }

    /** @param since Weir has every run that ended from then on */
    void requireWhole(long since) {
        named.requireWhole(since, now);
        if (!unproven.isEmpty() || (isEmpty && !request.selection().nodes().isEmpty())) {
            throw new HandOver(
                    Reason.OPTION, "a user, group, QOS or node has no job, so Weir cannot tell whether it exists");
        }
    }

    String output() {
        return output.toString();
    }

    private Run see(Run merged, AccountedRun rows) {
        Run row = rows.apply(merged);
        if (!AccountedRun.isCurrent(merged)
                && (request.query().matches(merged) || request.query().matches(row))) {
            ahead.put(merged.getRunKey(), merged);
            if (ahead.size() > MOST_AHEAD) {
                throw new HandOver(Reason.FIELD, "Weir does not have accounting's own row of many of these jobs");
            }
        }
        note(row);
        return row;
    }

    private void note(Run row) {
        if (request.byJob() && AccountedRun.isKnown(row) && isVisible(row)) {
            named.see(row);
        }
    }

    private boolean isVisible(Run run) {
        return run.getCluster().equals(limits.call().cluster())
                && (limits.sight() == Sight.EVERY_JOB
                        || Objects.equals(run.getUid(), limits.call().caller().uid()));
    }

    /** The index takes a run that has started to have been submitted and eligible by then, and slurmdbd does not. */
    private boolean isSelected(Run run) {
        RunQuery query = request.query();
        if (!AccountedRun.isKnown(run)) {
            return false;
        }
        if (query.states().isEmpty()) {
            return request.byJob() ? Runs.since(run) < query.window().end() : run.getEligibleTime() != null;
        }
        Set<JobState> others = Sets.difference(query.states(), Set.of(JobState.PENDING));
        return run.getEligibleTime() != null
                || (!others.isEmpty() && query.inStates(others).matches(run));
    }

    private void print(Run run, List<Step> all) {
        requireAsSlurmHasIt(run);
        Selection selection = request.selection();
        var steps = new ArrayList<Step>();
        boolean hasFirstStep = false;
        for (Step step : all) {
            hasFirstStep |= isAtTheStart(run, step.getStartTime());
            if (selection.prepare(run, step, now)) {
                steps.add(step);
            }
        }
        if (needsLookup(run, hasFirstStep || (all.isEmpty() && isAtTheStart(run, now)))) {
            unpolled.add(run);
        }
        var cells = new SacctCells(request, run, steps);
        for (Iterator<Run> lines = selection.shown(run, now); selection.showsRun(run) && lines.hasNext(); ) {
            print(new Row(lines.next(), null, now), cells);
        }
        steps.forEach(step -> print(new Row(run, step, now), cells));
        isEmpty = false;
        if (!unproven.isEmpty()) {
            unproven.removeAll(Set.copyOf(List.of(
                    "user=" + run.getUserName(),
                    "user=" + run.getUid(),
                    "group=" + run.getGroupName(),
                    "group=" + run.getGid(),
                    "qos=" + String.valueOf(run.getQos()).toLowerCase(Locale.ROOT))));
        }
    }

    private void print(Row row, SacctCells cells) {
        output.append(request.layout().line(column -> cells.of(column, row)));
        if (output.length() > Answer.MAX_OUTPUT) {
            throw new HandOver(Reason.TOO_LARGE, "the output is too long");
        }
    }

    private void requireAsSlurmHasIt(Run run) {
        if (Runs.ended(run) && Runs.since(run) < purgedUntil) {
            throw new HandOver(Reason.HISTORY, "slurmdbd may have purged job " + run.getDisplayId());
        }
        if (limits.sight() != Sight.EVERY_JOB && run.getAccount() == null) {
            throw new HandOver(Reason.PRIVACY, "Slurm hides a job without an association even from its owner");
        }
        Release release = request.layout().release();
        RunQuery query = request.query();
        Selection selection = request.selection();
        // Old releases start the next run with this one, before the index has it. New ones leave this one's steps open.
        boolean isOddResize = Runs.state(run) == JobState.RESIZING
                && (release.isBefore(Release.V24_11)
                        ? query.states().contains(JobState.RUNNING)
                                && Objects.requireNonNullElse(run.getEndTime(), now)
                                        >= query.window().end()
                        : release != Release.V24_11 && selection.withSteps());
        // Without -S, sacct truncates no step, but gives one that has no end that of its truncated job.
        boolean isOddTruncation = selection.truncated()
                && selection.withSteps()
                && query.window().start() == 0
                && Objects.requireNonNullElse(run.getEndTime(), Long.MAX_VALUE)
                        > query.window().end()
                && run.getStepCount() > 0;
        if (isOddResize || isOddTruncation) {
            throw new HandOver(Reason.FIELD, "Weir does not imitate how sacct shows job " + run.getDisplayId());
        }
    }

    /** @param heardItStart otherwise the relay may have been set up while the job ran, and missed steps */
    private boolean needsLookup(Run run, boolean heardItStart) {
        if (run.getComplete()) {
            return false;
        }
        if (Row.NO_NODES.equals(run.getNodeList())) {
            Long eligible = run.getEligibleTime();
            return pollsSacct && !run.getRelayed() && (eligible == null || eligible > now);
        }
        boolean showsMore = request.selection().withSteps()
                || (Runs.ended(run) && request.layout().hasAny(LATE_COLUMNS));
        return showsMore
                && !(run.getRelayed() && (heardItStart || !request.selection().withSteps()));
    }

    static boolean isAtTheStart(Run run, @Nullable Long time) {
        return time != null
                && time
                        <= Math.max(Runs.since(run), Objects.requireNonNullElse(run.getStartTime(), 0L))
                                + FIRST_STEP_SECONDS;
    }
}
