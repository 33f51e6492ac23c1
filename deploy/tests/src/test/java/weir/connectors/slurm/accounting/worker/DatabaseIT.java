package weir.connectors.slurm.accounting.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.ImmutableSetMultimap;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.Socket;
import java.net.URI;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.ClusterRecords;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.connectors.slurm.accounting.SacctFile;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.ShiftedClock;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Lookup;
import weir.schemas.testing.Captures;
import weir.streams.views.accounts.AccountTree;

/**
 * Lookups, the poll and the backfill on a database of 100,000 old jobs and three recent ones, as in Slurm's own
 * performance test. The newest 10,000 are backfilled, or as many as WEIR_OLD_JOBS says.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class DatabaseIT {
    private static final int BACKFILLED = Integer.parseInt(System.getenv().getOrDefault("WEIR_OLD_JOBS", "10000"));
    private static final long NOW = Instant.now().getEpochSecond();
    private static final long BASE = NOW - 20_000;
    private static final long OLD = BASE - Duration.ofDays(10).toSeconds();
    private static final String INSERT =
            "INSERT INTO lab_job_table (id_job, state, time_submit, time_eligible, time_start,"
                    + " time_end, nodelist, nodes_alloc, flags, job_name, id_user, id_assoc, `partition`, tres_alloc) ";

    @TempDir
    static Path dir;

    private static SlurmDatabase database;
    private static TestWeir weir;

    @BeforeAll
    static void start() {
        database = new SlurmDatabase(dir);
        database.source("old", "slurm-22.05/db/schema.sql");
        database.source("old", "slurm-22.05/db/data.sql");
        // Ten thousand end in each second, so that pages begin and end within one.
        database.sql(
                "old",
                "TRUNCATE lab_job_table; TRUNCATE lab_step_table; TRUNCATE lab_suspend_table;" + INSERT
                        + "SELECT seq, 3, %1$d - 99, %1$d - 99, %1$d - 60, %1$d + (seq - 1) DIV 10000, 'n1', 1, 16, 'old', 1001, 4, 'cpu', '1=1,4=1' FROM seq_1_to_100000"
                                .formatted(OLD));
        insert(100_001, 3, BASE, BASE, BASE + 10_000);
        insert(100_002, 1, BASE, BASE, 0);
        insert(100_003, 2, BASE + 2500, BASE + 2600, 0);
        suspend(100_001, BASE + 1200, BASE + 1500);
        suspend(100_003, BASE + 3000, 0);
        weir = TestWeir.create()
                .env("TZ", "UTC")
                .set(database.settings("old"))
                .set("accounting.poll", false)
                .roles(ServiceRole.API, ServiceRole.PROCESSOR, ServiceRole.WORKERS)
                .start();
    }

    @AfterAll
    static void stop() {
        try (var first = database;
                var second = weir) {
            weir.stop();
        }
    }

    @Test
    @Order(1)
    void aBackfillThatIsBrokenOffGoesOnWhereItStopped() throws IOException {
        String since = time(OLD + 10 - BACKFILLED / 10_000);
        var url = URI.create(weir.url());
        try (var socket = new Socket(url.getHost(), url.getPort())) {
            socket.getOutputStream()
                    .write(("POST /api/v1/backfill?tz=UTC&since=" + since + " HTTP/1.1\r\nHost: " + url.getAuthority()
                                    + "\r\nAuthorization: Bearer " + weir.adminToken()
                                    + "\r\nContent-Length: 0\r\n\r\n")
                            .getBytes(UTF_8));
            assertThat(new String(socket.getInputStream().readNBytes(12), UTF_8))
                    .isEqualTo("HTTP/1.1 200");
            socket.setSoLinger(true, 0);
        }

        var second = await().atMost(TestWeir.PATIENCE)
                .until(
                        () -> weir.cli("backfill", "--since", since),
                        result -> !result.stderr().contains("running already"));

        assertThat(second.stderr()).contains("Going on from").contains("100%");
        assertThat(Long.parseLong(second.ok().split(" ", -1)[1].replace(",", "")))
                .isBetween(1L, (long) BACKFILLED);
        assertThat(jobs("-S", time(OLD - 100)).stdout().lines()).hasSize(BACKFILLED + 3);
        assertThat(weir.read(weir.topics().accountingRequests())).isEmpty();
    }

    @Test
    @Order(2)
    void queriesByStateExamineOnlyWhatTheyReturn() {
        String start = "--starttime=" + time(BASE + 1000);
        String end = "--endtime=" + time(BASE + 2000);

        assertFinds("100001\n", "-s", "SUSPENDED", start, end);
        assertFinds("100003\n", "-s", "SUSPENDED", "-N", "n1");
        assertFinds("100001\n100002\n", "-s", "SUSPENDED,RUNNING", start, end);
        assertFinds("100001\n", "-s", "BF,CA,CD,DL,F,NF,OOM,PR,S,TO", start, end);
        assertFinds("100001\n100002\n", "-s", "RUNNING", start, end);
        assertFinds("100001\n100002\n", start, end);
    }

    @Test
    @Order(3)
    void aPollOrALookupReadsAHandfulOfRows() throws Exception {
        try (var source = database.open("old", Clock.systemUTC())) {
            var mark = source.poll("lab", Map.of(), row -> {}).mark();
            var rows = new ArrayList<JobWithSteps>();

            long before = database.handlerReads();
            source.poll("lab", mark, rows::add);
            long idlePoll = database.handlerReads() - before;
            var batch = source.lookUp("lab", lookups("lab", 501, 550));
            long lookup = database.handlerReads() - before - idlePoll;
            source.history("lab", OLD, Map.of("place", OLD + 5 + "/" + (OLD - 99) + "/57000"), row -> {});
            long page = database.handlerReads() - before - idlePoll - lookup;

            System.out.printf(
                    "Handler reads: idle poll %d, 50 lookups %d, 2,000 backfilled %d%n", idlePoll, lookup, page);
            assertThat(rows).isEmpty();
            assertThat(idlePoll).isLessThan(100);
            assertThat(batch).hasSize(50);
            assertThat(lookup).isLessThan(1000);
            assertThat(page).isLessThan(20_000);
        }
    }

    @Test
    @Order(3)
    void aNewQosIsReadAgainAtOnceAndIsNoOutage() throws Exception {
        var ahead = new AtomicLong();
        InstantSource time = () -> Instant.now().plusSeconds(ahead.get());
        Clock clock = time.withZone(ZoneOffset.UTC);
        var monitoring = new Monitoring(clock);
        var gate = new AccountingGate("sql", Rate.perSecond(100), clock, monitoring);
        var answers = new TreeMap<Instant, String>();
        try (var source = database.open("old", clock)) {
            source.clusters();
            database.sql(
                    "old",
                    "INSERT INTO qos_table (id, name) VALUES (77, 'fresh'); UPDATE lab_job_table SET id_qos = 77 WHERE id_job = 600");
            ahead.set(60);
            gate.ask(AccountingGate.Purpose.POLL, asked -> {
                source.lookUp(
                        "lab",
                        lookups("lab", 600, 600),
                        job -> answers.put(asked, job.row().getQos()));
                return true;
            });
        }
        assertThat(answers.lastEntry().getValue()).isEqualTo("fresh");
        assertThat(gate.upstream().failures()).isZero();
    }

    @Test
    @Order(4)
    void thePollFindsWhatHappenedWhileWeirWasDownAndClosesAStaleRun() {
        String stale =
                "JobID|Cluster|State|Submit|Start|End\n5|lab|RUNNING|%d|%d|Unknown\n".formatted(OLD - 99, OLD - 60);
        weir.cli(Map.of(), new ByteArrayInputStream(stale.getBytes(UTF_8)), "ingest", "-")
                .ok();
        weir.stop();
        weir.set("accounting.poll", true).set("accounting.poll-interval", "1s").start();
        awaitStates("5", "5|COMPLETED\n");

        insert(200_001, 0, NOW, 0, 0);
        awaitStates("200001", "200001|PENDING\n");
        database.sql("old", "UPDATE lab_job_table SET state = 2, time_start = time_submit WHERE id_job = 200001");
        suspend(200_001, NOW + 1, 0);
        awaitStates("200001", "200001|SUSPENDED\n");
        weir.stop();
        // Its end lies far behind the poll's mark, as when slurmdbd works off a backlog.
        insert(200_002, 5, BASE, BASE, BASE + 10);
        weir.start();
        awaitStates("200002", "200002|FAILED\n");
        database.sql("old", "UPDATE lab_job_table SET state = 6, time_end = time_start + 9 WHERE id_job = 100002");
        awaitStates("100002", "100002|TIMEOUT\n");
    }

    @Test
    @Order(5)
    void aLookupForAnUnknownClusterIsSetAsideAndHoldsUpNothing() {
        weir.log().append(weir.topics().accountingRequests(), "a", new Lookup("else`where", 1L, false, 0L));
        weir.log().append(weir.topics().accountingRequests(), "b", new Lookup("lab", 6L, false, 0L));

        awaitStates("6", "6|COMPLETED\n");
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.read(weir.topics().rejected()))
                        .anyMatch(entry -> entry.value()
                                .getReason()
                                .equals("the database has no cluster \"else`where\", only lab")));
        assertThat(weir.cli("backfill", "--since", "today", "-M", "elsewhere").exitCode())
                .isEqualTo(2);
    }

    @Test
    @Order(6)
    void aRowIsSettledOnceItsStartAndItsStepsHaveArrivedOrNeverWill() throws Exception {
        insert(300_001, 4, BASE, BASE, BASE + 50);
        String itself = " WHERE job_db_inx = (SELECT job_db_inx FROM lab_job_table WHERE id_job = 300001)";
        database.sql(
                "old",
                "INSERT INTO lab_step_table (job_db_inx, id_step, state, time_start) SELECT job_db_inx, -5, 1, time_start FROM lab_job_table WHERE id_job = 300001");
        assertThat(settledAt(BASE + 60)).isFalse();
        assertThat(settledAt(BASE + 50 + 120)).isTrue();

        database.sql("old", "UPDATE lab_step_table SET state = 4, time_end = time_start + 50" + itself);
        assertThat(settledAt(BASE + 51)).isTrue();

        database.sql("old", "UPDATE lab_job_table SET flags = 0 WHERE id_job = 300001");
        assertThat(settledAt(BASE + 51)).isFalse();
    }

    @Test
    @Order(7)
    void theTablesOfSlurm2511SayWhatItsSacctDid() throws Exception {
        database.source("new", "slurm-25.11/schema.sql");
        for (String table : List.of("job_table.tsv.gz", "step_table.tsv.gz", "suspend_table.tsv", "assoc_table.tsv")) {
            database.load("new", "demo_" + table.substring(0, table.indexOf('.')), "slurm-25.11/mixed/" + table);
        }
        database.load("new", "tres_table", "slurm-25.11/mixed/tres_table.tsv");
        var saved = SacctFile.events(Captures.open("slurm-25.11/mixed/sacct.psv"), "demo", ZoneOffset.UTC);

        try (var source = database.open("new", Clock.fixed(Instant.parse("2027-01-01T00:00:00Z"), ZoneOffset.UTC))) {
            assertThat(source.lookUp("demo", lookups("demo", 1, 50)))
                    .map(job -> shared(job.row()))
                    .containsExactlyInAnyOrderElementsOf(saved.stream()
                            .map(event -> shared((AccountingRow) event.getBody()))
                            .toList());

            database.sql("new", "UPDATE demo_step_table SET tres_usage_in_tot = '1=5,1003=4096,1004=396'");
            assertThat(source.lookUp("demo", lookups("demo", 1, 1)).get(0).row().getSteps())
                    .isNotEmpty()
                    .allMatch(step -> step.getGpuMemoryBytes() == 4096 && step.getGpuPercentTotal() == 396);

            database.sql("new", "TRUNCATE demo_job_table");
            database.load("new", "demo_job_table", "slurm-25.11/flood-large/job_table.tsv.gz");
            assertThat(history(source))
                    .map(job -> Long.toUnsignedString(job.row().getDbIndex()))
                    .allMatch(index -> Long.parseUnsignedLong(index) < 0)
                    .containsExactlyInAnyOrderElementsOf(database.sql("new", "SELECT job_db_inx FROM demo_job_table")
                            .lines()
                            .toList());
        }
    }

    @Test
    @Order(8)
    void nodeEventsAreCopiedOnceAndCoordinatorsOutlastAnOutageByADay() throws Exception {
        var clock = new ShiftedClock();
        long weekAgo = clock.instant().getEpochSecond() - 7 * 86_400;
        database.sql("old", """
                CREATE TABLE acct_coord_table (user text, acct text, deleted int);
                INSERT INTO acct_coord_table VALUES ('carol', 'physics', 0), ('dave', 'physics', 1);
                ALTER TABLE lab_assoc_table ADD flags int DEFAULT 0;
                UPDATE lab_assoc_table SET flags = 1 << 16 WHERE acct = 'chemistry' AND user = '';
                TRUNCATE lab_event_table;
                INSERT INTO lab_event_table (node_name, time_start, time_end, state, reason)
                VALUES ('c1', %1$d, 0, 1, 'late end'), ('c2', %1$d, 0, 1, 'purged'), ('c3', %1$d + 86400, 0, 1, 'lasts')
                """.formatted(weekAgo));
        try (var source = database.open("old", clock);
                var absent = database.open("absent", clock)) {
            recordsPoller(source, clock).poll();
            database.sql("old", """
                    UPDATE lab_event_table SET time_end = time_start + 60 WHERE node_name = 'c1';
                    DELETE FROM lab_event_table WHERE node_name = 'c2'""");
            recordsPoller(source, clock).poll();

            assertThat(weir.read(weir.topics().nodeEvents()))
                    .filteredOn(entry -> entry.key().startsWith("lab/c"))
                    .map(entry -> entry.key().substring(4, 7)
                            + (entry.value() == null ? "gone" : entry.value().getEndTime()))
                    .containsExactlyInAnyOrder("c1/null", "c2/null", "c3/null", "c2/gone", "c1/" + (weekAgo + 60));
            RecordsPoller cutOff = recordsPoller(absent, clock);
            assertThat(cutOff.poll()).as("it soon tries again").isLessThan(Duration.ofMinutes(1));
            assertThat(AccountTree.FACT.read(weir.log()).get("lab").coordinators())
                    .isEqualTo(ImmutableSetMultimap.of("carol", "physics", "bob", "chemistry"));

            clock.shift(Duration.ofHours(25));
            cutOff.poll();
            AccountTree tree = AccountTree.FACT.read(weir.log()).get("lab");
            assertThat(tree.coordinators().keySet()).isEmpty();
            assertThat(tree.lineage("physics")).containsExactly("physics", "root");
        }
    }

    /** As after a restart, with only what the log has. */
    private static RecordsPoller recordsPoller(ClusterRecords source, Clock clock) {
        var monitoring = new Monitoring(clock);
        AccountingSettings settings = weir.config().accounting();
        var gate = new AccountingGate("sql", settings.rate(), clock, monitoring);
        var poller = new RecordsPoller(source, gate, settings, Duration.ofDays(30), weir.log(), clock, monitoring);
        poller.takeOver();
        return poller;
    }

    @Test
    @Order(9)
    void aConnectionThatTheServerDroppedIsNoOutageButAMissingDatabaseIs() throws Exception {
        weir.stop();
        try (var source = database.open("old", Clock.systemUTC());
                var absent = database.open("absent", Clock.systemUTC())) {
            source.lookUp("lab", lookups("lab", 1, 1));
            String ids = database.sql("mysql", "SELECT id FROM information_schema.processlist WHERE db = 'old'");
            ids.lines().forEach(id -> database.sql("mysql", "KILL " + id));

            assertThat(source.lookUp("lab", lookups("lab", 1, 1))).hasSize(1);
            assertThatThrownBy(() -> absent.lookUp("lab", lookups("lab", 1, 1)))
                    .isInstanceOfSatisfying(
                            AccountingException.class,
                            e -> assertThat(e.isRefusal()).isFalse())
                    .hasMessageContaining("Unknown database");
        }
    }

    private static String shared(AccountingRow row) {
        var job = Stream.of(
                        "db_index sluid restart_count user_name uid account partition state cancelled_by exit_status derived_exit_status submit_time eligible_time start_time end_time time_limit nodes node_list req_mem req_tres alloc_tres reason work_dir job_name array_job_id array_task_id array_tasks het_job_id het_job_offset"
                                .split(" ", -1))
                .map(row::get);
        var steps = row.getSteps().stream()
                .flatMap(step -> Stream.of(
                                "step_id", "state", "start_time", "end_time", "tasks", "alloc_tres", "max_rss_bytes")
                        .map(step::get));
        return Stream.concat(job, steps).toList().toString();
    }

    private static List<JobWithSteps> history(LiveAccounting source) throws Exception {
        var rows = new ArrayList<JobWithSteps>();
        var progress = source.history("demo", 0, Map.of(), rows::add);
        while (!progress.done()) {
            progress = source.history("demo", 0, progress.mark(), rows::add);
        }
        return rows;
    }

    private static boolean settledAt(long time) throws Exception {
        try (var source = database.open("old", Clock.fixed(Instant.ofEpochSecond(time), ZoneOffset.UTC))) {
            return source.lookUp("lab", lookups("lab", 300_001, 300_001))
                    .get(0)
                    .row()
                    .getSettled();
        }
    }

    private static List<Lookup> lookups(String cluster, long first, long last) {
        return LongStream.rangeClosed(first, last)
                .mapToObj(id -> new Lookup(cluster, id, true, 0L))
                .toList();
    }

    private static void assertFinds(String ids, String... filters) {
        var result =
                jobs(Stream.concat(Stream.of(filters), Stream.of("--explain")).toArray(String[]::new));
        System.out.print(String.join(" ", filters) + ": " + result.stderr());
        assertThat(result.ok()).isEqualTo(ids);
        assertThat(Long.parseLong(result.stderr().replaceAll("(?s).*examined (\\d+).*", "$1")))
                .isLessThan(100);
    }

    private static void awaitStates(String ids, String expected) {
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.cli("jobs", "-anPX", "-j", ids, "-o", "JobID,State")
                                .stdout())
                        .isEqualTo(expected));
    }

    private static TestWeir.Result jobs(String... filters) {
        return weir.cli(Stream.concat(Stream.of("jobs", "-anPX", "-o", "JobID"), Stream.of(filters))
                .toArray(String[]::new));
    }

    private static void insert(long id, int state, long submit, long start, long end) {
        database.sql(
                "old",
                INSERT
                        + "VALUES (%d, %d, %d, %d, %d, %d, 'n1', 1, 16, 'new', 1001, 4, 'cpu', '1=1,4=1')"
                                .formatted(id, state, submit, submit, start, end));
    }

    private static void suspend(long id, long start, long end) {
        database.sql(
                "old",
                "INSERT INTO lab_suspend_table SELECT job_db_inx, 4, %d, %d FROM lab_job_table WHERE id_job = %d"
                        .formatted(start, end, id));
    }

    private static String time(long epochSecond) {
        return Instant.ofEpochSecond(epochSecond).toString().replace("Z", "");
    }
}
