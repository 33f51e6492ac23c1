package weir.streams.views.alerts;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.AlertLine;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Tres;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;
import weir.streams.views.report.RuleFacts;
import weir.streams.views.waste.RunCurves;

/**
 * Judges running jobs by the rules about idle GPUs, and says whom to warn and what may be cancelled. It does neither. A
 * check fetches the curves of all jobs for the longest window. It fetches older data only for the jobs that need it,
 * such as one that may have been idle since its start. For one thread.
 */
public final class IdleCheck {
    /** Keeps an alert well within a record. */
    private static final int MOST_LINES = 200;

    /** The points of a curve that reaches back further. They are few, so that hundreds of jobs share a request. */
    private static final int LOOK_BACK_STEPS = 100;

    /**
     * Jobs share such a request, and so its step, only if their ages differ by at most this factor. The step in which a
     * job began may have no sample, and a much older job's long step could hide all of a young job's work.
     */
    private static final int MOST_AGE_RATIO = 4;

    private static final long PAUSE_AFTER_FAILURE = 3600;

    /** Says which warnings have reached their users. */
    public interface Receipts {
        /** By the id of each that has, when it did. */
        Map<String, Long> delivered(Collection<Alert> warnings);
    }

    /** A run that may be cancelled now, with the record to write first. */
    public record Due(Run run, Alert cancelling) {}

    /**
     * @param alerts new warnings, and the ends of earlier ones
     * @param due those that were warned first come first; the caller must apply waste.cancel.per-hour
     * @param watched the runs with GPUs that are not exempt by name
     * @param withoutData those of them that are older than a step, and lack data for the last
     * @param warned those of them whose earlier warning is still in force
     */
    public record Result(List<Alert> alerts, List<Due> due, int watched, int withoutData, int warned) {}

    /** Jobs that can share an alert. They must be of one account, since a webhook can filter by it. */
    private record Group(
            AlertKind kind,
            String cluster,
            @Nullable String user,
            @Nullable String account,
            IdleRule rule,
            boolean cancels) {}

    private record Match(WatchedRun job, IdleRule rule) {}

    private record Warned(WatchedRun job, IdleRule rule, Alert warning) {}

    private final AlertSettings settings;
    private final Reporter reporter;
    private final List<IdleRule> rules;

    /** By run key, the from-start rules that can never hold for it again. This only saves requests. */
    private final Map<String, Set<String>> ruledOut = new HashMap<>();

    public IdleCheck(AlertSettings settings, Reporter reporter) {
        this.settings = settings;
        this.reporter = reporter;
        rules = settings.rules().idle().stream()
                .sorted(Comparator.comparing(rule -> rule.cancelAfter() == null))
                .toList();
    }

    /** A provisional run's key will change, which would lose its warning. A shared card is not one job's to waste. */
    public static boolean canWatch(Run run) {
        return !run.getProvisional()
                && run.getStartTime() != null
                && requireNonNullElse(run.getGpus(), 1L) > 0
                && !sharesGpu(run);
    }

    static boolean sharesGpu(Run run) {
        return run.getGpus() == null && Tres.parse(run.getAllocTres()).hasPartOfGpu();
    }

    /** How many seconds a check looks back at every job. */
    long rangeSeconds() {
        long longest = rules.stream()
                .mapToLong(rule -> Math.max(rule.window(), requireNonNullElse(rule.cancelAfter(), 0L)))
                .max()
                .orElse(0);
        // Two steps more, since a threshold is passed between checks.
        return WatchedRun.inWholeSteps(longest, settings.interval()) + 2 * settings.interval();
    }

    /** @param running each one that {@link #canWatch} */
    public Result at(long now, List<Run> running, GpuSampler sampler, AlertHistory history, Receipts receipts)
            throws IOException, InterruptedException {
        List<Run> runs = running.stream()
                .filter(run -> requireNonNull(run.getStartTime()) < now
                        && !settings.exemptions().coverByName(run))
                .toList();
        ruledOut.keySet().retainAll(runs.stream().map(Run::getRunKey).collect(Collectors.toSet()));
        var check = new Check(now, history);
        for (WatchedRun job : watch(runs, sampler, now - rangeSeconds(), now, settings.interval())
                .values()) {
            check.judge(job);
        }
        check.finish(sampler, receipts);
        return new Result(check.alerts(), check.due, runs.size(), check.withoutData, check.stillWarned);
    }

    /** Whether the rule of a cancellation is still about the run, as Slurm now describes it. */
    public boolean stillApplies(Due due, Run current) {
        return named(Alerts.rule(due.cancelling()))
                .filter(rule -> applies(rule, current, due.cancelling().getEndTime()))
                .isPresent();
    }

