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
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;
import weir.streams.views.report.RuleFacts;

/** Judges each user's runs that ended in one period by the periodic rules, in one scan of the index. */
public final class PeriodicReview {
    private static final int JOBS_IN_FINDING = 10;
    private static final int USERS_IN_SUMMARY = 50;

    /** A user whose totals meet the thresholds of a rule. */
    record Violation(PeriodicRule rule, String user, UserTally tally, RuleFacts facts) {
        /** Such as "3 jobs, 30 of 120 GPU-hours unused". */
        String detail() {
            String held =
                    TotalFact.HOURS.format(tally.held()) + " " + rule.measure().unit();
            return Words.count(tally.jobs(), "job") + ", "
                    + (rule.measure().measuresUse()
                            ? TotalFact.HOURS.format(tally.unused()) + " of " + held + " unused"
                            : held);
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
        List<Violation> violations = violations(period, false);
        var alerts = new ArrayList<Alert>();
        violations.stream()
                .collect(Collectors.groupingBy(Violation::user, TreeMap::new, Collectors.toList()))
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
        Alert summary = Alerts.of(AlertKind.SUMMARY, period, now, summary(violations, mailedEarlier));
        if (violations.stream().map(Violation::user).anyMatch(mailedEarlier.negate())) {
            summary.setRecipients(String.join(",", settings.staff()));
        }
        alerts.add(summary);
        return alerts;
    }

    /** In the order of the rules, and within each the worst first. */
    List<Violation> violations(TimeRange period, boolean withLoaded) {
        List<PeriodicRule> rules = settings.rules().periodic();
        var tallies = new HashMap<String, Map<String, UserTally>>();
        index.query(RunQuery.during(period)
                        .where(run -> Runs.ended(run)
                                && run.getStartTime() != null
                                && period.contains(run.getEndTime())
                                && (withLoaded || !run.getImported())
                                && !settings.exemptions().coverByName(run)))
                .forEachRemaining(run -> count(run, tallies));
        return rules.stream()
                .flatMap(rule -> judge(rule, tallies.getOrDefault(rule.name(), Map.of())))
                .toList();
    }

    private void count(Run run, Map<String, Map<String, UserTally>> tallies) {
        RuleFacts common = WasteFacts.ofEnded(run, reporter);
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
                // A mail names a job only once, so keep enough runs to replace those that other rules name.
                tallies.computeIfAbsent(rule.name(), name -> new TreeMap<>())
                        .computeIfAbsent(
                                requireNonNull(run.getUserName()),
                                user -> new UserTally(rule.measure(), JOBS_IN_FINDING * rules.size()))
                        .add(run, hours);
            }
        }
    }

    private static Stream<Violation> judge(PeriodicRule rule, Map<String, UserTally> users) {
        double heldByAll = users.values().stream().mapToDouble(UserTally::held).sum();
        Map<String, Integer> ranks = ranks(users, UserTally::held);
        Map<String, Integer> unusedRanks = ranks(users, UserTally::unused);
        return (rule.measure().measuresUse() ? unusedRanks : ranks)
                .keySet().stream()
                        .map(user -> {
                            UserTally tally = requireNonNull(users.get(user));
                            return new Violation(
                                    rule,
                                    user,
                                    tally,
                                    tally.facts(
                                            heldByAll,
                                            requireNonNull(ranks.get(user)),
                                            requireNonNull(unusedRanks.get(user))));
                        })
                        .filter(violation ->
                                rule.total().values().stream().allMatch(test -> test.test(violation.facts())));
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
    private List<AlertFinding> findings(List<Violation> violations) {
        var named = new HashSet<String>();
        var findings = new ArrayList<AlertFinding>();
        for (Violation violation : violations) {
            PeriodicRule rule = violation.rule();
            var lines = new ArrayList<AlertLine>();
            for (String key : violation.tally().worstRuns()) {
                Optional<Run> run = lines.size() < JOBS_IN_FINDING ? index.run(key) : Optional.empty();
                run.filter(found -> named.add(RunKey.job(found.getCluster(), found.getJobId())))
                        .ifPresent(found ->
                                lines.add(rule.wording().line(found, rule.facts(WasteFacts.ofEnded(found, reporter)))));
            }
            findings.add(rule.wording()
                    .finding(
                            rule.name(),
                            violation.facts(),
                            lines,
                            violation.tally().jobs() - lines.size()));
        }
        return findings;
    }

    private static List<AlertFinding> summary(List<Violation> violations, Predicate<String> mailedEarlier) {
        var findings = new ArrayList<AlertFinding>();
        violations.stream()
                .collect(Collectors.groupingBy(
                        violation -> violation.rule().name(), LinkedHashMap::new, Collectors.toList()))
                .forEach((rule, users) -> {
                    List<AlertLine> lines = users.stream()
                            .limit(USERS_IN_SUMMARY)
                            .map(violation -> new AlertLine(
                                    violation.user(),
                                    violation.detail()
                                            + (mailedEarlier.test(violation.user())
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
