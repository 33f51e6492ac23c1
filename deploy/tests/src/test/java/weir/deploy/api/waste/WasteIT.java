package weir.deploy.api.waste;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.tests.testing.GpuSeries;
import weir.deploy.tests.testing.GpuSeries.Gpu;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.streams.views.usage.Hours;

/** A site whose only exporter is dcgm-exporter, from a saved file to its waste, reports, mail and energy. */
class WasteIT {
    private static final long HOUR = 3600;
    private static final long START = Hours.down(Instant.now().getEpochSecond()) - 5 * HOUR;
    private static final String SECRET = "the proxy's own secret";

    /** Slurm has only peaks of job 2, which no exporter saw, and nothing of the use of job 4. */
    private static final String FILE =
            """
            JobID|User|Account|Partition|State|Submit|Start|End|NodeList|AllocTRES|NTasks|TotalCPU|TRESUsageInTot|JobName
            1|alice|physics|gpu|COMPLETED|T0|T0|T2|g1|cpu=8,gres/gpu=2,mem=10G,node=1||04:00:00||train
            1.batch||physics||COMPLETED|T0|T0|T2|g1|cpu=8,gres/gpu=2,mem=10G,node=1|1|04:00:00|mem=5G|batch
            2|bob|chem|gpu|COMPLETED|T0|T0|T1|g2|cpu=4,energy=7200000,gres/gpu=4,mem=8G,node=1||04:00:00||=1+<b>
            2.batch||chem||COMPLETED|T0|T0|T1|g2|cpu=4,gres/gpu=4,mem=8G,node=1|1|04:00:00|gres/gpuutil=396,mem=2G|batch
            3|carol|chem|cpu|COMPLETED|T0|T1|T2|c1|cpu=16,mem=64G,node=1||04:00:00||fold
            3.batch||chem||COMPLETED|T1|T1|T2|c1|cpu=16,mem=64G,node=1|1|04:00:00|mem=16G|batch
            4|bob|chem|cpu|NODE_FAIL|T0|T0|T1|c2|cpu=2,mem=2G,node=1||||lost
            """.replace("T0", time(0)).replace("|T1", "|" + time(1)).replace("|T2", "|" + time(2));

    private static TestPrometheus prometheus;
    private static TestWeir weir;