    private Map<String, WatchedRun> watch(List<Run> runs, GpuSampler sampler, long from, long now, long step)
            throws IOException, InterruptedException {
        Map<String, RunCurves> curves = runs.isEmpty() ? Map.of() : sampler.curves(runs, from, now, step);
        var jobs = new LinkedHashMap<String, WatchedRun>();
        for (Run run : runs) {
            RunCurves own = curves.get(run.getRunKey());
            jobs.put(
                    run.getRunKey(),
                    new WatchedRun(run, own != null ? own : new RunCurves(run, List.of(), 0), step, now));
        }
        return jobs;
    }

    private Optional<IdleRule> named(String name) {
        return rules.stream().filter(rule -> rule.name().equals(name)).findFirst();
    }

    private boolean applies(IdleRule rule, Run run, long now) {
        RuleFacts facts = WasteFacts.ofRunning(run, reporter, rule.window(), now);
        return !settings.exemptions().cover(run, facts)
                && settings.rules().applies(rule, run, facts, fact -> !FactSet.OF_GPU_WINDOW.contains(fact));
    }

    /** One check. */
    private final class Check {
        private final long now;
        private final AlertHistory history;
        private final Map<Group, List<WatchedRun>> groups = new LinkedHashMap<>();
        private final List<Match> toLookBack = new ArrayList<>();
        private final List<Warned> stillIdle = new ArrayList<>();
        private final List<Due> due = new ArrayList<>();
        private int withoutData;
        private int stillWarned;

        Check(long now, AlertHistory history) {
            this.now = now;
            this.history = history;
        }

        void judge(WatchedRun job) {
            Run run = job.run();
            AlertHistory.RunState past = history.state(run.getRunKey());
            if (past.cancelled || past.cancelling != null) {
                return;
            }
            if (job.latest() == null && now - job.start() >= 2 * job.step() && run.getGpus() != null) {
                withoutData++;
            }
            Alert warning = past.warning;
            IdleRule rule = warning == null ? null : named(Alerts.rule(warning)).orElse(null);
            if (warning != null && rule != null) {
                if (job.wasBusy(rule, Math.max(warning.getEndTime(), now - rangeSeconds()))) {
                    add(AlertKind.RESUMED, job, rule);
                    return;
                }
                stillWarned++;
                if (warning.getGraceSeconds() != null && rule.cancels(run) && applies(rule, run, now)) {
                    if (now - past.lastFailureTime >= PAUSE_AFTER_FAILURE) {
                        stillIdle.add(new Warned(job, rule, warning));
                    }
                    return;
                }
            }
            // A job that was only warned is warned again by a rule that can cancel it.
            rules.stream()
                    .filter(each ->
                            (warning == null || each.cancels(run)) && deservesWarning(job, each, past.resumedTime))
                    .findFirst()
                    .ifPresent(each -> {
                        if (each.fromStart() && job.start() < now - rangeSeconds()) {
                            toLookBack.add(new Match(job, each));
                        } else {
                            add(AlertKind.WARNED, job, each);
                        }
                    });
        }

        private boolean deservesWarning(WatchedRun job, IdleRule rule, long resumed) {
            if (now - Math.max(job.unsuspendedSince(), resumed) < rule.window()) {
                return false;
            }
            if (rule.fromStart()
                    && (resumed > 0 || !isIdleSince(job, rule, Math.max(job.start(), now - rangeSeconds())))) {
                return false;
            }
            return rule.findsIdle(job.latest())
                    && rule.findsIdle(job.last(rule.window()))
                    && applies(rule, job.run(), now);
        }

        private boolean isIdleSince(WatchedRun job, IdleRule rule, long from) {
            if (ruledOut.getOrDefault(job.run().getRunKey(), Set.of()).contains(rule.name())) {
                return false;
            }
            GpuWindow use = job.since(from);
            if (rule.findsBusy(use)) {
                ruleOut(job, rule);
            }
            return rule.findsIdle(use);
        }

        private void ruleOut(WatchedRun job, IdleRule rule) {
            ruledOut.computeIfAbsent(job.run().getRunKey(), key -> new HashSet<>())
                    .add(rule.name());
        }

        /** Decides the cases that depend on a receipt, or on older data. */
        void finish(GpuSampler sampler, Receipts receipts) throws IOException, InterruptedException {
            Map<String, Long> delivered =
                    receipts.delivered(stillIdle.stream().map(Warned::warning).toList());
            List<Warned> overdue = stillIdle.stream()
                    .filter(warned ->
                            isOverdue(warned, delivered.get(warned.warning().getId())))
                    .sorted(Comparator.comparingLong(warned -> warned.warning().getTime()))
                    .toList();
            Map<String, WatchedRun> longer = lookBack(overdue, sampler);
            for (Match match : toLookBack) {
                WatchedRun job = match.job();
                if (isIdleSince(requireNonNull(longer.get(job.run().getRunKey())), match.rule(), job.start())) {
                    add(AlertKind.WARNED, job, match.rule());
                } else {
                    // An old gap in the data stays, so let the next rule judge the job from now on.
                    ruleOut(job, match.rule());
                }
            }
            for (Warned warned : overdue) {
                WatchedRun job = warned.job();
                if (longer.getOrDefault(job.run().getRunKey(), job)
                        .wasBusy(warned.rule(), warned.warning().getEndTime())) {
                    add(AlertKind.RESUMED, job, warned.rule());
                } else {
                    Alert cancelling = alert(group(AlertKind.CANCELLING, job, warned.rule()), List.of(job));
                    cancelling.setWarnedTime(delivered.get(warned.warning().getId()));
                    due.add(new Due(job.run(), cancelling));
                }
            }
        }

