package weir.deploy.api.page;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.api.page.PageHistory.GPU_JOB;
import static weir.deploy.api.page.PageHistory.GPU_JOB_END;
import static weir.deploy.api.page.PageHistory.GPU_JOB_START;
import static weir.deploy.api.page.PageHistory.HOSTILE;
import static weir.deploy.api.page.PageHistory.MONTH;
import static weir.deploy.api.page.PageHistory.NOW;
import static weir.deploy.api.page.PageHistory.ZONE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.LongStream;
import java.util.zip.ZipFile;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.openqa.selenium.Keys;
import weir.connectors.notify.mail.JobLinks;
import weir.connectors.notify.mail.ResolvedNotice;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.health.Health;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.slurm.scheduler.CannedSlurm;
import weir.deploy.api.http.AccessControl;
import weir.deploy.api.http.HttpSettings;
import weir.deploy.api.http.Listener;
import weir.deploy.api.http.Routes;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.layout.Tab;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.MadeUpCluster;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.slurm.Size;
import weir.streams.fold.SampleEvents;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.report.Reporter;

/** The pages in Chromium, behind a login proxy that serves them under a path. */
class PageIT {
    private static final String OPERATOR = "olga";
    private static final String IDS = "#jobs tbody th > a";
    private static final String NAMES = "#breakdown tbody th > a";
    private static final DateTimeFormatter MONTH_LINK = DateTimeFormatter.ofPattern("MMM uuuu", Locale.US);

    @TempDir
    static Path dir;

    private static CannedSlurm slurm;
    private static TestPrometheus prometheus;
    private static TestWeir weir;
    private static LoginProxy proxy;
    private static Browser browser;

