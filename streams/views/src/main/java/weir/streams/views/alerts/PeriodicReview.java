package weir.streams.views.alerts;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.connectors.runtime.text.Words;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertFinding;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.AlertLine;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.AdviceFact;
import weir.streams.views.report.Reporter;
import weir.streams.views.report.RuleFacts;
import weir.streams.views.waste.Waste;

/** Judges each user's runs that ended in one period by the periodic rules, in one scan of the index. */
public final class PeriodicReview {
    private static final int JOBS_IN_FINDING = 10;
    private static final int USERS_IN_SUMMARY = 50;

    /** A user who has passed the thresholds of a rule. */
    record Offence(PeriodicRule rule, String user, UserTally tally, RuleFacts facts) {
        /** Such as "3 jobs, 30 of 120 GPU-hours unused". */
        String detail() {
            String held =
                    LayeredFacts.amount(tally.held()) + " " + rule.measure().unit();
            return Words.count(tally.jobs(), "job") + ", "
                    + (rule.measure().rates() ? LayeredFacts.amount(tally.unused()) + " of " + held + " unused" : held);
        }
    }

    private final AlertSettings settings;
    private final Reporter reporter;
    private final RunIndex index;

    public PeriodicReview(AlertSettings settings, Reporter reporter, RunIndex index) {
        this.settings = settings;
        this.reporter = reporter;
        this.index = index;
    }

    /**
     * A report for each user whose last one covered no part of this period, and then the summary. So no run is in two
     * reports, and a round that was cut short can be made again.
     */
    public List<Alert> round(TimeRange period, AlertHistory history, long now) {
        List<Offence> offences = offences(period, false);
        var alerts = new ArrayList<Alert>();
        offences.stream()
                .collect(Collectors.groupingBy(Offence::user, TreeMap::new, Collectors.toList()))
                .forEach((user, own) -> {
                    if (history.reportedUntil(user) <= period.start()) {
                        Alert report = Alerts.of(AlertKind.REPORT, period, now, findings(own));
                        report.setUserName(user);
                        report.setRecipients(user);
                        alerts.add(report);
                    }
                });
        Predicate<String> mailedEarlier =
                user -> history.reportedUntil(user) > period.start() && history.reportedUntil(user) < period.end();
        Alert summary = Alerts.of(AlertKind.SUMMARY, period, now, summary(offences, mailedEarlier));
        if (offences.stream().map(Offence::user).anyMatch(mailedEarlier.negate())) {
            summary.setRecipients(String.join(",", settings.staff()));
        }
        alerts.add(summary);
        return alerts;
    }

    /** In the order of the rules, and within each the worst first. */
    List<Offence> offences(TimeRange period, boolean withLoaded) {
        List<PeriodicRule> rules = settings.rules().periodic();
        var tallies = new HashMap<String, Map<String, UserTally>>();
        index.query(RunQuery.during(period)
                        .where(run -> endedIn(run, period)
                                && (withLoaded || !run.getImported())
                                && !settings.exemptions().coverByName(run)))
                .forEachRemaining(run -> count(run, tallies));
        return rules.stream()
                .flatMap(rule -> judge(rule, tallies.getOrDefault(rule.name(), Map.of())))
                .toList();
    }

    private static boolean endedIn(Run run, TimeRange period) {
        Long end = run.getEndTime();
        return Runs.ended(run)
                && run.getStartTime() != null
                && end != null
                && end >= period.start()
                && end < period.end();
    }

    private void count(Run run, Map<String, Map<String, UserTally>> tallies) {
        RuleFacts common = facts(run);
        if (settings.exemptions().cover(run, common)) {
            return;
        }
        List<PeriodicRule> rules = settings.rules().periodic();
        for (PeriodicRule rule : rules) {
            RuleFacts facts = rule.facts(common);
            WasteMeasure.Hours hours = rule.measure().of(facts, requireNonNullElse(run.getElapsedSeconds(), 0L));
            if (hours != null
                    && !(rule.measure().isOfGpus() && IdleCheck.sharesGpu(run))
                    && settings.rules().applies(rule, run, facts, fact -> true)) {
                // Enough to fill its list even if the other findings have named its worst runs.
                tallies.computeIfAbsent(rule.name(), name -> new TreeMap<>())
                        .computeIfAbsent(
                                requireNonNull(run.getUserName()),
                                user -> new UserTally(rule.measure(), JOBS_IN_FINDING * rules.size()))
                        .add(run, hours);
            }
        }
    }

