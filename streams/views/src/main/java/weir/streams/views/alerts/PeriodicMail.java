package weir.streams.views.alerts;

import java.time.Instant;
import java.time.InstantSource;
import java.time.LocalDate;
import java.util.List;
import weir.schemas.avro.AlertKind;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;

/**
 * Puts each round of the periodic mail into the journal, once. A round that an outage delayed is made up for. A round
 * from a day on which no periodic rule was enabled is recorded as empty, so that enabling one does not send it.
 */
public record PeriodicMail(
        AlertSettings settings, Reporter reporter, RunIndex index, AlertJournal journal, InstantSource clock) {

    /** As of the journal's last read. */
    public boolean isDue() {
        return isDue(day(clock.instant()));
    }

    public void appendIfDue() {
        journal.catchUp();
        Instant now = clock.instant();
        LocalDate day = day(now);
        if (!isDue(day)) {
            return;
        }
        TimeRange period = settings.calendar().period(day);
        boolean precedesFirstRule = journal.history().roundUntil() == 0
                && !day.equals(LocalDate.ofInstant(now, settings.calendar().zone()));
        journal.append(
                precedesFirstRule || !isEnabled()
                        ? List.of(Alerts.of(AlertKind.SUMMARY, period, now.getEpochSecond(), List.of()))
                        : new PeriodicReview(settings, reporter, index)
                                .round(period, journal.history(), now.getEpochSecond()));
    }

    /** A site that has never enabled a periodic rule needs no record of empty rounds. */
    private boolean isDue(LocalDate day) {
        long last = journal.history().roundUntil();
        return (isEnabled() || last > 0)
                && last < settings.calendar().period(day).end();
    }

    /** Today's round is not recorded as empty, since a rule may still be enabled today. */
    private LocalDate day(Instant now) {
        return isEnabled()
                ? settings.calendar().latest(now)
                : settings.calendar().latestBeforeToday(now);
    }

    private boolean isEnabled() {
        return settings.rules().reviewsEndedRuns();
    }
}
