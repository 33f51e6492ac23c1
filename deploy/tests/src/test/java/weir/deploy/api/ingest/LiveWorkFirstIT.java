package weir.deploy.api.ingest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.specific.SpecificDatumWriter;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.slurm.accounting.worker.RecordedDatabase;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.LookupKeys;
import weir.schemas.avro.Event;
import weir.schemas.avro.ExportEnd;
import weir.schemas.avro.Exported;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Run;
import weir.streams.fold.SampleEvents;

/** The processor is a second instance that starts late, so that the loads meet a ledger that is behind for certain. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LiveWorkFirstIT {
    private static final int ROWS = 2100;
    private static final int MOST_AHEAD = 2000;
    private static final long LIVE = 900_000;
    private static final MadeUpJobs JOBS = new MadeUpJobs();

    private static RecordedDatabase database;
    private static SmtpServer smtp;
    private static TestWeir weir;
    private static TestWeir processor;

    @BeforeAll
    static void start(@TempDir Path directory) {
        database = new RecordedDatabase(directory);
        database.sql(JOBS.rows(ROWS));
        smtp = SmtpServer.start();
        weir = configured().set("roles", "workers,api").start();
        processor = configured().brokerOf(weir).set("roles", "processor");
    }

    private static TestWeir configured() {
        return TestWeir.create()
                .set(smtp.settings())
                .set(database.settings())
                .set("accounting.poll", false)
                .set("accounting.rate", "10/s")
                .set("accounting.batch-size", 1)
                .set("kafka.partitions", 2)
                .set("stats.window", "200ms");
    }

    @AfterAll
    static void stop() {
        processor.close();
        weir.close();
        smtp.close();
        database.close();
    }

    @Test
    @Order(1)
    void liveJobFindsLittleAheadOfItWhateverIsBeingLoaded() throws Exception {
        ExecutorService callers = Executors.newCachedThreadPool();
        try {
            var loads = new ArrayList<Future<TestWeir.Answer>>();
            for (Callable<TestWeir.Answer> load : List.<Callable<TestWeir.Answer>>of(
                    () -> weir.adminPost("/api/v1/ingest", sacctFile()),
                    () -> weir.adminPost("/api/v1/ingest", export()),
                    () -> weir.adminPost("/api/v1/backfill?since=now-2days", new byte[0]))) {
                loads.add(callers.submit(load));
                await().atMost(PATIENCE).until(() -> weir.metric("weir_loads_waiting") == loads.size());
            }
            Future<TestWeir.Result> waiter = callers.submit(() -> weir.cli("wait", "--grace", "10m", "" + LIVE));
            weir.log().append(JOBS.ended(LIVE));
            weir.log().append(weir.topics().mailRequests(), "lab/" + LIVE, JOBS.mail(LIVE));
            weir.log().flush();
            assertThat(weir.read(weir.topics().events())).hasSize(MOST_AHEAD + 1);

            processor.start();

            assertThat(smtp.awaitMails(1).get(0).text()).contains("50.00%");
            waiter.get().ok();
            // The totals follow the runs, and a request waits only a few seconds for them.
            await().atMost(PATIENCE)
                    .until(() ->
                            weir.cli("usage", "--csv", "--by", "cluster").ok().contains("lab,"));
            while (!loads.stream().allMatch(Future::isDone)) {
                assertThat(weir.cli("jobs", "-anX", "-j", "" + LIVE).ok()).contains("COMPLETED");
                assertThat(weir.cli("usage", "--csv", "--by", "cluster").ok()).contains("lab,");
            }
            for (var load : loads) {
                assertThat(load.get().status()).isEqualTo(200);
            }
            assertThat(weir.latest(weir.topics().jobs())).hasSize(3 * ROWS + 1);
        } finally {
            callers.shutdownNow();
        }
    }

    @Test
    @Order(2)
    void senselessRunIsRejectedOnceAndMailAboutLoadedHistoryHasItsFigures() {
        Run senseless = Run.newBuilder()
                .setRunKey("lab/1/1")
                .setCluster("lab")
                .setJobId(1)
                .setDisplayId("1")
                .setState("EXPLODED")
                .build();
        weir.log().append(weir.topics().jobs(), "lab/1/1", senseless);
        // Of the export, so accounting has never heard of it.
        long job = 100_001;
        weir.log().append(weir.topics().mailRequests(), "lab/" + job, JOBS.mail(job));
        weir.log().flush();

        assertThat(smtp.awaitMails(1, mail -> mail.jobId().equals("" + job))
                        .get(0)
                        .text())
                .contains("50.00%");
        await().atMost(PATIENCE)
                .untilAsserted(() -> assertThat(weir.read(weir.topics().rejected()))
                        .as("by two indexes and the dispatcher")
                        .hasSize(3));
        assertThat(weir.cli("rejected").ok()).containsOnlyOnce("unknown state \"EXPLODED\"");
    }

    @Test
    @Order(3)
    void liveLookupPassesThoseOfTheBacklog() {
        var topics = weir.topics();
        Map<Integer, Long> before = weir.log().endOffsets(topics.events());
        for (long job = 1; job <= 201; job++) {
            String key = job <= 200 ? LookupKeys.ofBacklog("lab/" + job) : "lab/" + job;
            weir.log().append(topics.accountingRequests(), key, new Lookup("lab", job, false, 0L));
        }
        weir.log().flush();

        var answers = new ArrayList<Event>();
        try (var reader = weir.log().reader(topics.events(), before)) {
            await().atMost(PATIENCE).until(() -> {
                reader.poll(1000, Duration.ofMillis(100)).forEach(entry -> answers.add(entry.value()));
                return answers.stream().map(Event::getJobId).toList().containsAll(List.of(1L, 201L));
            });
        }
        answers.removeIf(event -> event.getJobId() == 0);
        long live = answers.stream()
                .filter(event -> event.getJobId() == 201)
                .findAny()
                .orElseThrow()
                .getStamp();
        assertThat(answers).filteredOn(event -> event.getStamp() < live).hasSizeLessThan(100);
        assertThat(answers).allMatch(event -> event.getImported() == (event.getJobId() != 201));
    }

    private static byte[] sacctFile() {
        return IntStream.rangeClosed(1, ROWS)
                .mapToObj(job -> "file|" + job + "|ada|COMPLETED|1700000000|1700000001|1700000601|2\n")
                .collect(Collectors.joining("", "Cluster|JobID|User|State|Submit|Start|End|NCPUS\n", ""))
                .getBytes(UTF_8);
    }

    private static byte[] export() throws IOException {
        var bytes = new ByteArrayOutputStream();
        try (var file = new DataFileWriter<>(new SpecificDatumWriter<>(Exported.class))
                .create(Exported.getClassSchema(), bytes)) {
            long heard = Instant.now().minus(Duration.ofHours(2)).toEpochMilli();
            for (long job = 100_001; job <= 100_000 + ROWS; job++) {
                file.append(new Exported(heard, "lab/" + job, SampleEvents.imported(JOBS.ended(job))));
            }
            file.append(new Exported(heard, "", new ExportEnd((long) ROWS)));
        }
        return bytes.toByteArray();
    }
}
