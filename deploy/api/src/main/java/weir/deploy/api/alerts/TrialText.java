package weir.deploy.api.alerts;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Lists;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.Csv;
import weir.schemas.stats.JobSummary;
import weir.streams.views.alerts.AlertRules;
import weir.streams.views.alerts.PolicyTrial.Action;
import weir.streams.views.alerts.PolicyTrial.Outcome;
import weir.streams.views.index.TimeRange;

/** Writes what a trial found as a table, as CSV or as JSON. */
record TrialText(AskedPeriod asked, TimeRange period, AlertRules rules, List<Outcome> outcomes, List<String> notes) {
    private static final List<String> COLUMNS = List.of(
            "time",
            "action",
            "rule",
            "user",
            "cluster",
            "job_id",
            "jobs",
            "loaded_jobs",
            "hours",
            "unused_hours",
            "unit",
            "detail");

    String table() {
        var text = new StringBuilder("From " + asked.words(period.start()) + " to " + asked.words(period.end()) + ", ");
        if (outcomes.isEmpty()) {
            return text + "nobody would have been warned or mailed.\n";
        }
        double freed = of(Action.CANCEL)
                .mapToDouble(outcome -> requireNonNullElse(outcome.hours(), 0.0))
                .sum();
        text.append("Weir would have\n");
        if (rules.watchesRunningJobs()) {
            text.append("  warned ").append(jobsAndUsers(Action.WARN)).append('\n');
        }
        if (rules.cancels()) {
            text.append("  cancelled ")
                    .append(jobsAndUsers(Action.CANCEL))
                    .append(
                            freed == 0
                                    ? ""
                                    : String.format(Locale.ROOT, ", which went on to hold %,.1f GPU-hours", freed))
                    .append('\n');
        }
        if (rules.reviewsEndedRuns()) {
            text.append("  mailed ")
                    .append(Words.count(users(Action.MAIL).size(), "user"))
                    .append(" about ended jobs\n");
        }
        text.append('\n');
        var lines = new ArrayList<List<String>>();
        lines.add(List.of("Time", "Action", "Rule", "User", "Job", "Detail"));
        boolean oneCluster = outcomes.stream()
                        .map(Outcome::cluster)
                        .filter(Objects::nonNull)
                        .distinct()
                        .count()
                < 2;
        for (Outcome outcome : outcomes) {
            String job = outcome.jobId() == null ? "-" : outcome.jobId() + (oneCluster ? "" : ";" + outcome.cluster());
            lines.add(List.of(
                    asked.words(outcome.time()),
                    word(outcome.action()),
                    outcome.rule(),
                    outcome.user(),
                    job,
                    outcome.detail()));
        }
        return text + new TextTable(2, -1, -1, -1, -1, -1).text(lines);
    }

    String csv() {
        return Csv.table(COLUMNS, outcomes.stream().map(TrialText::cells));
    }

    String json() {
        var answer = new LinkedHashMap<String, Object>();
        answer.put("start", period.start());
        answer.put("end", period.end());
        answer.put("rules", rules.names());
        answer.put("warned_users", users(Action.WARN));
        answer.put("cancelled_users", users(Action.CANCEL));
        answer.put("mailed_users", users(Action.MAIL));
        answer.put("rows", Lists.transform(outcomes, TrialText::fields));
        answer.put("notes", notes);
        return Json.write(answer) + "\n";
    }

    private Stream<Outcome> of(Action action) {
        return outcomes.stream().filter(outcome -> outcome.action() == action);
    }

    private List<String> users(Action action) {
        return of(action).map(Outcome::user).distinct().sorted().toList();
    }

    private String jobsAndUsers(Action action) {
        long jobs = of(action)
                .map(outcome -> outcome.cluster() + "/" + outcome.jobId())
                .distinct()
                .count();
        return Words.count(jobs, "job")
                + (jobs == 0 ? "" : " of " + Words.count(users(action).size(), "user"));
    }

    private static Map<String, @Nullable Object> fields(Outcome outcome) {
        Map<String, @Nullable Object> fields = new LinkedHashMap<>();
        List<@Nullable Object> cells = cells(outcome);
        COLUMNS.forEach(column -> fields.put(column, cells.get(fields.size())));
        return fields;
    }

    private static List<@Nullable Object> cells(Outcome outcome) {
        return Arrays.<@Nullable Object>asList(
                outcome.time(),
                word(outcome.action()),
                outcome.rule(),
                outcome.user(),
                outcome.cluster(),
                outcome.jobId(),
                outcome.jobs(),
                outcome.loadedJobs(),
                hours(outcome.hours()),
                hours(outcome.unusedHours()),
                outcome.unit(),
                outcome.detail());
    }

    private static @Nullable BigDecimal hours(@Nullable Double hours) {
        return hours == null ? null : JobSummary.round(hours, 2);
    }

    private static String word(Action action) {
        return action.name().toLowerCase(Locale.ROOT);
    }
}
