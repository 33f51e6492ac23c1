package weir.deploy.api.layout;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weir.streams.views.index.TimeRange;

class PagePeriodTest {
    private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");
    private static final Formats FORMATS =
            new Formats(Clock.fixed(Instant.parse("2026-12-29T08:10:00Z"), BERLIN), BERLIN);

    @Test
    void monthsAndDaysAreThoseOfThePagesZoneAcrossAChangeOfClocks() {
        assertThat(period("month=2026-10").range()).isEqualTo(range("2026-09-30T22:00:00Z", "2026-10-31T23:00:00Z"));
        assertThat(period("from=2026-10-25&to=2026-10-25").range())
                .isEqualTo(range("2026-10-24T22:00:00Z", "2026-10-25T23:00:00Z"));
        assertThat(period("days=1").range()).isEqualTo(range("2026-12-28T09:00:00Z", "2026-12-29T09:00:00Z"));
    }

    @Test
    void linkToAnyRangeNamesThatRange() {
        TimeRange range = range("2026-11-02T23:00:00Z", "2026-11-03T23:00:00Z");

        PagePeriod read = PagePeriod.in(
                        JobsLink.ALL.in(range, JobsLink.During.RAN).address(), FORMATS)
                .orElseThrow();

        assertThat(read.range()).isEqualTo(range);
        assertThat(read.label()).isEqualTo("on 3 Nov 2026");
    }

    @Test
    void periodThatCannotBeShownIsRefusedWithTheReason() {
        Map.of(
                        "month=November", "like 2026-11",
                        "from=2026-02-30", "like 2026-11-30",
                        "from=2026-11-09&to=2026-11-03", "ends before it begins",
                        "month=2026-11&days=7", "more than one period",
                        "days=99999999999", "from 1 to 3660",
                        "month=0001-01", "between the years")
                .forEach((query, reason) ->
                        assertThatThrownBy(() -> period(query)).as(query).hasMessageContaining(reason));
    }

    private static PagePeriod period(String query) {
        var address = new PageAddress(
                "usage", Splitter.on('&').withKeyValueSeparator('=').split(query));
        return PagePeriod.in(address, FORMATS).orElseThrow();
    }

    private static TimeRange range(String start, String end) {
        return new TimeRange(
                Instant.parse(start).getEpochSecond(), Instant.parse(end).getEpochSecond());
    }
}