        /** The whole grace period must have been seen idle, so a gap in the data starts it again. */
        private boolean isOverdue(Warned warned, @Nullable Long delivered) {
            WatchedRun job = warned.job();
            IdleRule rule = warned.rule();
            long grace = requireNonNull(rule.cancelAfter());
            return delivered != null
                    && now - Math.max(delivered, job.unsuspendedSince())
                            >= Math.max(grace, requireNonNull(warned.warning().getGraceSeconds()))
                    && rule.findsIdle(job.latest())
                    && rule.findsIdle(job.allOfLast(grace))
                    && rule.findsIdle(job.last(rule.window()));
        }

        private Map<String, WatchedRun> lookBack(List<Warned> overdue, GpuSampler sampler)
                throws IOException, InterruptedException {
            var byFrom = new TreeMap<Long, List<Run>>();
            for (Match match : toLookBack) {
                byFrom.computeIfAbsent(match.job().start(), from -> new ArrayList<>())
                        .add(match.job().run());
            }
            for (Warned warned : overdue) {
                if (warned.warning().getEndTime() < now - rangeSeconds()) {
                    byFrom.computeIfAbsent(warned.warning().getEndTime(), from -> new ArrayList<>())
                            .add(warned.job().run());
                }
            }
            var jobs = new HashMap<String, WatchedRun>();
            while (!byFrom.isEmpty()) {
                long span = now - byFrom.firstKey();
                long step = Math.max(settings.interval(), span / LOOK_BACK_STEPS);
                Map<Long, List<Run>> alike =
                        step == settings.interval() ? byFrom : byFrom.headMap(now - span / MOST_AGE_RATIO, true);
                List<Run> runs = alike.values().stream().flatMap(List::stream).toList();
                alike.clear();
                jobs.putAll(watch(runs, sampler, now - WatchedRun.inWholeSteps(span, step), now, step));
            }
            return jobs;
        }

        private void add(AlertKind kind, WatchedRun job, IdleRule rule) {
            groups.computeIfAbsent(group(kind, job, rule), key -> new ArrayList<>())
                    .add(job);
        }

        private Group group(AlertKind kind, WatchedRun job, IdleRule rule) {
            Run run = job.run();
            return new Group(kind, run.getCluster(), run.getUserName(), run.getAccount(), rule, rule.cancels(run));
        }

        List<Alert> alerts() {
            var alerts = new ArrayList<Alert>();
            groups.forEach(
                    (group, jobs) -> Lists.partition(jobs, MOST_LINES).forEach(part -> alerts.add(alert(group, part))));
            return alerts;
        }

        private Alert alert(Group group, List<WatchedRun> jobs) {
            IdleRule rule = group.rule();
            List<AlertLine> lines = jobs.stream().map(job -> line(group, job)).toList();
            Alert alert = Alerts.of(
                    group.kind(),
                    new TimeRange(now - rule.window(), now),
                    now,
                    List.of(rule.wording().finding(rule.name(), factsNow(rule, jobs.get(0)), lines, 0)));
            alert.setCluster(group.cluster());
            alert.setUserName(group.user());
            alert.setAccount(group.account());
            alert.setGraceSeconds(group.cancels() ? rule.cancelAfter() : null);
            alert.setRecipients(group.kind() == AlertKind.WARNED ? requireNonNull(group.user()) : "");
            return alert;
        }

        private AlertLine line(Group group, WatchedRun job) {
            AlertLine line = group.rule().wording().line(job.run(), factsNow(group.rule(), job));
            GpuWindow use = job.last(group.rule().window());
            if (group.kind() == AlertKind.RESUMED) {
                line.setDetail("it has used its GPUs again");
            } else if (use != null) {
                line.setGpus((long) use.gpus());
                line.setIdleGpus((long) use.idle());
            }
            return line;
        }

        private RuleFacts factsNow(IdleRule rule, WatchedRun job) {
            GpuWindow use = job.last(rule.window());
            RuleFacts facts = WasteFacts.ofRunning(job.run(), reporter, rule.window(), now);
            return use == null ? facts : use.facts(facts);
        }
    }
}
