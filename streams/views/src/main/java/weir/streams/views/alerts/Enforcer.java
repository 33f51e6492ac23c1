package weir.streams.views.alerts;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.text.Causes;
import weir.schemas.Runs;
import weir.schemas.avro.Alert;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.streams.views.index.RunIndex;
import weir.streams.views.report.Reporter;

/**
 * Warns and cancels the running jobs that {@link IdleCheck} finds idle.
 * Nothing is done before it is in the journal, so a crash or a second instance can lose a
 * check, but cannot repeat a warning or cancel without one. For one thread.
 */
public final class Enforcer {
    private static final Logger log = LoggerFactory.getLogger(Enforcer.class);

    /** No job is cancelled on data that is older than this or the check's interval. */
    private static final Duration OLDEST_SAMPLES = Duration.ofMinutes(1);

    /** Nor on an answer of Slurm's that is older than this, as when Kafka was slow to take the record. */
    private static final Duration OLDEST_SQUEUE_ANSWER = Duration.ofSeconds(30);

    /** How long a failed cancellation shows in the status. The job is tried again before that, after an hour. */
    private static final Duration SHOWN_AS_FAILING = Duration.ofHours(2);

    /**
     * @param gpus null without a Prometheus, and then no rule is about running jobs
     * @param delay how far Prometheus lags behind the present
     */
    public record Sources(
            RunIndex index,
            Reporter reporter,
            @Nullable GpuSampler gpus,
            Duration delay,
            IdleCheck.Receipts receipts,
            JobCanceller slurm) {}

    /** @param heldBack the jobs that were due, and wait because of waste.cancel.per-hour */
    public record Checked(IdleCheck.Result result, int heldBack) {}

    private final AlertSettings settings;
    private final Sources sources;
    private final AlertJournal journal;
    private final boolean shadow;
    private final HealthPart slurmHealth;
    private final InstantSource clock;
    private final IdleCheck check;

    public Enforcer(
            AlertSettings settings,
            Sources sources,
            AlertJournal journal,
            boolean shadow,
            HealthPart slurmHealth,
            InstantSource clock) {
        this.settings = settings;
        this.sources = sources;
        this.journal = journal;
        this.shadow = shadow;
        this.slurmHealth = slurmHealth;
        this.clock = clock;
        check = new IdleCheck(settings, sources.reporter());
    }

    /**
     * @param inCharge false once the lease has gone or the rules have changed
     * @throws IOException if Prometheus gave no answer, and so nothing was done
     */
    public Checked checkRunningJobs(BooleanSupplier inCharge) throws IOException, InterruptedException {
        Instant began = clock.instant();
        long now = began.minus(sources.delay()).getEpochSecond();
        journal.catchUp();
        for (Alert open : journal.history().openCancellations()) {
            confirm(open, "Weir was stopped before it had cancelled the job");
        }
        List<Run> running = sources
                .index()
                .unfinished(run -> Runs.state(run) == JobState.RUNNING && !run.getImported() && IdleCheck.canWatch(run))
                .stream()
                .toList();
        journal.history()
                .forgetOld(
                        key -> sources.index()
                                .run(key)
                                .filter(run -> !Runs.ended(run))
                                .isPresent(),
                        now);
        IdleCheck.Result result =
                check.at(now, running, requireNonNull(sources.gpus()), journal.history(), sources.receipts());
        boolean mayCancel = inCharge.getAsBoolean() && journal.append(result.alerts());
        Instant deadline = began.plusSeconds(Math.max(OLDEST_SAMPLES.toSeconds(), settings.interval()));
        int heldBack = 0;
        for (IdleCheck.Due due : result.due()) {
            if (journal.history().cancellationsInLastHour(clock.instant().getEpochSecond())
                    >= settings.cancelsPerHour()) {
                heldBack++;
            } else {
                mayCancel =
                        mayCancel && inCharge.getAsBoolean() && clock.instant().isBefore(deadline) && cancel(due);
            }
        }
        return new Checked(result, heldBack);
    }

    /** Returns whether the next may be tried. */
    private boolean cancel(IdleCheck.Due due) throws InterruptedException {
        if (shadow) {
            return journal.append(List.of(due.cancelling()));
        }
        Instant asked = clock.instant();
        try {
            if (sources.slurm()
                    .current(due.run())
                    .filter(run -> Runs.state(run) == JobState.RUNNING && check.stillApplies(due, run))
                    .isEmpty()) {
                return true;
            }
        } catch (IOException e) {
            failed(due.run(), Causes.of(e));
            return false;
        }
        if (!journal.append(List.of(due.cancelling()))) {
            return false;
        }
        if (clock.instant().isAfter(asked.plus(OLDEST_SQUEUE_ANSWER))) {
            record(due.cancelling(), "too much time passed after Slurm was asked about it");
            return false;
        }
        String failure = "scancel left it running";
        try {
            sources.slurm().cancel(due.run());
        } catch (IOException e) {
            // One that timed out may have done its work.
            failure = Causes.of(e);
        }
        return confirm(due.cancelling(), failure);
    }

    /**
     * Asks Slurm what came of a cancellation, since scancel exits 0 also where it did nothing. If that cannot be told yet,
     * the next check asks again. Returns true if the outcome is recorded and no other instance wrote meanwhile.
     */
    private boolean confirm(Alert cancelling, String ifRunning) throws InterruptedException {
        Run known = sources.index().run(Alerts.runKeys(cancelling).get(0)).orElse(null);
        if (known == null) {
            return false;
        }
        Optional<Run> current;
        try {
            current = sources.slurm().current(known);
        } catch (IOException e) {
            failed(known, Causes.of(e));
            return false;
        }
        JobState state = Runs.state(current.orElse(known));
        if (state == JobState.CANCELLED || (current.isPresent() && state == JobState.COMPLETING)) {
            log.info(
                    "Cancelled job {} of {} on {}, by the rule {}",
                    known.getDisplayId(),
                    known.getUserName(),
                    known.getCluster(),
                    Alerts.rule(cancelling));
            slurmHealth.recover();
            return record(cancelling, null);
        }
        if (state.ended()) {
            return record(cancelling, "it had ended as " + state);
        }
        if (current.isEmpty()) {
            return false;
        }
        failed(known, ifRunning);
        return record(cancelling, ifRunning);
    }

    /** The user must hear of a cancellation once, whoever else has written meanwhile. */
    private boolean record(Alert cancelling, @Nullable String whyNot) {
        String runKey = Alerts.runKeys(cancelling).get(0);
        boolean alone =
                !journal.history().isCancelled(runKey) && journal.append(List.of(Alerts.outcome(cancelling, whyNot)));
        while (whyNot == null && !journal.history().isCancelled(runKey)) {
            journal.append(List.of(Alerts.outcome(cancelling, null)));
        }
        return alone;
    }

    private void failed(Run run, String cause) {
        String problem = "job " + run.getDisplayId() + " on " + run.getCluster() + " is not cancelled: " + cause;
        if (slurmHealth.trouble().isEmpty()) {
            log.warn("The idle {}", problem);
        }
        slurmHealth.degradeFor(problem, SHOWN_AS_FAILING);
    }
}
