package weir.deploy.api.alerts;

import com.google.common.collect.Sets;
import io.javalin.http.Context;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.AnswerNotes;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.deploy.api.query.TableFormat;
import weir.streams.views.alerts.AlertRules;
import weir.streams.views.alerts.AlertSettings;
import weir.streams.views.alerts.GpuSampler;
import weir.streams.views.alerts.PolicyTrial;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;

/**
 * Serves {@code weir waste try}. It can keep Prometheus busy for minutes, so it is the administrator's.
 *
 * @param gpus empty without a Prometheus
 */
public record TrialRoute(
        CurrentIndex index,
        Supplier<AlertSettings> settings,
        Reporter reporter,
        Optional<GpuSampler> gpus,
        Duration delay,
        Clock clock) {
    private static final int MOST_OUTCOMES = 100_000;
    private static final Duration LONGEST = Duration.ofDays(400);
    private static final Set<String> PARAMETERS =
            Sets.union(AskedPeriod.PARAMETERS, Set.of("rule", "loaded", "format"));

    public void addTo(Routes routes) {
        routes.describe(TrialRoute.class);
        routes.adminGet("/api/v1/waste/try", this::answer);
    }

    private void answer(Context request) throws InterruptedException {
        var given = new Parameters(request.queryParamMap(), PARAMETERS);
        TableFormat format = TableFormat.of(given);
        AlertSettings site = settings.get();
        AskedPeriod asked = AskedPeriod.of(
                given,
                clock,
                site.calendar().zone(),
                Duration.ofDays(site.calendar().days()));
        var period = new TimeRange(asked.start(), Math.max(asked.start(), Math.min(asked.end(), asked.now())));
        if (period.end() - period.start() > LONGEST.toSeconds()) {
            throw ApiException.badRequest(
                    "the period is longer than " + LONGEST.toDays() + " days, which is the limit");
        }
        var notes = new ArrayList<String>();
        AlertRules named = given.optional("rule", site.rules()::only);
        if (named == null && site.rules().isEmpty()) {
            notes.add("No rule is enabled, so this tries them all.");
        }
        AlertRules rules =
                named != null ? named : site.rules().isEmpty() ? site.rules().every() : site.rules();
        if (named != null && named.watchesRunningJobs() && gpus.isEmpty()) {
            throw ApiException.badRequest("a rule about running jobs needs prometheus.url");
        }

        var outcomes = new ArrayList<PolicyTrial.Outcome>();
        var trial =
                new PolicyTrial(with(site, rules), reporter, index.current(), given.flag("loaded", true), outcome -> {
                    if (outcomes.size() == MOST_OUTCOMES) {
                        throw ApiException.badRequest("this has over " + Words.number(MOST_OUTCOMES)
                                + " lines, which is the limit; name a rule, or ask for a shorter time");
                    }
                    outcomes.add(outcome);
                });
        if (rules.watchesRunningJobs()) {
            watch(trial, period, notes);
        }
        trial.reviewEndedRuns(period);
        outcomes.sort(Comparator.comparingLong(PolicyTrial.Outcome::time));

        if (outcomes.stream().anyMatch(outcome -> outcome.loadedJobs() > 0)) {
            notes.add(
                    "Some of this rests on loaded history, about which Weir never mails; --no-loaded leaves that out.");
        }
        if (rules.reviewsEndedRuns() && site.rules().reviewsEndedRuns()) {
            TimeRange next = site.calendar().period(site.calendar().next(clock.instant()));
            notes.add("The next periodic mail is about the runs that end from " + asked.words(next.start()) + " to "
                    + asked.words(next.end()) + ".");
        }
        new PeriodRuns(index.current(), Caller.of(request), asked, PeriodRuns.filter(given))
                .shortfall()
                .ifPresent(notes::add);
        var text = new TrialText(asked, period, rules, outcomes, notes);
        AnswerNotes.add(request, notes);
        format.send(request, text::json, text::csv, text::table);
    }

    /** A rule that is not enabled has not been checked against the interval. */
    private static AlertSettings with(AlertSettings site, AlertRules rules) {
        try {
            return site.with(rules);
        } catch (ConfigException e) {
            throw ApiException.badRequest(String.valueOf(e.getMessage()));
        }
    }

    private void watch(PolicyTrial trial, TimeRange period, List<String> notes) throws InterruptedException {
        if (gpus.isEmpty()) {
            notes.add("The rules about running jobs are left out, since they need prometheus.url.");
            return;
        }
        try {
            long visible = clock.instant().minus(delay).getEpochSecond();
            int withoutData =
                    trial.watchRunningJobs(new TimeRange(period.start(), Math.min(period.end(), visible)), gpus.get());
            if (withoutData > 0) {
                notes.add("Prometheus has no samples of " + Words.count(withoutData, "GPU job")
                        + ", which would have been left alone.");
            }
        } catch (IOException e) {
            throw new ApiException(502, String.valueOf(e.getMessage()));
        }
    }
}
