package weir.deploy.api.queue;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.streams.views.index.SampleRuns.completed;
import static weir.streams.views.index.SampleRuns.pending;
import static weir.streams.views.index.SampleRuns.running;
import static weir.streams.views.index.SampleRuns.task;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayOutputStream;
import java.io.InputStream;
import java.io.PrintStream;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.nodes.Element;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.cli.ClientMain;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;
import weir.schemas.slurm.Size;
import weir.streams.views.cluster.Samples;

/** The queue, the waits and the advice, each by command, API and page. */
class AnswersIT {
    private static final long NOW = Instant.now().getEpochSecond();
    private static final long DAY = 86_400;
    private static final long MARCH = Instant.parse("2025-03-10T12:00:00Z").getEpochSecond();
    private static final String SECRET = "the proxy's own secret";
    private static final String HOSTILE = "=<b>x</b>\u001b[2J";

    private static TestWeir weir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create()
                .env("TZ", "UTC")
                .set("access.private-jobs", true)
                .set("access.proxy.header", "X-User")
                .set("access.proxy.secret", SECRET)
                .roles(ServiceRole.API)
                .start();
        var runs = new ArrayList<Run.Builder>();
        for (long id = 1; id <= 100; id++) {
            runs.add(ran(id, NOW - 10 * DAY + id * 3600, id * 600)
                    .setJobName("align")
                    .setState(id == 50 ? "OUT_OF_MEMORY" : id == 60 ? "TIMEOUT" : "COMPLETED"));
        }
        for (long id = 101; id <= 110; id++) {
            runs.add(bobs(task(ran(id, NOW - DAY, 30), 101, id - 101)).setJobName("sweep"));
            runs.add(bobs(ran(id + 10, MARCH, (id - 100) * 60))
                    .setJobName(HOSTILE)
                    .setQos(HOSTILE)
                    .setCpus(id <= 104 ? 4L : 64L));
        }
        runs.add(waiting(201, "Priority"));
        runs.add(waiting(202, "JobHeldUser").setEligibleTime(null));
        runs.add(bobs(waiting(203, "Resources")).setJobName(HOSTILE));
        runs.add(bobs(waiting(204, "JobArrayTaskLimit"))
                .setArrayJobId(204L)
                .setArrayTasks("8-500%3")
                .setDisplayId("204_[8-500%3]"));
        runs.add(running(205, NOW - 90, NOW - 90).setPartition("other"));
        publish(runs);
        Sample poll = Sample.newBuilder()
                .setCluster("polled")
                .setKind(Samples.QUEUE)
                .setSampleTime(NOW)
                .setIntervalSeconds(3600)
                .build();
        weir.log().append(weir.topics().samples(), Samples.key(poll), poll);
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void queueExplainsEachReasonAndGivesARangeOnlyWithEnoughHistory() {
        JsonNode queue = weir.cli("queue", "--json").json();
        JsonNode range = queue.at("/reasons/1/jobs/0/range");

        assertThat(queue.get("reasons").findValuesAsText("reason"))
                .containsExactly("JobHeldUser", "Priority", "Resources", "JobArrayTaskLimit");
        assertThat(queue.get("waiting").asInt()).isEqualTo(3 + 493);
        // Those of 100 jobs that waited over two hours did so for up to 16 h 40 min, evenly spread.
        assertThat(range.get("earliest_seconds").asLong()).isBetween(3600L, 7000L);
        assertThat(range.get("latest_seconds").asLong()).isBetween(46_000L, 52_000L);
        String text = cli("queue -M lab").ok().replaceAll("\\s+", " ");
        assertThat(text)
                .contains(
                        "no poll of squeue",
                        "496 jobs are waiting, and 1 is running.",
                        "scontrol release 202",
                        "80% started")
                .containsPattern("201 alice job201 cpu 8 CPUs, 8G, 2 h 2 h.* in 1 h .* to 1[34] h")
                .containsPattern("203 bob .* too little history of similar jobs")
                .doesNotContain("\u001b");
        Document page = page("/queue");
        for (JsonNode reason : queue.get("reasons")) {
            assertThat(List.of(text, page.text()))
                    .allSatisfy(shown -> assertThat(shown)
                            .contains(
                                    reason.get("meaning").asText(),
                                    reason.get("remedy").asText()));
        }
        assertThat(page.text()).contains("of the same partition, size, QOS and time limit", "<b>x</b>");
        assertThat(page.select("main table b")).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            -u bob            | 203 204_[8-500%3]
            -j 204_100        | 204_[8-500%3]
            -j 202            | 202
            --reason priority | 201
            -r gpu -u alice   | ''
            """)
    void queueCanBeNarrowed(String options, String jobs) {
        assertThat(String.join(" ", cli("queue --json " + options).json().findValuesAsText("display_id")))
                .isEqualTo(jobs);
    }

    @Test
    void emptyQueueSaysThatANewJobCanBeMissing() {
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(cli("queue -u dave").ok())
                        .contains("No job is waiting.", "Weir polls the queue every 1 h"));
        assertThat(cli("queue -u alice").ok()).doesNotContain("Weir polls");
    }

    @Test
    void arraysReportSetsItsTableApartFromTheTaskThatFollows() {
        assertThat(cli("report 101").ok()).contains("\n\nOne of them follows.");
    }

    @Test
    void watchShowsAChangeAndEndsWithItsReader() throws Exception {
        var out = new ByteArrayOutputStream();
        var gone = new AtomicBoolean();
        var reader = new PrintStream(out, true, UTF_8) {
            @Override
            public boolean checkError() {
                return gone.get();
            }
        };
        var variables = Map.of(
                "WEIR_URL",
                weir.url(),
                "WEIR_TOKEN_FILE",
                weir.dataDir().resolve("admin.token").toString());
        publish(List.of(waiting(300, "Dependency").setUserName("carol").setUid(1003L)));
        var exit = CompletableFuture.supplyAsync(() -> ClientMain.run(
                new Terminal(InputStream.nullInputStream(), reader, reader, variables),
                "queue -u carol --watch --interval 1".split(" ")));
        try {
            await().atMost(TestWeir.PATIENCE).until(() -> out.toString(UTF_8).contains("Dependency: 1 job"));
        } finally {
            publish(List.of(waiting(300, "Dependency")
                    .setUserName("carol")
                    .setUid(1003L)
                    .setEligibleTime(null)
                    .setState("CANCELLED")
                    .setEndTime(NOW)));
        }
        await().atMost(TestWeir.PATIENCE).until(() -> out.toString(UTF_8).contains("No job is waiting."));
        gone.set(true);

        assertThat(exit.get(TestWeir.PATIENCE.toSeconds(), TimeUnit.SECONDS)).isZero();
    }

    @Test
    void waitsOfAMonthAreTheSameEverywhere() {
        assertThat(cli("waits --by month,size,qos --month 2025-03 --csv").ok()).isEqualTo("""
                month,size,qos,runs,median_seconds,p75_seconds,p90_seconds,p95_seconds,p99_seconds,longest_seconds,mean_seconds
                2025-03,2-8 CPUs,'=<b>x</b>?[2J,4,120,180,240,240,240,240,150
                2025-03,33-128 CPUs,'=<b>x</b>?[2J,6,420,540,600,600,600,600,450
                """);
        assertThat(cli("waits -S 2025-03 -E 2025-04").ok().replaceAll(" +", " "))
                .contains("gpu 10 5 min 8 min 9 min 10 min 10 min 10 min 5 min 30 s");
        assertThat(cli("waits --month 2025-03 --json")
                        .json()
                        .at("/total/p90_seconds")
                        .asInt())
                .isEqualTo(540);
        assertThat(page("/waits?month=2025-03&by=size")
                        .select("#waits tbody tr")
                        .eachText())
                .containsExactly(
                        "2-8 CPUs 4 2 min 3 min 4 min 4 min 4 min 4 min 2 min 30 s",
                        "33-128 CPUs 6 7 min 9 min 10 min 10 min 10 min 10 min 7 min 30 s");
        assertThat(cli("waits --month 2025-02").ok()).isEqualTo("No such run started in February 2025.\n");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            waits?start=2025-01-01&by=month,size        | #waits
            waits?start=2025-01-01&by=gpus,qos          | #waits
            waits?days=30&by=day&account=chemistry      | #waits
            advise?start=2025-01-01&partition=gpu       | #series
            """)
    void everyCountLeadsToThatManyRuns(String path, String table) {
        assertThat(page("/" + path).select(table + " td a[href*=jobs]"))
                .isNotEmpty()
                .allSatisfy(link -> {
                    Element list = page("/" + link.attr("href")).expectFirst("#jobs");
                    String pages = list.select(".below nav span").text();

                    assertThat(pages.isEmpty() ? "" + list.select("tbody tr").size() : pages.replaceAll(".* of ", ""))
                            .as(link.attr("href"))
                            .isEqualTo(link.text());
                });
    }