    @BeforeAll
    static void start() throws Exception {
        var history = new PageHistory();
        slurm = history.cluster.commands(Files.createDirectory(dir.resolve("bin")), 160, 900);
        prometheus = TestPrometheus.create()
                .load(new JobSeries(MadeUpCluster.NAME, 30)
                        .node(GPU_JOB, "g0001", GPU_JOB_START, GPU_JOB_END, 6 * Size.GIB)
                        .gpu(
                                GPU_JOB,
                                "g0001",
                                "minor_number=\"0\"",
                                GPU_JOB_START,
                                GPU_JOB_END,
                                age -> age < 1500 ? 3 : 85 + age / 300 % 9)
                        .openMetrics())
                .start();
        weir = TestWeir.create();
        proxy = new LoginProxy(
                Files.createDirectory(dir.resolve("nginx")), weir.url(), List.of(OPERATOR, "li", "grace"));
        weir.set("scheduler.source", "cli")
                .set("scheduler.bin-dir", slurm.directory())
                .set("scheduler.interval", "5s")
                .set("scheduler.max-events", 0)
                .set("accounting.sacctmgr", "/bin/false")
                .set("prometheus.url", prometheus.url())
                .set("stats.window", "100ms")
                .set("page.time-zone", ZONE)
                .set("access.operators", OPERATOR)
                .set("access.proxy.header", LoginProxy.HEADER)
                .set("access.proxy.secret", LoginProxy.SECRET)
                .set("http.public-url", proxy.publicUrl())
                .set("http.rate", "10000/s")
                .start();
        history.appendTo(weir.log(), Files.createDirectory(dir.resolve("large")));
        browser = new Browser(dir.resolve("profile"));
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofSeconds(1)).untilAsserted(() -> {
            assertThat(weir.cli("usage", "--json").json().at("/total/runs").asInt())
                    .isEqualTo(history.started);
            assertThat(sum(page("jobs?days=365&during=started"), "runs")).isEqualTo("" + history.started);
            assertThat(page("jobs?state=pending").select(IDS)).hasSize(PageHistory.REASONS.size() + 1);
            assertThat(page("jobs/example/" + GPU_JOB).text()).contains("Prometheus samples");
            assertThat(page("?cluster=large").select("#outages, #reasons")).hasSize(2);
            assertThat(page("grace", "usage").select("h1").text()).contains("accounts");
        });
        awaitPoll();
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable resource : new AutoCloseable[] {browser, proxy, weir, prometheus}) {
            if (resource != null) {
                resource.close();
            }
        }
    }

    @BeforeEach
    void logIn() {
        browser.forgetCookies();
        browser.sendHeaders("Authorization", LoginProxy.login(OPERATOR));
        browser.resize(1280, 900);
    }

    @Test
    void everyPageFitsEveryScreenAndTheKeyboard() throws IOException {
        var paths = new ArrayList<>(page("").select("header nav a").eachAttr("href"));
        assertThat(paths).contains("./", "./jobs", "./usage", "./status");
        paths.addAll(List.of(
                "./?cluster=large",
                "./jobs?cluster=large&state=pending&sort=-wait",
                "./jobs?month=" + MONTH + "&during=ran&account=cs&with_children=true&sort=-idle_gpu_hours",
                "./usage?by=account&month=" + MONTH,
                "./jobs/example/" + GPU_JOB,
                "./statement?month=" + MONTH,
                "./nodes?cluster=example&node=c0001",
                "./jobs/large/600",
                "./jobs/example/1/mistyped"));
        var faults = new ArrayList<String>();
        for (String path : paths) {
            String name = path.equals("./")
                    ? "overview"
                    : path.replaceAll("^\\W+", "").replaceAll("\\W+", "-");
            faults.addAll(browser.inspect(name, proxy.loginUrl() + path.substring(1)));
            assertThat(browser.status()).as(path).isEqualTo(path.endsWith("mistyped") ? 404 : 200);
        }
        assertThat(faults).isEmpty();
    }

    @Test
    void phoneShowsEveryFactOfAJobAndTellsLongNamesApart() {
        browser.resize(320, 900);
        open("jobs?q=alignment");

        assertThat(browser.texts("#jobs [data-label=Name]"))
                .containsExactly(PageHistory.LONG_NAME + 2, PageHistory.LONG_NAME + 1);
        assertThat(browser.texts("#jobs tbody tr").get(0))
                .contains("bo", "completed", formats().brief(NOW - 400), "%");
        open("jobs?q=807");
        assertThat(browser.texts("#jobs [data-label=State]"))
                .containsExactly("pending ReqNodeNotAvail, UnavailableNodes:n[0001-0003]");
    }

    @Test
    void keyboardAloneFiltersSortsAndReachesTheJobs() {
        open("usage?month=" + MONTH);
        browser.tabTo("#filters summary");
        browser.press(Keys.ENTER);
        browser.tabTo("input[name=account]:not([type=hidden])");
        browser.leave(() -> browser.press("cs", Keys.ENTER));
        assertThat(browser.texts(NAMES)).containsExactly("li", "alice");

        browser.tabTo("#breakdown thead a[href*='sort=-idle_core_hours']");
        browser.leave(() -> browser.press(Keys.ENTER));
        assertThat(browser.texts(NAMES)).containsExactly("alice", "li");

        browser.tabTo(NAMES);
        browser.leave(() -> browser.press(Keys.ENTER));
        assertThat(browser.texts(IDS)).containsExactly("703");
    }

    @Test
    void nameInTheUsageLeadsToItsOwnJobsOfThePeriod() {
        Map.of("account/cs", "700 703 701", "account/0042", "704", "account/(unknown)", "706", "user/li", "700 701")
                .forEach((row, jobs) -> {
                    open("usage?month=" + MONTH + "&by=" + row.split("/", 2)[0]);
                    browser.follow(row.split("/", 2)[1]);
                    assertThat(browser.texts(IDS)).as(row).containsExactly(jobs.split(" ", -1));
                });

        open("usage?by=account&month=" + MONTH);
        browser.follow("cs");
        browser.follow("Idle core-hours");
        assertThat(browser.texts("#jobs [data-label='Idle core-hours']")).containsExactly("72.0", "20.0", "16.0");
        browser.leave(() -> browser.find(".chip").click());
        assertThat(browser.texts(IDS)).hasSize(9).startsWith("702").doesNotContain("708", "709");
    }

    @Test
    void anyMonthOrRangeCanBeChosenAndAnAccountLeadsToItsUsers() {
        open("usage?by=account&month=" + MONTH.plusMonths(1));
        browser.follow(MONTH.format(MONTH_LINK));
        assertThat(browser.texts(NAMES)).containsExactly("physics", "cs", "vision", "0042", "2024-03", "(unknown)");
        assertThat(browser.texts(".notice")).contains("The usage of cs leaves out the accounts below it.");

        browser.follow("with child accounts");
        browser.leave(
                () -> browser.find("#breakdown small a[href*='account=cs']").click());
        assertThat(browser.texts(NAMES)).containsExactly("li", "bo", "alice");

        assertThat(browser.texts("#breakdown tfoot [data-label=Core-hours]")).containsExactly("392");
        assertThat(page(browser.find("[aria-label=Billing] a").getDomAttribute("href"))
                        .select(".tiles strong")
                        .eachText())
                .contains("392");

        browser.find(".period summary").click();
        browser.fill("input[name=from]", MONTH.atDay(5).toString());
        browser.fill("input[name=to]", MONTH.atDay(6).toString());
        browser.leave(() -> browser.find("form:has([name=from]) button").click());
        assertThat(browser.texts(NAMES)).containsExactly("alice");
    }

    @Test
    void everyTotalOfTheUsageEqualsTheJobsThatItLeadsTo() {
        List<String> questions = List.of(
                "by=user",
                "by=account",
                "by=account&with_children=true",
                "by=qos",
                "by=gpu-type",
                "by=wckey&account=cs&with_children=true",
                "by=day",
                "by=month,partition&gpu_type=a100");
        for (String question : questions) {
            for (String user :
                    question.startsWith("by=account") ? List.of(OPERATOR, "li", "grace") : List.of(OPERATOR)) {
                Document usage = page(user, "usage?month=" + MONTH + "&" + question);
                assertThat(usage.select("#breakdown tbody tr")).as(question).isNotEmpty();
                for (Element row : usage.select("#breakdown tbody tr, #breakdown tfoot tr")) {
                    Element hours = row.selectFirst("[data-label=Core-hours] > a");
                    Element runs = row.selectFirst("[data-label=Runs] > a");
                    String what = user + " " + question + ": " + row.text();
                    assertThat(sum(page(user, hours.attr("href")), "core-hours"))
                            .as(what)
                            .isEqualTo(hours.text());
                    // A run with GPUs of two types is listed under both, and counted as started under one.
                    if (!question.contains("gpu")) {
                        assertThat(page(user, runs.attr("href")).select(IDS))
                                .as(what)
                                .hasSize(Integer.parseInt(runs.text()));
                    }
                }
            }
        }
        double total = weir.adminGet("/api/v1/usage?month=" + MONTH + "&zone=" + ZONE)
                .json()
                .at("/total/core_hours")
                .asDouble();
        assertThat(page("usage?month=" + MONTH).select(".tiles strong").eachText())
                .contains(Formats.hours(total));
    }

    @Test
    void runsCountedOnTheOtherPagesAreThoseThatTheyLeadTo() {
        for (String path : List.of("waits?by=size", "waste?by=account", "nodes?cluster=example&days=7", "advise")) {
            String period = path.startsWith("wa") ? "&month=" + MONTH : "";
            var counts = page(path + period).select("[data-label=Runs] > a");
            assertThat(counts).as(path).isNotEmpty();
            for (Element count : counts) {
                assertThat(sum(page(count.attr("href")), "runs?"))
                        .as(count.attr("href"))
                        .isEqualTo(count.text());
            }
        }
    }

    @Test
    void everyCountOfTheOverviewEqualsTheJobsThatItLeadsTo() {
        open("?cluster=large");
        assertThat(browser.texts("#reasons tbody th")).hasSize(10);
        assertThat(browser.texts("#reasons [data-label=Jobs]").stream()
                        .mapToInt(Integer::parseInt)
                        .sum())
                .isEqualTo(502);

        var counts = page("?cluster=large").select(".tiles a, #partitions a, #reasons a");
        assertThat(counts.eachText()).startsWith("60", "502").hasSize(16);
        for (Element count : counts) {
            Document jobs = page(count.attr("href"));
            String listed = sum(jobs, "jobs and array tasks|runs?");
            assertThat(listed.isEmpty() ? "0" : listed).as(count.attr("href")).isEqualTo(count.text());
        }
    }

    @Test
    void nodesOutOfServiceAreListedAsTextAndTheirReasonsOnlyToOperators() {
        String since = formats().brief(PageHistory.DRAINED_AT);
        open("?cluster=large");
        assertThat(browser.texts("#outages tbody tr"))
                .containsExactly(
                        "n0009 1 draining " + since + " ask mallory about job 77 root",
                        "n[0001-0003] 3 down " + since + " bad DIMM root");
        assertThat(browser.texts("#node-states tbody tr"))
                .containsExactly("idle 2,096 100%", "down 3 <1%", "draining 1 <1%");

        browser.follow("n[0001-0003]");
        assertThat(browser.texts("h1, .chip")).containsExactly("Nodes", "Node: n[0001-0003]", "Cluster: large");

        Document ofUser = page("li", "?cluster=large");
        assertThat(ofUser.select("#outages tbody th").eachText()).containsExactly("n0009", "n[0001-0003]");
        assertThat(ofUser.html()).doesNotContain("mallory", "DIMM");
    }

    @Test
    void failedMeansTheLastAttemptAndEarlierOnesAreMarked() {
        open("jobs?q=SWEEP+compute");
        assertThat(browser.texts("#jobs [data-label=State]"))
                .hasSize(7)
                .filteredOn("node fail earlier attempt"::equals)
                .hasSize(3);

        browser.follow("failed");
        assertThat(browser.texts(IDS)).containsExactly("910_1");
        browser.follow("Show every attempt");
        assertThat(browser.texts(IDS)).hasSize(4);
    }

    @Test
    void memoryOfARunThatRanOutOfItIsNotPraised() {
        assertThat(page("jobs?q=711").select("[data-label='Memory use'] .bar").attr("class"))
                .isEqualTo("bar poor");
    }

    @Test
    void arrayHasTrueCountsOrNoneAndItsFailuresFirst() {
        open("jobs/large/514");
        assertThat(browser.texts("#family h2 .state")).containsExactly("493 pending");
        open("jobs/large/514_100");
        assertThat(browser.find("h1").getText()).startsWith("514_[8-500%3]");
        open("jobs/large/600");
        assertThat(browser.texts("#family h2 .state")).containsExactly("4 failed", "60 running");
        assertThat(browser.texts("#family tbody th")).startsWith("600_60", "600_61", "600_62", "600_63", "600_0");

        browser.sendHeaders();
        browser.open(mailLink(912, "ada"));
        assertThat(browser.find("h1").getText()).isEqualTo("910_1 sweep");
        assertThat(browser.texts("#family")).isEmpty();
    }

    @Test
    void linkInTheMailOfARequeueShowsTheAttemptThatEnded() {
        MailRequest call = SampleEvents.mail(
                MailType.REQUEUED,
                GPU_JOB,
                PageHistory.FIRST_TRY_END - SampleEvents.T0,
                "SLURM_JOB_USER",
                "ada",
                "SLURM_JOB_RUN_TIME",
                "00:16:40");
        JobLinks links = (cluster, job, owner) -> Optional.of(mailLink(job, owner));

        browser.sendHeaders();
        browser.open(links.link(
                        ResolvedNotice.of(Notice.newBuilder().setRequest(call).build()))
                .orElseThrow());

        assertThat(browser.find("#job-name").getText()).isEqualTo("first-try");
        browser.follow("See the latest.");
        assertThat(browser.find("#job-name").getText()).isEqualTo(HOSTILE);
    }

    @Test
    void searchFindsAnIdWhateverTheFiltersAndTellsClustersApart() {
        open("jobs?state=running");
        browser.leave(() -> browser.find("header input").sendKeys("700", Keys.ENTER));
        assertThat(browser.texts(IDS)).containsExactly("700");
        browser.follow("running");
        assertThat(browser.texts(IDS)).containsExactly("700");
        assertThat(browser.find(".notice").getText()).contains("shown without them");

        open("jobs?q=514_100");
        assertThat(browser.texts(IDS)).containsExactly("514_[8-500%3]");
        assertThat(browser.texts("#jobs [data-label=State]")).containsExactly("pending 493 tasks, JobArrayTaskLimit");
        open("jobs?q=" + GPU_JOB);
        assertThat(browser.texts("#jobs tbody th")).containsExactly("900 large", "900 example", "900 example");

        assertThat(page("jobs?q=514_7").select(IDS)).isEmpty();
        assertThat(page("jobs?q=0042").select(IDS).eachText()).containsExactly("704");
        assertThat(page("jobs?q=9999999999").select(IDS)).isEmpty();
    }

    @Test
    void listIsNewestFirstAndCanBeNarrowed() {
        String week = "jobs?days=7&q=user&cluster=example";
        assertThat(page(week).select(IDS).eachText()).hasSize(50).startsWith("240", "239");
        assertThat(page(week + "&page=5").select(IDS).eachText()).hasSize(40).endsWith("2", "1");
        assertThat(page("jobs?q=user&page=3").select(IDS).eachText())
                .isEqualTo(page(week + "&page=3").select(IDS).eachText());

        String month = "jobs?sort=job&month=" + MONTH;
        Map.of(
                        "&user=li", "700 701 709",
                        "&user=li&during=ended", "700",
                        "&gpus=2-&node=c[0001-0002]", "703 707",
                        "&qos=high,+low&cpus=16&name=study", "700",
                        "&unknown=qos", "706")
                .forEach((filter, jobs) -> assertThat(
                                page(month + filter).select(IDS).eachText())
                        .as(filter)
                        .containsExactly(jobs.split(" ", -1)));
        assertThat(page("jobs?acount=cs").select(".notice").text()).contains("Did you mean account?");
    }

    @Test
    void longListSaysWhereItEndsAndOnlyASearchThatGaveUpSaysSo() {
        var settings = HttpSettings.read(Config.of(HttpSettings.ALL, "http.listen=127.0.0.1:0"));
        try (var index = new RunIndex(dir.resolve("index"), "test");
                var http = new Listener(settings)) {
            SampleRuns.put(
                    index,
                    LongStream.rangeClosed(1, 5100)
                            .mapToObj(id -> SampleRuns.completed(id, NOW - 60 * (5102 - id), NOW - 60 * (5101 - id))
                                    .build())
                            .toList());
            var routes = new Routes(settings, new AccessControl(settings, Clock.systemUTC(), "the-admin-token"));
            var layout = new PageLayout(formats(), new Health(Clock.systemUTC()));
            // This is room to read each run once, and not twice.
            layout.add(routes, Tab.JOBS, "jobs", new JobListPage(() -> index, Reporter.standard(), 11_000)::show);
            layout.addBelow(
                    routes, Tab.JOBS, "/hasty", "jobs", new JobListPage(() -> index, Reporter.standard(), 100)::show);
            http.serve(routes, List::of);

            browser.open(http.url() + "/jobs?q=nothing");
            assertThat(browser.texts(".notice, .empty")).containsExactly("No jobs found.");
            browser.open(http.url() + "/jobs?page=99");
            assertThat(browser.texts(".notice")).isEmpty();
            browser.follow("next");
            assertThat(browser.texts(IDS)).endsWith("101");
            assertThat(browser.texts("a[rel=next]")).isEmpty();
            assertThat(browser.find(".notice").getText()).startsWith("The list ends here, after 5,000 runs");

            browser.open(http.url() + "/hasty?sort=submitted");
            long oldest = Long.parseLong(browser.texts(IDS).get(0));
            String since = browser.find(".notice").getText().replaceAll(".* since (.*) were searched.*", "$1");
            assertThat(since)
                    .isGreaterThan(formats().time(NOW - 60 * (5103 - oldest)))
                    .isLessThanOrEqualTo(formats().time(NOW - 60 * (5102 - oldest)));
        }
    }

    @Test
    void downloadKeepsNamesAsText() throws IOException {
        open("usage?by=user,account&month=" + MONTH);
        Path file = browser.download("Download as a spreadsheet", dir.resolve("downloads"));

        assertThat(file.getFileName().toString()).isEqualTo("weir-usage-" + MONTH + ".xlsx");
        try (var book = new ZipFile(file.toFile())) {
            assertThat(new String(
                            book.getInputStream(book.getEntry("xl/sharedStrings.xml"))
                                    .readAllBytes(),
                            UTF_8))
                    .contains(">0042<", ">2024-03<", ">1e5<");
        }
        assertThat(weir.cli("usage", "--by", "user,account", "--csv").ok()).contains("\n1e5,0042,");
    }

    @Test
    void fromTheOverviewToAJobWhoseNameStaysText() {
        open("");
        assertThat(browser.texts("#partitions tbody th")).containsExactly("compute", "gpu", "highmem");
        assertThat(browser.texts("#reasons tbody th")).startsWith("Priority");

        browser.leave(() -> browser.find("header input").sendKeys("\"'><script", Keys.ENTER));
        assertThat(browser.find("header input").getDomProperty("value")).isEqualTo("\"'><script");
        assertThat(browser.texts("#jobs [data-label=Name]")).containsExactly(HOSTILE);

        // An overloaded Prometheus can miss the page's deadline. Once drawn, the charts are cached.
        await().atMost(TestWeir.PATIENCE)
                .until(() -> !page("jobs/example/" + GPU_JOB).select("#charts").isEmpty());
        browser.follow("" + GPU_JOB);
        assertThat(browser.find("#job-name").getText()).isEqualTo(HOSTILE);
        assertThat(browser.driver.getTitle()).isEqualTo("Job 900 · Weir");
        assertThat(browser.texts("script, main img")).isEmpty();
        assertThat(browser.texts("#charts h2"))
                .containsExactly("CPU peak 50%", "Memory peak 75%", "GPU peak 93%", "GPU memory peak 25%");
        assertThat(browser.texts("#timeline .legend span"))
                .containsExactly("Waiting 40 min", "Running 2 h 55 min", "Suspended 5 min");
        assertThat(browser.texts("#places [data-label=Part]")).startsWith("CPUs", "GPU 0");
        assertThat(browser.texts("#places [data-label=Memory]")).startsWith("75%", "25%");

        browser.follow("attempt 1");
        assertThat(browser.find("#job-name").getText()).isEqualTo("first-try");
    }

    @Test
    void linksOfTwoMailsBothKeepWorkingAndNoPageMisleadsTheirReader() {
        browser.sendHeaders();
        browser.open(mailLink(GPU_JOB, "ada"));
        browser.inNewTab(() -> {
            browser.open(mailLink(700, "li"));
            assertThat(browser.find("#job-name").getText()).isEqualTo("study");
        });
        browser.follow("attempt 1");
        assertThat(browser.find("#job-name").getText()).isEqualTo("first-try");

        assertThat(browser.texts("header nav a")).containsExactly("Cluster", "Jobs");
        browser.follow("Cluster");
        browser.follow("large");
        assertThat(browser.texts("#outages tbody th")).hasSize(2);
        assertThat(browser.texts(IDS)).containsExactly("900", "900", "700");
        assertThat(browser.driver.getPageSource()).doesNotContain("mallory", "no usage", "Nothing");

        browser.open(proxy.publicUrl() + "/usage");
        assertThat(browser.find("h1").getText()).isEqualTo("Your link opens only its job");
        browser.open(proxy.publicUrl() + "/jobs/example/701");
        assertThat(browser.status()).isEqualTo(404);
    }

    @Test
    void everyRefusalIsAPageThatSaysWhatToDo() {
        browser.sendHeaders();
        String link = mailLink(GPU_JOB, "ada");
        String expired = new AccessControl(
                        weir.config().http(),
                        Clock.offset(Clock.systemUTC(), Duration.ofDays(-3650)),
                        weir.adminToken())
                .jobLink(MadeUpCluster.NAME, GPU_JOB, "ada")
                .orElseThrow();
        for (String broken : List.of(expired, link.substring(0, link.length() - 5))) {
            browser.open(broken);
            assertThat(browser.find(".problem").getText()).contains("This link no longer works", "weir report 900");
        }
        browser.open(proxy.publicUrl() + "/jobs");
        assertThat(browser.find(".problem").getText()).contains("does not know who you are", "log in");
        assertThat(browser.status()).isEqualTo(401);

        logIn();
        open("usgae/2026");
        assertThat(browser.find("h1").getText()).isEqualTo("There is no such page");
        browser.follow("Go to the first page");
        assertThat(browser.find("h1").getText()).isEqualTo("example");

        assertThat(weir.adminGet("/jobs/other/" + GPU_JOB).body()).contains("knows no job 900 on other");
        assertThat(List.of(
                        "/jobs/example/%3Cb%3E",
                        "/jobs?page=x",
                        "/jobs?state=%3Cb%3E",
                        "/jobs?sort=size",
                        "/jobs?cpus=many",
                        "/jobs?node=c%5B1-",
                        "/usage?by=colour",
                        "/usage?month=2026-13",
                        "/usage?days=0"))
                .allSatisfy(path -> {
                    TestWeir.Answer answer = weir.adminGet(path);
                    assertThat(answer.status()).isEqualTo(400);
                    assertThat(answer.body())
                            .contains("This address cannot be shown")
                            .doesNotContain("<b>");
                });
        assertThat(weir.adminGet("/api/v1/nowhere").json().has("error")).isTrue();
    }

    @Test
    void userSeesTheirOwnJobsAndACoordinatorThoseOfHerAccounts() {
        assertThat(List.of("", "jobs", "usage", "api/v1/usage", "api/v1/efficiency"))
                .allSatisfy(path -> assertThat(userNames(page("user02", path).html()))
                        .as(path)
                        .containsOnly("user02"));
        assertThat(page("user02", "jobs?q=" + GPU_JOB).text()).contains("No jobs found among those that you may see");
        assertThat(page("newcomer", "").select("#chart").text()).contains("no usage of yours");

        browser.sendHeaders("Authorization", LoginProxy.login("grace"), LoginProxy.HEADER, OPERATOR);
        open("usage?by=account&month=" + MONTH);
        assertThat(browser.texts(NAMES)).containsExactly("cs", "vision");
        browser.follow("Total");
        assertThat(browser.texts(IDS)).containsExactly("700", "707", "703", "701");
    }

    @Test
    void outageShowsOnEveryPageAndItsCauseOnlyToOperators() {
        Upstream accounting =
                weir.service().monitoring().upstream("accounting", new Backoff(Duration.ZERO, Duration.ZERO));
        accounting.failed("the database: no route to db7 " + HOSTILE);
        try {
            open("jobs");
            assertThat(browser.find("#health").getText())
                    .startsWith("Weir is degraded:")
                    .contains("accounting");
            browser.follow("See why");
            assertThat(browser.texts(".notice"))
                    .anySatisfy(notice ->
                            assertThat(notice).startsWith("accounting since").endsWith(HOSTILE));
            assertThat(browser.texts(".parts li"))
                    .contains("accounting degraded", "kafka up", "topology ledger up", "spool up");

            assertThat(page("ada", "jobs").html())
                    .contains("Part of Weir is not working")
                    .doesNotContain("accounting", "db7");
            assertThat(get("ada", "status").status()).isEqualTo(403);
        } finally {
            accounting.answered();
        }
        assertThat(page("jobs").select("#health").text()).doesNotContain("accounting");
    }

    @Test
    void failedPollIsShownAsStaleWithItsLastFigures() {
        List<String> figures = page("").select(".tiles strong").eachText();

        slurm.script("squeue", "echo 'Unable to contact slurm controller' >&2; exit 1");
        try {
            await().atMost(TestWeir.PATIENCE)
                    .pollInterval(Duration.ofMillis(500))
                    .untilAsserted(() -> assertThat(page("").select(".notice").text())
                            .contains("queue are stale", "Unable to contact slurm controller"));
            assertThat(page("").select(".tiles strong").eachText()).startsWith(figures.get(0), figures.get(1));
            assertThat(page("li", "").text()).contains("queue are stale").doesNotContain("Unable to contact");
        } finally {
            slurm.printsAgain("squeue");
        }
        awaitPoll();
    }

    private static String mailLink(long job, String owner) {
        return new AccessControl(weir.config().http(), Clock.systemUTC(), weir.adminToken())
                .jobLink(MadeUpCluster.NAME, job, owner)
                .orElseThrow();
    }

    /** One of the figures above the job list; empty if it has no such. */
    private static String sum(Document jobs, String unit) {
        return jobs.select("#sums span:matchesOwn(^(" + unit + ")$) b").text();
    }

    private static Formats formats() {
        return new Formats(Clock.systemUTC(), ZONE);
    }

    private static List<String> userNames(String body) {
        return Pattern.compile("user\\d\\d")
                .matcher(body)
                .results()
                .map(MatchResult::group)
                .toList();
    }

    private static void awaitPoll() {
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofMillis(500)).until(() -> {
            Document overview = page("");
            return overview.select("h1").text().equals(MadeUpCluster.NAME)
                    && overview.select(".tiles section").size() == 6
                    && !overview.text().contains("stale");
        });
    }

    private static void open(String path) {
        browser.open(proxy.loginUrl() + "/" + path);
    }

    private static Document page(String path) {
        return page(OPERATOR, path);
    }

    private static Document page(String user, String path) {
        TestWeir.Answer answer = get(user, path);
        assertThat(answer.status()).as(answer.body()).isEqualTo(200);
        return Jsoup.parse(answer.body());
    }

    private static TestWeir.Answer get(String user, String path) {
        String target = "/" + path.replaceFirst("^\\./", "").replace("[", "%5B").replace("]", "%5D");
        return weir.get(target, LoginProxy.HEADER, user, "X-Weir-Proxy-Secret", LoginProxy.SECRET);
    }
}