    @BeforeAll
    static void start(@TempDir Path dir) throws IOException {
        prometheus = TestPrometheus.create()
                .load(new GpuSeries(GpuSeries.Site.DCGM, "alpha", 30)
                        .gpu(new Gpu("g1", 0), START, START + 2 * HOUR, age -> 50, 1)
                        .gpu(new Gpu("g1", 1), START, START + 2 * HOUR, age -> 0, 1)
                        .openMetrics())
                .start();
        weir = TestWeir.create()
                .env("TZ", "UTC")
                .set("prometheus.url", prometheus.url())
                .set("stats.window", "100ms")
                .set("energy.carbon-factor", 250)
                .set("access.proxy.header", "X-User")
                .set("access.proxy.secret", SECRET)
                .start();
        weir.cli(
                        "ingest",
                        "--cluster=alpha",
                        Files.writeString(dir.resolve("jobs.psv"), FILE).toString())
                .ok();
        await().atMost(TestWeir.PATIENCE)
                .until(() -> weir.cli("report", "1", "--json").json().hasNonNull("energy"));
        // The totals follow the runs, and a request waits only a few seconds for them.
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.cli("usage", "--csv").stdout())
                        .contains(",0.8,0.2,0,16", ",,,,0", ",2,0.5,2,4"));
    }

    @AfterAll
    static void stop() {
        try (var first = prometheus;
                var second = weir) {
            weir.stop();
        }
    }

    @Test
    void worstComeFirstAndHoursWithoutDataAreUnrated() {
        assertThat(weir.cli("waste").ok()).isEqualTo("""
                             GPU-hours                         Core-hours                  GB-hours
                User   Runs       held  idle  unused  unrated        held   idle  unrated      held   idle  unrated
                alice     1       4.00  2.00    3.00     0.00       16.00  12.00     0.00     20.00  10.00     0.00
                carol     1       0.00  0.00    0.00     0.00       16.00  12.00     0.00     64.00  48.00     0.00
                bob       2       4.00     -       -     4.00        6.00   0.00     2.00     10.00   6.00     2.00
                Total     4       8.00  2.00    3.00     4.00       38.00  24.00     2.00     94.00  64.00     2.00
                """);
    }

    @Test
    void csvGoesDownToTheJobsAndTheirNamesStayText() {
        assertThat(weir.cli("waste", "--by=job", "--worst=memory", "-A", "chem", "--limit=2", "--csv")
                        .ok()
                        .lines())
                .containsExactly(
                        "job,user,name,runs,gpu_hours,idle_gpu_hours,unused_gpu_hours,unrated_gpu_hours,core_hours,idle_core_hours,unrated_core_hours,gb_hours,idle_gb_hours,unrated_gb_hours,run_key",
                        "3,carol,fold,1,0,0,0,0,16,12,0,64,48,0,alpha/3/" + START,
                        "2,bob,'=1+<b>,1,4,,,4,4,0,0,8,6,0,alpha/2/" + START);
    }

    @Test
    void periodCutsRunsAsItDoesTheirUsage() {
        JsonNode waste = weir.cli("waste", "--by=partition", "-S", time(1), "-E", time(2), "--json")
                .json();
        JsonNode usage =
                weir.cli("usage", "-S", time(1), "-E", time(2), "--json").json();

        assertThat(waste.get("rows").findValuesAsText("partition")).containsExactly("gpu", "cpu");
        assertThat(waste.at("/total/idle_gpu_hours").asDouble()).isEqualTo(1);
        assertThat(List.of("gpu_hours", "core_hours", "gb_hours"))
                .allSatisfy(held -> assertThat(waste.get("total").get(held))
                        .isEqualTo(usage.get("total").get(held)));
        assertThat(weir.get("/api/v1/openapi.json")
                        .json()
                        .at("/components/schemas/WasteRow/properties")
                        .fieldNames())
                .toIterable()
                .containsExactlyElementsOf(waste.get("total")::fieldNames);
    }

    @Test
    void userSeesOnlyTheirOwnWasteWhateverTheyAskFor() {
        JsonNode own = as("bob", "/api/v1/waste?by=account").json();

        assertThat(own.at("/total/core_hours").asDouble()).isEqualTo(6);
        assertThat(as("bob", "/api/v1/waste?by=job&user=alice").json().get("rows"))
                .isEmpty();
        assertThat(as("bob", "/waste").body()).contains("Your waste").doesNotContain("alice", "carol", "train");
        assertThat(weir.get("/api/v1/waste").status()).isEqualTo(401);
    }

    @Test
    void pageLeadsFromATotalToItsJobs() {
        Document page = Jsoup.parse(weir.adminGet("/waste").body());

        assertThat(page.select(".tiles strong").eachText()).containsExactly("2.00", "3.00", "24.0", "64.0");
        assertThat(page.select("#breakdown tbody tr > :first-child").eachText())
                .containsExactly("alice", "carol", "bob");
        assertThat(page.select("#worst tbody tr > :first-child").text()).contains("=1+<b>");
        assertThat(page.select("#breakdown tbody a, #worst tbody a, .tiles a").eachAttr("href"))
                .allSatisfy(link -> assertThat(weir.adminGet(link.substring(1)).status())
                        .as(link)
                        .isEqualTo(200));

        String alice = page.selectFirst("#breakdown tbody a").attr("href");
        Document hers = Jsoup.parse(weir.adminGet(alice.substring(1)).body());
        assertThat(hers.select("#worst tbody a").eachText()).containsExactly("1");
    }

    @Test
    void metricsHaveNoIdleSeriesWhereNothingIsRated() {
        String labels = "{cluster=\"alpha\",user=\"%s\",window=\"7d\"} ";

        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.adminGet("/metrics").body())
                        .contains("weir_user_waste_idle_gpu_seconds" + labels.formatted("alice") + "7200.0")
                        .contains("weir_user_waste_unrated_gpu_seconds" + labels.formatted("bob") + "14400.0")
                        .contains("weir_user_usage_energy_joules" + labels.formatted("bob") + "7200000.0")
                        .doesNotContain("weir_user_waste_idle_gpu_seconds" + labels.formatted("bob"))
                        .doesNotContain("weir_user_usage_energy_joules" + labels.formatted("carol")));
    }

    @Test
    void reportAndMailCombineTheExporterWithAccountingAndMakeNoJobstatsString() {
        for (String text : List.of(
                weir.cli("report", "1").ok(), weir.cli("mail", "preview", "1").ok())) {
            assertThat(text)
                    .contains("25.00%  04:00:00 of 16:00:00", "25%  mean of 2 GPUs")
                    .contains("Energy     0.8 kWh (200 g CO2e; GPUs only)", "1 of the job's 2 GPUs did no work");
        }
        assertThat(weir.cli("mail", "preview", "2", "--html").ok()).contains("GPU peak", "99%", "2 kWh");
        assertThat(weir.adminGet("/jobs/alpha/1").body()).contains("0.8 kWh");
        assertThat(weir.adminGet("/api/v1/reports/1?format=js1").body()).contains("measured only a part");
    }

    @Test
    void usageAddsUpEnergyAndSaysWhatItCovers() {
        var result = weir.cli("usage", "--csv");

        assertThat(result.ok().lines())
                .satisfiesExactly(
                        heading -> assertThat(heading)
                                .endsWith("gpu_seconds,energy_kwh,carbon_kg,undivided_energy_kwh,metered_core_hours"),
                        alice -> assertThat(alice).endsWith(",0.8,0.2,0,16"),
                        carol -> assertThat(carol).endsWith(",,,,0"),
                        bob -> assertThat(bob).endsWith(",2,0.5,2,4"));
        assertThat(result.stderr()).contains("52% of the core-hours", "2.00 kWh", "shared", "0.80 kWh");
        assertThat(weir.cli("usage", "-u", "carol").ok()).doesNotContain("kWh");
        assertThat(weir.adminGet("/usage").body()).contains("2.80 kWh");
    }

    @Test
    void mistakeExitsTwoAndNamesItself() {
        Map.of("--by=colour", "cannot group by \"colour\"", "--worst=disk", "disk", "--limit=0", "the limit is \"0\"")
                .forEach((option, message) -> {
                    var result = weir.cli("waste", option);
                    assertThat(result.exitCode()).isEqualTo(2);
                    assertThat(result.stderr()).contains(message);
                });
    }

    private static TestWeir.Answer as(String user, String path) {
        return weir.get(path, "X-User", user, "X-Weir-Proxy-Secret", SECRET);
    }

    private static String time(int hours) {
        return Instant.ofEpochSecond(START + hours * HOUR).toString().replace("Z", "");
    }
}