    @Test
    void adviceCountsTheKillsAndTheRunsThatWouldHaveFitted() {
        JsonNode align = cli("advise --name align --json").json().at("/series/0");
        String summary =
                "Of 100 runs, 98 completed, 1 ran out of memory and 1 timed out. 98 of the 98 completed runs would have fitted this request.";
        List<String> lines = List.of("#SBATCH --mem=3584M", "#SBATCH --time=01:00:00", "#SBATCH --cpus-per-task=2");

        assertThat(align.get("sbatch")).map(JsonNode::asText).isEqualTo(lines);
        assertThat(align.get("summary").asText()).isEqualTo(summary);
        assertThat(cli("advise -u alice").ok().replaceAll("\\s+", " "))
                .contains(lines)
                .contains(summary);
        Document page =
                page("/" + page("/advise").expectFirst("#series tbody th a").attr("href"));
        assertThat(page.select("#advice code").eachText()).isEqualTo(lines);
        assertThat(page.select("#advice").text()).contains(summary);
    }

    @Test
    void adviceLearnsFromAnArrayOrAJobsNameAndGoesFurtherBackIfItMust() {
        assertThat(cli("advise -j 101_3").ok()).contains("sweep, of bob", "Of 10 runs", "tasks of array 101");
        assertThat(cli("advise -j 201").ok()).contains("too little history");
        assertThat(cli("advise -j 7").ok()).contains("align, of alice", "Of 100 runs");
        assertThat(weir.cli("advise", "--name", HOSTILE).ok())
                .contains("Of 10 runs", "all the runs that Weir has")
                .doesNotContain("\u001b");
        assertThat(weir.cli("advise", "--name", HOSTILE, "--month", "2025-04").ok())
                .contains("too little history");
        assertThat(weir.adminGet("/api/v1/advise?own=bob").json().findValuesAsText("job_name"))
                .containsExactly("sweep");
        assertThat(weir.adminGet("/api/v1/advise?own=bob&name=align").body()).contains("other users'");
    }

