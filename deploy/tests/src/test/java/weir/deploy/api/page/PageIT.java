package weir.deploy.api.page;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.slurm.scheduler.CannedSlurm;
import weir.deploy.api.http.AccessControl;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.MadeUpCluster;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Suspension;
import weir.schemas.slurm.Size;

class PageIT {
    private static final String HOSTILE = "<img src=x onerror=alert(1)>\"'><script>document.title='x'</script>{{root}}";
    private static final long NOW = Instant.now().getEpochSecond();
    private static final String PROXY_SECRET = "shared-with-the-proxy";
    private static final int HISTORY = 240;
    private static final long GPU_JOB = 900;
    private static final long ARRAY = 910;

    @TempDir
    static Path dir;

    private static CannedSlurm slurm;
    private static TestPrometheus prometheus;
    private static TestWeir weir;
    private static Browser browser;

    @BeforeAll
    static void start() throws IOException {
        var cluster = new MadeUpCluster(NOW, 12);
        slurm = cluster.commands(Files.createDirectory(dir.resolve("bin")), 160, 900);
        long start = NOW - 5 * 3600;
        long end = NOW - 2 * 3600;
        prometheus = TestPrometheus.create()
                .load(new JobSeries(MadeUpCluster.NAME, 30)
                        .node(GPU_JOB, "g0001", start, end, 6 * Size.GIB)
                        .gpu(
                                GPU_JOB,
                                "g0001",
                                "minor_number=\"0\"",
                                start,
                                end,
                                age -> age < 1500 ? 3 : 85 + age / 300 % 9)
                        .openMetrics())
                .start();
        weir = TestWeir.create()
                .set("scheduler.source", "cli")
                .set("scheduler.bin-dir", slurm.directory())
                .set("scheduler.interval", "2s")
                .set("scheduler.max-events", 0)
                .set("prometheus.url", prometheus.url())
                .set("stats.window", "100ms")
                .set("access.private-jobs", true)
                .set("access.proxy.header", "X-User")
                .set("access.proxy.secret", PROXY_SECRET);
        weir.set("http.public-url", weir.url()).start();

        AccountingRow gpu = cluster.row(HOSTILE, "gpu", start - 2400, start, end);
        gpu.setSuspensions(List.of(new Suspension(start + 600, start + 900)));
        cluster.events(GPU_JOB, gpu).forEach(weir.log()::append);
        cluster.events(GPU_JOB, cluster.row("first-try", "gpu", start - 9000, start - 8000, start - 7000))
                .forEach(weir.log()::append);
        for (long task = 0; task < 3; task++) {
            AccountingRow row = cluster.row("sweep", "compute", NOW - 9000, NOW - 8000, NOW - 7000);
            row.setUserName("user01");
            row.setUid(2000L);
            row.setArrayJobId(ARRAY);
            row.setArrayTaskId(task);
            row.setState(task == 1 ? "TIMEOUT" : "COMPLETED");
            cluster.events(ARRAY + 2 - task, row).forEach(weir.log()::append);
        }
        cluster.history(HISTORY, 6).forEach(event -> {
            event.setImported(true);
            weir.log().append(event);
        });
        weir.log().flush();
        browser = new Browser(dir.resolve("profile"));
        browser.sendHeaders("Authorization", "Bearer " + weir.adminToken());
        await().atMost(TestWeir.PATIENCE).untilAsserted(() -> {
            assertThat(weir.cli("usage", "--json").json().at("/total/runs").asInt())
                    .isEqualTo(HISTORY + 5);
            assertThat(page("/jobs?page=5").select(".jobs tbody tr")).hasSize(HISTORY + 5 - 200);
            assertThat(page("/jobs/example/" + GPU_JOB).text()).contains("Prometheus samples");
        });
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable resource : new AutoCloseable[] {browser, weir, prometheus}) {
            if (resource != null) {
                resource.close();
            }
        }
    }

    @Test
    void fromTheOverviewToAJobWhoseNameStaysText() throws IOException {
        awaitPoll();
        browser.resize(1280, 1160);
        browser.driver.get(weir.url());
        assertThat(browser.texts("#partitions tbody th")).containsExactly("compute", "gpu", "highmem");
        assertThat(browser.texts(".tiles h2")).contains("Running", "Pending", "GPUs");
        assertThat(browser.texts("#reasons .name")).startsWith("Priority");
        browser.screenshot("overview");

        browser.leave(() -> browser.find("input[name=q]").sendKeys("\"'><script", Keys.ENTER));
        assertThat(browser.find("input[name=q]").getDomProperty("value")).isEqualTo("\"'><script");
        assertThat(browser.find(".jobs .name").getDomProperty("textContent")).isEqualTo(HOSTILE);

        // An overloaded Prometheus can miss the page's deadline. Once drawn, the charts are cached.
        await().atMost(TestWeir.PATIENCE)
                .until(() -> !page("/jobs/example/" + GPU_JOB).select("#charts").isEmpty());
        browser.resize(1280, 1200);
        browser.follow("" + GPU_JOB);
        assertThat(browser.find("#job-name").getText()).isEqualTo(HOSTILE);
        assertThat(browser.driver.getTitle()).isEqualTo("Job 900 · Weir");
        assertThat(browser.texts("script, main img")).isEmpty();
        assertThat(browser.texts("#charts h2"))
                .map(heading -> heading.replace('\n', ' '))
                .containsExactly("CPU peak 50%", "Memory peak 75%", "GPU peak 93%", "GPU memory peak 25%");
        assertThat(browser.texts("#timeline .legend span"))
                .containsExactly("Waiting 40 min", "Running 2 h 55 min", "Suspended 5 min");
        browser.screenshot("job");

        browser.follow("attempt 1");
        assertThat(browser.find("#job-name").getText()).isEqualTo("first-try");

        browser.follow("Usage");
        browser.screenshot("usage");
        browser.follow("by account");
        assertThat(browser.texts("#breakdown .name"))
                .containsExactlyElementsOf(weir.cli("usage", "--by", "account", "--json")
                        .json()
                        .get("rows")
                        .findValuesAsText("account"));
    }

    @Test
    void outageShowsOnEveryPageAndItsCauseOnlyToOperators() throws IOException {
        Upstream accounting =
                weir.service().monitoring().upstream("accounting", new Backoff(Duration.ZERO, Duration.ZERO));
        accounting.failed("the database: no route to db7 " + HOSTILE);
        try {
            browser.resize(1280, 800);
            browser.driver.get(weir.url() + "/jobs");
            assertThat(browser.find("#health").getText()).startsWith("Weir is degraded: accounting");
            browser.screenshot("degraded");
            browser.follow("See why");
            assertThat(browser.find(".notice").getText())
                    .startsWith("accounting since")
                    .endsWith(HOSTILE);
            assertThat(browser.texts(".parts li"))
                    .map(part -> part.replace('\n', ' '))
                    .contains("accounting degraded", "kafka up", "topology ledger up", "spool up");
            browser.screenshot("status");

            String[] user = {"X-User", "ada", "X-Weir-Proxy-Secret", PROXY_SECRET};
            assertThat(weir.get("/jobs", user).body())
                    .contains("Part of Weir is not working")
                    .doesNotContain("accounting", "db7");
            assertThat(weir.get("/status", user).status()).isEqualTo(403);
        } finally {
            accounting.answered();
        }
        assertThat(page("/jobs").select("#health").text()).doesNotContain("accounting");
    }

    @Test
    void everyPageFitsAPhone() throws IOException {
        awaitPoll();
        browser.resize(375, 1300);
        for (String path : List.of("", "jobs", "jobs/example/" + GPU_JOB, "usage", "status")) {
            browser.driver.get(weir.url() + "/" + path);
            assertThat(browser.driver.executeScript("return document.documentElement.scrollWidth"))
                    .as(path)
                    .isEqualTo(375L);
            browser.screenshot("phone-" + path.replace('/', '-'));
        }
    }

    @Test
    void listIsNewestFirstAndCanBeNarrowed() {
        assertThat(page("/jobs").select(".jobs td:first-child").eachText())
                .hasSize(50)
                .startsWith("" + HISTORY, "" + (HISTORY - 1));
        assertThat(page("/jobs?page=5").select(".jobs td:first-child").eachText())
                .endsWith("2", "1");
        assertThat(page("/jobs?q=SWEEP+compute&state=failed")
                        .select(".jobs td:first-child")
                        .eachText())
                .containsExactly("910_1");
        assertThat(page("/jobs?q=910").select(".jobs tbody tr")).hasSize(3);
    }

    @Test
    void linkToAnArrayShowsItsTasksWithTheFailedOnesFirst() {
        Document page = page("/jobs/example/" + ARRAY);

        assertThat(page.select("#family h2").text()).isEqualTo("Array 910 2 completed 1 timeout");
        assertThat(page.select("#family tbody th").eachText()).startsWith("910_1");
        assertThat(page("/jobs/example/910_1").select("h1").text()).isEqualTo("910_1 sweep");
    }

    @Test
    void userSeesOnlyTheirOwnJobsAndUsage() {
        String owner = page("/jobs?q=" + GPU_JOB)
                .select(".jobs td:nth-child(3)")
                .first()
                .text();
        String other = owner.equals("user01") ? "user02" : "user01";
        String[] headers = {"X-User", other, "X-Weir-Proxy-Secret", PROXY_SECRET};

        assertThat(List.of("/", "/jobs", "/usage", "/api/v1/usage", "/api/v1/efficiency"))
                .allSatisfy(path -> assertThat(userNames(weir.get(path, headers).body()))
                        .as(path)
                        .containsOnly(other));
        assertThat(weir.get("/jobs/example/" + GPU_JOB, headers).body()).doesNotContain("onerror");
        assertThat(weir.get("/jobs?q=onerror", headers).body()).contains("No jobs found");
        assertThat(weir.get("/jobs").status()).isEqualTo(401);
    }

    @Test
    void linkInAMailOpensItsOneJob() {
        String owner = page("/jobs?q=" + GPU_JOB)
                .select(".jobs td:nth-child(3)")
                .first()
                .text();
        String link = new AccessControl(weir.config().http(), Clock.systemUTC(), weir.adminToken())
                .jobLink("example", GPU_JOB, owner)
                .orElseThrow();

        var answer = weir.get(link.substring(weir.url().length()));
        String cookie = answer.headers().firstValue("Set-Cookie").orElseThrow().split(";", 2)[0];

        assertThat(Jsoup.parse(answer.body()).select("#job-name").text()).isEqualTo(HOSTILE);
        assertThat(Jsoup.parse(weir.get("/jobs", "Cookie", cookie).body())
                        .select(".jobs td:first-child")
                        .eachText())
                .containsOnly("" + GPU_JOB);
        assertThat(weir.get("/jobs/example/1", "Cookie", cookie).status()).isEqualTo(404);
        assertThat(userNames(weir.get("/usage", "Cookie", cookie).body())).isEmpty();
    }

    @Test
    void mistakesGetAPageThatSaysSo() {
        assertThat(weir.adminGet("/jobs/example/99999").status()).isEqualTo(404);
        assertThat(weir.adminGet("/jobs/other/" + GPU_JOB).body()).contains("knows no job 900 on other");
        assertThat(List.of("/jobs/example/%3Cb%3E", "/jobs?page=x", "/usage?days=0"))
                .allSatisfy(path -> {
                    assertThat(weir.adminGet(path).status()).isEqualTo(400);
                    assertThat(weir.adminGet(path).body()).doesNotContain("<b>");
                });
    }

    @Test
    void failedPollIsShownAsStaleWithItsLastFigures() {
        awaitPoll();
        List<String> figures = page("/").select(".tiles strong").eachText();

        slurm.script("squeue", "echo 'Unable to contact slurm controller' >&2; exit 1");
        try {
            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() -> assertThat(page("/").select(".notice").text())
                            .contains("queue are stale", "Unable to contact slurm controller"));
            assertThat(page("/").select(".tiles strong").eachText()).startsWith(figures.get(0), figures.get(1));
        } finally {
            slurm.printsAgain("squeue");
        }
    }

    private static List<String> userNames(String body) {
        return Pattern.compile("user\\d\\d")
                .matcher(body)
                .results()
                .map(MatchResult::group)
                .toList();
    }

    private static void awaitPoll() {
        await().atMost(TestWeir.PATIENCE)
                .until(() -> page("/").select(".tiles section").size() == 6);
    }

    private static Document page(String path) {
        var answer = weir.adminGet(path);
        assertThat(answer.status()).as(answer.body()).isEqualTo(200);
        return Jsoup.parse(answer.body());
    }
}
