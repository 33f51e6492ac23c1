package weir.streams.views.alerts;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.IOException;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.schemas.Runs;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.AlertLine;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;
import weir.streams.views.waste.RunCurves;

/** Works out what the rules would have done in a past period, with the code that applies them. It sends and stores nothing. */
public final class PolicyTrial {
    /** How many checks share one request for curves. */
    private static final int CHECKS_AT_ONCE = 144;

    public enum Action {
        WARN,
        RESUME,
        CANCEL,
        MAIL
    }

    /**
     * One thing that would have happened.
     *
     * @param time of the check, or the end of the days that a mail covers
     * @param jobId null for a mail
     * @param jobs how many runs it rests on
     * @param loadedJobs how many of them are loaded history
     * @param hours of a cancellation, the GPU-hours that the job went on to hold; of a mail, what its runs held
     * @param unusedHours of a mail; null if its rule counts only what was held
     */
    public record Outcome(
            long time,
            Action action,
            String rule,
            String user,
            @Nullable String cluster,
            @Nullable String jobId,
            long jobs,
            long loadedJobs,
            @Nullable Double hours,
            @Nullable Double unusedHours,
            @Nullable String unit,
            String detail) {}

    private final AlertSettings settings;
    private final Reporter reporter;
    private final RunIndex index;
    private final boolean withLoaded;
    private final Consumer<Outcome> outcomes;

    /** @param withLoaded whether to judge loaded history too, which the service never does */
    public PolicyTrial(
            AlertSettings settings, Reporter reporter, RunIndex index, boolean withLoaded, Consumer<Outcome> outcomes) {
        this.settings = settings;
        this.reporter = reporter;
        this.index = index;
        this.withLoaded = withLoaded;
        this.outcomes = outcomes;
    }

    /** Cuts the period into parts of waste.mail.days, back from its end, and judges each as one mail would. */
    public void reviewEndedRuns(TimeRange period) {
        var review = new PeriodicReview(settings, reporter, index);
        for (long end = period.end();
                end > period.start() && settings.rules().reviewsEndedRuns();
                end = settings.calendar().periodUntil(end).start()) {
            var days = new TimeRange(
                    Math.max(
                            period.start(), settings.calendar().periodUntil(end).start()),
                    end);
            for (PeriodicReview.Violation violation : review.violations(days, withLoaded)) {
                UserTally tally = violation.tally();
                WasteMeasure measure = violation.rule().measure();
                outcomes.accept(new Outcome(
                        end,
                        Action.MAIL,
                        violation.rule().name(),
                        violation.user(),
                        null,
                        null,
                        tally.jobs(),
                        tally.loaded(),
                        tally.held(),
                        measure.measuresUse() ? tally.unused() : null,
                        measure.unit(),
                        violation.detail()));
            }
        }
    }

    /** Makes every check of the period, as if each warning was delivered at once. Returns how many jobs had no data. */
    public int watchRunningJobs(TimeRange period, GpuSampler sampler) throws IOException, InterruptedException {
        var check = new IdleCheck(settings, reporter);
        var history = new AlertHistory();
        var withoutData = new HashMap<String, Boolean>();
        long step = settings.interval();
        // The last check is at the period's end.
        for (long from = period.end() - (period.end() - period.start()) / step * step;
                from < period.end();
                from += CHECKS_AT_ONCE * step) {
            var chunk = new TimeRange(from, Math.min(period.end(), from + CHECKS_AT_ONCE * step));
            List<Run> runs = index
                    .query(RunQuery.during(chunk)
                            .where(run -> IdleCheck.canWatch(run)
                                    && (withLoaded || !run.getImported())
                                    && !settings.exemptions().coverByName(run)
                                    && requireNonNull(run.getStartTime()) < chunk.end()
                                    && endOf(run) > Math.max(chunk.start(), run.getStartTime() + step)))
                    .stream()
                    .toList();
            if (runs.isEmpty()) {
                continue;
            }
            long earliest = chunk.start() - check.rangeSeconds();
            Map<String, RunCurves> curves = sampler.curves(runs, earliest, chunk.end(), step);
            GpuSampler buffered = (asked, start, end, askedStep) ->
                    askedStep == step && start >= earliest ? curves : sampler.curves(asked, start, end, askedStep);
            curves.values().stream()
                    .filter(each -> each.run().getGpus() != null)
                    .forEach(each -> withoutData.merge(
                            each.run().getRunKey(), each.gpus().isEmpty(), Boolean::logicalAnd));
            for (long now = chunk.start() + step; now <= chunk.end(); now += step) {
                check(check, now, runs, buffered, history, period.end());
            }
        }
        return Collections.frequency(withoutData.values(), true);
    }

    private void check(IdleCheck check, long now, List<Run> runs, GpuSampler sampler, AlertHistory history, long end)
            throws IOException, InterruptedException {
        List<Run> running = runs.stream()
                .filter(run -> requireNonNull(run.getStartTime()) <= now && now < endOf(run))
                .toList();
        IdleCheck.Result result = check.at(
                now,
                running,
                sampler,
                history,
                warnings ->
                        warnings.stream().collect(Collectors.toMap(Alert::getId, Alert::getTime, (one, same) -> one)));
        for (Alert alert : result.alerts()) {
            report(alert, history, end);
        }
        for (IdleCheck.Due due : result.due()) {
            if (history.cancellationsInLastHour(now) < settings.cancelsPerHour()) {
                report(due.cancelling(), history, end);
            }
        }
    }

    private void report(Alert alert, AlertHistory history, long end) {
        alert.setId(Long.toString(alert.getTime()));
        alert.setShadow(true);
        history.apply(alert);
        Action action = alert.getKind() == AlertKind.WARNED
                ? Action.WARN
                : alert.getKind() == AlertKind.RESUMED ? Action.RESUME : Action.CANCEL;
        for (AlertLine line : Alerts.lines(alert)) {
            index.run(requireNonNull(line.getRunKey())).ifPresent(run -> {
                long left = (Runs.ended(run) ? endOf(run) : end) - alert.getTime();
                Double freed = action == Action.CANCEL ? requireNonNullElse(run.getGpus(), 0L) * left / 3600.0 : null;
                outcomes.accept(new Outcome(
                        alert.getTime(),
                        action,
                        Alerts.rule(alert),
                        requireNonNull(run.getUserName()),
                        run.getCluster(),
                        line.getSubject(),
                        1,
                        run.getImported() ? 1 : 0,
                        freed,
                        null,
                        freed == null ? null : "GPU-hours",
                        line.getDetail() + (freed == null ? "" : "; it went on for " + Words.span(left) + " more")));
            });
        }
    }

    private static long endOf(Run run) {
        return requireNonNullElse(run.getEndTime(), Runs.ended(run) ? 0 : Long.MAX_VALUE);
    }
}