    @Test
    void aUserSeesNothingOfAnothersJobs() {
        for (String path : List.of(
                "queue",
                "queue?user=bob",
                "queue?job=203",
                "waits?by=user,account,partition&start=2025-01-01",
                "advise",
                "advise?name=sweep",
                "advise?job=101")) {
            for (String prefix : List.of("/", "/api/v1/")) {
                var answer = weir.get(prefix + path, "X-User", "alice", "X-Weir-Proxy-Secret", SECRET);
                Document body = Jsoup.parse(answer.body());
                body.select("form, .choices, .controls").remove();

                assertThat(answer.status()).as(path).isEqualTo(path.endsWith("101") ? 404 : 200);
                assertThat(body.text()).as(path).doesNotContain("bob", "chemistry", "sweep", "Resources");
                assertThat(weir.get(prefix + path).status()).isEqualTo(401);
            }
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            waits --by colour            | 2 | choose from partition
            waits -S 2025-04 -E 2025-03  | 2 | before the start
            queue -j seven               | 2 | not a job id
            queue --watch --interval 0   | 2 | at least 1s
            queue --watch --limit 0      | 2 | 0
            advise -j 7 --name align     | 2 | either a job or a name
            advise -j 999                | 1 | no job 999
            """)
    void refusalNamesItsCause(String line, int exitCode, String cause) {
        var result = cli(line);

        assertThat(result.stderr()).contains(cause);
        assertThat(result.exitCode()).isEqualTo(exitCode);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            queue                 | /reasons/0        | QueueReason
            queue                 | /reasons/0/jobs/0 | QueuedJob
            waits                 | /total            | WaitsRow
            advise                | /series/0         | Sizing
            advise                | /series/0/memory  | Suggestion
            """)
    void theDescriptionListsEveryField(String route, String part, String schema) {
        JsonNode api = weir.get("/api/v1/openapi.json").json();
        JsonNode answer = weir.adminGet("/api/v1/" + route).json();

        assertThat(api.at("/components/schemas/" + schema + "/properties").fieldNames())
                .toIterable()
                .containsExactlyInAnyOrderElementsOf(answer.at(part)::fieldNames);
        assertThat(api.at("/paths/~1api~1v1~1" + route
                                + "/get/responses/200/content/application~1json/schema/properties")
                        .fieldNames())
                .toIterable()
                .containsExactlyInAnyOrderElementsOf(answer::fieldNames);
    }

    private static Run.Builder ran(long id, long submit, long wait) {
        return completed(id, submit, submit + wait + 3000)
                .setStartTime(submit + wait)
                .setElapsedSeconds(3000L)
                .setReqTres("cpu=8,mem=8G")
                .setCpus(8L)
                .setGpus(0L)
                .setCpuEfficiency(22.0)
                .setMemoryBytes(8 * Size.GIB)
                .setMemoryUsedBytes(3 * Size.GIB)
                .setTimeLimitMinutes(120L);
    }

    private static Run.Builder waiting(long id, String reason) {
        return pending(id, NOW - 7200)
                .setReason(reason)
                .setReqTres("cpu=8,mem=8G")
                .setTimeLimitMinutes(120L);
    }

    private static Run.Builder bobs(Run.Builder run) {
        return run.setUserName("bob").setUid(1002L).setAccount("chemistry").setPartition("gpu");
    }

    private static void publish(List<Run.Builder> builders) {
        List<Run> runs = builders.stream().map(Run.Builder::build).toList();
        runs.forEach(run -> weir.log().append(weir.topics().jobs(), run.getRunKey(), run));
        String ids =
                String.join(",", runs.stream().map(run -> "" + run.getJobId()).toList());
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.cli("jobs", "-a", "-nPDX", "-j", ids, "-o", "JobIDRaw,State")
                                .stdout()
                                .lines())
                        .containsExactlyInAnyOrderElementsOf(runs.stream()
                                .map(run -> run.getJobId() + "|" + run.getState())
                                .toList()));
    }

    private static TestWeir.Result cli(String line) {
        return weir.cli(line.split(" "));
    }

    private static Document page(String path) {
        var answer = weir.adminGet(path.replace("/./", "/"));
        assertThat(answer.status()).as(answer.body()).isEqualTo(200);
        return Jsoup.parse(answer.body());
    }
}
