package weir.deploy.api.query;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weir.deploy.tests.testing.Shell;
import weir.schemas.slurm.TimeSpelling;

class TimesTest {
    private static final ZoneId OSLO = ZoneId.of("Europe/Oslo");
    // The day after the clocks went forward.
    private static final long NOW = at("2026-03-30T09:15:30");

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            now                       | 2026-03-30T09:15:30
            now-2hours                | 2026-03-30T07:15:30
            NOW + 90                  | 2026-03-30T09:17:00
            now-1week                 | 2026-03-23T08:15:30
            yesterday                 | 2026-03-29T00:00
            yesterday noon            | 2026-03-29T12:00
            today-teatime             | 2026-03-30T16:00
            teatime                   | 2026-03-30T16:00
            tomorrowT8:05             | 2026-03-31T08:05
            2026-03-01                | 2026-03-01T00:00
            2026-03-01T14:30          | 2026-03-01T14:30
            2026-03-01 14:30:05       | 2026-03-01T14:30:05
            2026-03-01T14:30:05Z      | 2026-03-01T15:30:05
            2026-03-01T14:30:05-01:00 | 2026-03-01T16:30:05
            23:59                     | 2026-03-30T23:59
            12:10 AM                  | 2026-03-30T00:10
            2:10pm                    | 2026-03-30T14:10
            0301                      | 2026-03-01T00:00
            12/24                     | 2025-12-24T00:00
            030124                    | 2024-03-01T00:00
            3.1.24-10:00              | 2024-03-01T10:00
            uts1774854930             | 2026-03-30T09:15:30
            1774854930                | 2026-03-30T09:15:30
            """)
    void timesAreReadAsSacctReadsThem(String text, String local) {
        assertThat(TimeSpelling.parse(text, NOW, OSLO)).isEqualTo(at(local));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "now-",
                "now-2h",
                "2026-02-30",
                "2026-13-01",
                "24:00",
                "13:00pm",
                "today today",
                "2026-03-01x",
                "T"
            })
    void whatIsNoTimeIsRefused(String text) {
        assertThatThrownBy(() -> TimeSpelling.parse(text, NOW, OSLO))
                .hasMessageStartingWith("\"" + text + "\" is not a time");
    }

    @ParameterizedTest
    @CsvSource({
        ":Europe/Oslo,+02:00",
        "../usr/share/zoneinfo/Asia/Tokyo,+09:00",
        "UTC+3,-03:00",
        "IST-5:30,+05:30",
        "UTC0,Z",
        "EST5EDT,-04:00"
    })
    void zonesAreReadAsTheCLibraryReadsThem(String tz, String offset) {
        assertThat(TimeSpelling.zone(tz).getRules().getOffset(Instant.ofEpochSecond(NOW)))
                .hasToString(offset);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "CET-1CEST,M3.5.0,M10.5.0/3",
                "GMT0BST,M3.5.0/1,M10.5.0",
                "EST5EDT,M3.2.0/2:00:00,M11.1.0/2:00:00",
                "AEST-10AEDT,M10.1.0,M4.1.0/3",
                "IST-2IDT,M3.4.4/26,M10.5.0",
                "<+1030>-10:30<+11>-11,M10.1.0,M4.1.0"
            })
    void aZoneWithItsRulesSpeltOutChangesWhenTheCLibrarysDoes(String tz) {
        var rules = TimeSpelling.zone(tz).getRules();
        var first = rules.nextTransition(Instant.ofEpochSecond(NOW)).getInstant();
        var second = rules.nextTransition(first).getInstant();
        for (Instant time : List.of(first.minusSeconds(1), first, second.minusSeconds(1), second)) {
            String offset = Shell.run(Map.of("TZ", tz), List.of("date", "-d", "@" + time.getEpochSecond(), "+%:z"))
                    .checked();

            assertThat(rules.getOffset(time)).isEqualTo(ZoneOffset.of(offset.strip()));
        }
    }

    @Test
    void rulesThatNoPlaceHasAreRefused() {
        assertThatThrownBy(() -> TimeSpelling.zone("ABC-1DEF,M5.1.3,M6.1.3")).hasMessageContaining("like Europe/Oslo");
    }

    @Test
    void patternsGiveWhatDateGives() {
        String pattern = "%a%A%b%B %c %C%d %D%e %F%g%G%H%I%j%k%l%m%M%p%P%r%R%s%S%T%u%U%V%w%W%x%y%Y%z%Z%%%-d%_m%^a%J";
        for (long time : List.of(NOW, at("2027-01-03T00:05:09"), at("2024-12-30T12:00:00"))) {
            // A POSIX rule, so that the test needs no zone files.
            var environment = Map.of("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", "LC_ALL", "C");
            String expected = Shell.run(environment, List.of("date", "-d", "@" + time, "+" + pattern))
                    .checked();

            assertThat(TimeFormat.of(pattern, NOW, OSLO).apply(time) + "\n").isEqualTo(expected);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "2026-03-30T01:02:03,01:02:03",
        "2026-03-29T23:00,Ystday 23:00",
        "2026-04-02T08:00,Thu 08:00",
        "2026-01-05T08:00,5 Jan 08:00",
        "2025-12-31T08:00,31 Dec 2025"
    })
    void relativeTimesSayLessTheNearerTheyAre(String time, String shown) {
        assertThat(TimeFormat.of("relative", NOW, OSLO).apply(at(time))).isEqualTo(shown);
    }

    private static long at(String local) {
        return LocalDateTime.parse(local).atZone(OSLO).toEpochSecond();
    }
}