    private RuleFacts facts(Run run) {
        Optional<JobSummary> summary = reporter.summary(run);
        if (summary.isPresent() && summary.get().nodes().size() < requireNonNullElse(run.getNodes(), 0L)) {
            // What some nodes did says nothing of the others, so only accounting's figures count.
            return facts(Run.newBuilder(run)
                    .setStatsSummary(null)
                    .setPartialSummary(null)
                    .build());
        }
        LayeredFacts facts = LayeredFacts.of(run, reporter);
        facts.put(ExtraFact.MEMORY_USED_PER_GPU_GIB, facts.ratio(AdviceFact.MEMORY_USED_GIB, AdviceFact.GPUS));
        if (facts.number(AdviceFact.GPU) != null) {
            summary.ifPresent(sampled -> addGpus(facts, run, sampled));
        }
        return facts;
    }

    private static void addGpus(LayeredFacts facts, Run run, JobSummary summary) {
        // The hours of one hour are numbers of GPUs, as weir waste counts them.
        Waste.Hours gpus = Waste.of(run, summary, 3600).gpus();
        facts.put(AdviceFact.IDLE_GPUS, gpus.idle());
        facts.put(ExtraFact.BUSY_GPUS, gpus.rated() - gpus.idle());
        summary.nodes().values().stream()
                .flatMap(node -> node.gpuNames().stream().map(gpu -> node.get(gpu, Measure.GPU_USED_MEMORY)))
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .ifPresent(bytes -> facts.put(ExtraFact.FULLEST_GPU_GIB, bytes / Size.GIB));
    }

    private static Stream<Offence> judge(PeriodicRule rule, Map<String, UserTally> users) {
        double heldByAll = users.values().stream().mapToDouble(UserTally::held).sum();
        Map<String, Integer> ranks = ranks(users, UserTally::held);
        Map<String, Integer> unusedRanks = ranks(users, UserTally::unused);
        return (rule.measure().rates() ? unusedRanks : ranks)
                .keySet().stream()
                        .map(user -> {
                            UserTally tally = requireNonNull(users.get(user));
                            return new Offence(
                                    rule,
                                    user,
                                    tally,
                                    tally.facts(
                                            heldByAll,
                                            requireNonNull(ranks.get(user)),
                                            requireNonNull(unusedRanks.get(user))));
                        })
                        .filter(offence -> rule.total().values().stream().allMatch(test -> test.test(offence.facts())));
    }

    /** From 1, in that order. */
    private static Map<String, Integer> ranks(Map<String, UserTally> users, ToDoubleFunction<UserTally> by) {
        var ranks = new LinkedHashMap<String, Integer>();
        users.entrySet().stream()
                .sorted(Map.Entry.comparingByValue(
                        Comparator.comparingDouble(by).reversed()))
                .forEachOrdered(user -> ranks.put(user.getKey(), ranks.size() + 1));
        return ranks;
    }

    /** Every run counts under each rule that it meets, but a job is named under the first only. */
    private List<AlertFinding> findings(List<Offence> offences) {
        var named = new HashSet<String>();
        var findings = new ArrayList<AlertFinding>();
        for (Offence offence : offences) {
            PeriodicRule rule = offence.rule();
            var lines = new ArrayList<AlertLine>();
            for (String key : offence.tally().worstRuns()) {
                Optional<Run> run = lines.size() < JOBS_IN_FINDING ? index.run(key) : Optional.empty();
                run.filter(found -> named.add(RunKey.job(found.getCluster(), found.getJobId())))
                        .ifPresent(found -> lines.add(rule.wording().line(found, rule.facts(facts(found)))));
            }
            findings.add(rule.wording()
                    .finding(
                            rule.name(), offence.facts(), lines, offence.tally().jobs() - lines.size()));
        }
        return findings;
    }

    private static List<AlertFinding> summary(List<Offence> offences, Predicate<String> mailedEarlier) {
        var findings = new ArrayList<AlertFinding>();
        offences.stream()
                .collect(Collectors.groupingBy(
                        offence -> offence.rule().name(), LinkedHashMap::new, Collectors.toList()))
                .forEach((rule, users) -> {
                    List<AlertLine> lines = users.stream()
                            .limit(USERS_IN_SUMMARY)
                            .map(offence -> new AlertLine(
                                    offence.user(),
                                    offence.detail()
                                            + (mailedEarlier.test(offence.user())
                                                    ? "; had a mail lately, and gets none now"
                                                    : ""),
                                    null,
                                    null,
                                    null,
                                    null))
                            .toList();
                    findings.add(new AlertFinding(
                            rule,
                            users.get(0).rule().wording().title(),
                            "",
                            lines,
                            (long) users.size() - lines.size(),
                            null));
                });
        return findings;
    }
}
