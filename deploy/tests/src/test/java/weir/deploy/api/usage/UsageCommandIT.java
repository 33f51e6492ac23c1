package weir.deploy.api.usage;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.InputStream;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.UsageTotals;

class UsageCommandIT {
    /** 2026-03-01 at 22:00 UTC. */
    private static final long LATE = 1_772_402_400;

    private static TestWeir weir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create().env("TZ", "UTC").roles(ServiceRole.API).start();
        publish(LATE, "alice", "physics", 3, 90.0);
        publish(LATE + 3600, "alice", "physics", 1, 10.0);
        publish(LATE + 7200, "bob", "=cmd,\"x\"\u001b[2J", 8, null);
        publish(LATE + 7200, "carol", null, 2, 50.0);
        weir.log().append(weir.topics().usage(), publish(LATE, "gone", "physics", 99, null), null);
        weir.log().append(weir.topics().usage(), "not a key of the ledger's", null);
        weir.log().flush();
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void usageIsATableWithTheLargestFirstAndSurvivesARestart() {
        String expected = """
                User   Account       Runs  Core-hours  GB-hours  GPU-hours  Node-hours  Billing-hours
                bob    =cmd,"x"?[2J     1        8.00     16.00       0.00        0.00           0.00
                alice  physics          2        4.00      8.00       0.00        0.00           0.00
                carol  (unknown)        1        2.00      4.00       0.00        0.00           0.00
                Total                   4       14.00     28.00       0.00        0.00           0.00
                """;
        assertThat(weir.cli("usage", "--by", "user,account").ok()).isEqualTo(expected);

        weir.stop();
        weir.start();
        assertThat(weir.cli("usage", "--by", "user,account").ok()).isEqualTo(expected);
    }

    @Test
    void efficiencyIsWeightedAndUnknownIsNotZero() {
        assertThat(weir.cli("efficiency", "--by", "account", "--csv")
                        .ok()
                        .lines()
                        .skip(1))
                .containsExactly("\"'=cmd,\"\"x\"\"?[2J\",1,8,0,,,,,", "physics,2,4,4,70,,,,1.2", ",1,2,2,50,,,,1");
    }

    @Test
    void rangeGrowsToWholeHoursAndEndsBeforeItsEnd() {
        var answer = weir.cli("usage", "-S", "2026-03-01T23:30", "-E", "2026-03-02", "--json")
                .json();

        assertThat(answer.get("start").asLong()).isEqualTo(LATE + 3600);
        assertThat(answer.at("/total/core_seconds").asLong()).isEqualTo(3600);
    }

    @Test
    void daysAreThoseOfTheCallersZone() {
        String csv = weir.cli(
                        Map.of("TZ", "Europe/Oslo"),
                        InputStream.nullInputStream(),
                        "usage",
                        "--by=day",
                        "-ualice",
                        "--csv")
                .ok();

        assertThat(csv).containsSubsequence("\n2026-03-01,1,3,", "\n2026-03-02,1,1,");
    }

    @Test
    void misspeltFilterIsRefusedAndNotIgnored() {
        var answer = weir.get("/api/v1/usage?users=alice");

        assertThat(answer.status()).isEqualTo(400);
        assertThat(answer.body()).contains("did you mean user?");
    }

    @Test
    void mistakeExitsTwoAndNamesItself() {
        Map.of(
                        List.of("usage", "--by", "colour"), "cannot group by \"colour\"",
                        List.of("usage", "-S", "soon"), "\"soon\" is not a time",
                        List.of("usage", "-S", "2026-03-02", "-E", "2026-03-01"), "is before the start",
                        List.of("efficiency", "--json", "--csv"), "choose one")
                .forEach((command, message) -> {
                    var result = weir.cli(command.toArray(String[]::new));
                    assertThat(result.exitCode()).isEqualTo(2);
                    assertThat(result.stderr()).contains(message);
                });
    }

    private static String publish(long hour, String user, String account, long coreHours, Double cpuPercent) {
        Usage usage = UsageTotals.empty("lab", hour, user, account, "cpu");
        usage.setRunsStarted(1);
        usage.setCoreSeconds(coreHours * 3600);
        usage.setMemoryMibSeconds(coreHours * 3600 * 2048);
        if (cpuPercent != null) {
            usage.setCpuEfficiencyWeight(usage.getCoreSeconds());
            usage.setCpuEfficiencySum(usage.getCoreSeconds() * Math.round(cpuPercent * 100));
        }
        weir.log().append(weir.topics().usage(), usage.getUsageKey(), usage);
        return usage.getUsageKey();
    }
}
