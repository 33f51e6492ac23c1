package weir.connectors.prometheus;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.LongStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.sql.Database;
import weir.connectors.runtime.status.Findings;
import weir.connectors.slurm.writeback.CommentPolicy;
import weir.connectors.slurm.writeback.JobstatsTables;
import weir.connectors.slurm.writeback.SacctmgrComments;
import weir.connectors.slurm.writeback.SqlComments;
import weir.connectors.slurm.writeback.WriteBackDoctor;
import weir.connectors.slurm.writeback.WriteBackOutcome;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;
import weir.schemas.avro.WriteBack;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.Summaries;

/** Summaries reach a real Slurm's accounting. The tests share one workload, and each leaves its mark on the rows. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class WriteBackIT {
    private static final String SITES_OWN = "{\"cluster\":\"alpha\",\"restartCnt\":0}";

    private record Row(long jobId, String id, long submit, long start, long end, String comment) {
        /** No two runs have the same. */
        long memory() {
            return (jobId << 24) + start % (1 << 24);
        }

        Run run(String summary) {
            return EndedRuns.of(Lab.CLUSTER, jobId, start, end)
                    .setSubmitTime(submit)
                    .setStatsSummary(summary)
                    .build();
        }
    }

    private static Lab lab;
    private static TestPrometheus prometheus;
    private static TestWeir weir;
    private static long annotated;

    @BeforeAll
    static void runWorkload() {
        prometheus = TestPrometheus.create();
        weir = TestWeir.create();
        lab = Lab.create().hooks(weir.spoolDir()).start();
        lab.sql("""
                create database jobstats;
                create user writer@'127.0.0.1' identified by 'pen';
                grant select, update (admin_comment) on lab_job_table to writer@'127.0.0.1';
                grant all on jobstats.* to writer@'127.0.0.1';
                """);
        long requeued = lab.sbatch("alice", "--requeue", "--mem=50", "--wrap", "sleep 600");
        annotated = lab.sbatch("bob", "--hold", "--mem=50", "--wrap", "sleep 3");
        lab.run("scontrol", "update", "JobId=" + annotated, "AdminComment=" + SITES_OWN);
        lab.run("scontrol", "release", "" + annotated);
        lab.sbatch("alice", "--array=1-3", "--mem=50", "--wrap", "sleep 3");
        lab.sbatch("bob", "--mem=50", "--wrap", "sleep 3", ":", "--mem=50");
        holdIn(requeued, "RUNNING");
        lab.run("scontrol", "requeue", "" + requeued);
        // slurmd refuses a launch in the second in which it revoked the last one's credential.
        holdIn(requeued, "PENDING");
        lab.run("scontrol", "update", "JobId=" + requeued, "StartTime=now");
        holdIn(requeued, "RUNNING");
        lab.run("scancel", "" + requeued);

        weir.set("prometheus.url", prometheus.url())
                .set("prometheus.sampling-period", "1s")
                .set("prometheus.step", "1s")
                .set("stats.window", "300ms")
                .set(lab.sqlSettings())
                .set("writeback.admin-comment", true)
                .set("writeback.user", "writer")
                .set("writeback.password", "pen")
                .set("writeback.tables.url", tablesUrl())
                .set("writeback.tables.user", "writer")
                .set("writeback.tables.password", "pen");
        until(() -> rows().size() == 8);
        // The series are made from accounting's times, so the hooks' calls wait in the spool until now.
        var series = new JobSeries(Lab.CLUSTER, 1);
        for (Row row : rows()) {
            String labels = "instance=\"c1:9306\",jobid=\"" + row.jobId() + "\"";
            series.add("cgroup_memory_total_bytes", labels, row.start(), row.end(), age -> row.memory());
        }
        prometheus.load(series.openMetrics()).start();
        weir.start();
    }

    @AfterAll
    static void stop() {
        weir.close();
        prometheus.close();
        lab.close();
    }

    @Test
    @Order(1)
    void eachTaskComponentAndAttemptGetsItsOwnSummaryAndTheSitesCommentIsKept() throws Exception {
        until(() -> receipts("admin-comment").size() == 8 && receipts("tables").size() == 8);

        assertThat(rows())
                .extracting(Row::id)
                .filteredOn(id -> id.matches(".*[_+].*"))
                .hasSize(5);
        for (Row row : rows()) {
            if (row.jobId() == annotated) {
                assertThat(row.comment()).isEqualTo(SITES_OWN);
            } else {
                var summary = JobSummary.decode(row.comment()).orElseThrow();
                assertThat(summary.total(Measure.TOTAL_MEMORY)).as(row.id()).isEqualTo(row.memory());
                assertThat(summary.seconds()).isEqualTo(row.end() - row.start());
            }
        }
        assertThat(receipts("admin-comment"))
                .filteredOn(receipt -> !receipt.getOutcome().equals("sent"))
                .extracting(Delivery::getJobId)
                .containsExactly(annotated);
        assertThat(weir.cli("report", "" + annotated, "--js1").ok()).startsWith("JS1:H4s");
        assertThat(lab.sql("select count(*) from jobstats.job_summary")).isEqualTo("7\n");
        assertThat(weir.cli("stats", "compare").ok()).contains(" 0 different");

        var findings = new Findings();
        new WriteBackDoctor(findings).examine(weir.config().writeBack());
        assertThat(findings.all())
                .extracting(Findings.Finding::detail)
                .contains("may write AdminComment of lab", "the tables exist");
    }

    @Test
    @Order(2)
    void burstOf300WaitsOutALockedAccountAndCostsAFewStatementsWhileOneRowIsLate() {
        lab.sql(insertRows(1001, 1300) + "alter user writer@'127.0.0.1' account lock; kill user writer;");
        LongStream.rangeClosed(1000, 1300).forEach(WriteBackIT::askToWrite);
        until(() -> weir.cli("status").stdout().contains("locked"));

        lab.sql("set global log_output = 'table', general_log = on; alter user writer@'127.0.0.1' account unlock");
        until(() -> shortComments() == 300);
        assertThat(Long.parseLong(
                        lab.sql("select count(*) from mysql.general_log where argument like 'update `lab_job%'")
                                .strip()))
                .isBetween(2L, 10L);

        lab.sql("set global general_log = off;" + insertRows(1000, 1000));
        until(() -> shortComments() == 301);
    }

    @Test
    @Order(3)
    void shadowWritesNothingAndSaysWhatItWouldHave() {
        until(() ->
                receipts("admin-comment").size() == 309 && receipts("tables").size() == 309);
        weir.stop();
        weir.set("shadow", true).roles(ServiceRole.WORKERS).start();
        lab.sql(insertRows(2000, 2000));

        askToWrite(2000);

        until(() -> receipts("admin-comment").stream().anyMatch(receipt -> receipt.getJobId() == 2000));
        assertThat(receipts("admin-comment"))
                .filteredOn(receipt -> receipt.getJobId() == 2000)
                .extracting(receipt -> receipt.getOutcome() + ": " + receipt.getDetail())
                .containsExactly("shadow: would set AdminComment to JS1:Short");
        assertThat(shortComments()).isEqualTo(301);
        assertThat(lab.sql("select count(*) from jobstats.job_summary where jobid = 2000"))
                .isEqualTo("0\n");
    }

    @Test
    @Order(4)
    void siteMayAllowItsCommentToBeReplacedButNoneNeverReplacesASummary() throws IOException {
        var runs = rows().stream().map(row -> row.run(JobSummary.NONE)).toList();
        try (var comments = new SqlComments(new Database(lab.jdbcUrl(), "writer", "pen"), new CommentPolicy(true))) {
            comments.store(Lab.CLUSTER, runs);

            assertThat(comments.store("a`; drop table x", runs).values())
                    .extracting(WriteBackOutcome::kind)
                    .containsOnly(WriteBackOutcome.Kind.FAILED);
            assertThat(comments.store("elsewhere", runs).values())
                    .as("a cluster without a grant is no outage")
                    .extracting(WriteBackOutcome::kind)
                    .containsOnly(WriteBackOutcome.Kind.LATER);
        }
        assertThat(rows())
                .filteredOn(row -> row.comment().equals(JobSummary.NONE))
                .extracting(Row::jobId)
                .containsExactly(annotated);
    }

    @Test
    @Order(5)
    void sacctmgrSkipsAnEarlierAttemptAndIsRefusedWhereItWouldChangeTheCase() throws Exception {
        Path real = lab.program("sacctmgr");
        assertThatThrownBy(() -> sacctmgr(claiming(real, "22.05.8")).store(Lab.CLUSTER, List.of()))
                .hasMessageContaining("lower case");

        // The lab's release may well be that old, so the comments are compared without regard to case.
        List<Row> before = rows();
        Row firstAttempt = before.stream()
                .min(Comparator.comparing(Row::jobId).thenComparing(Row::submit))
                .orElseThrow();
        var runs = before.stream()
                .map(row -> row.run("JS1:H4s+/" + row.memory() + "=="))
                .toList();
        var outcomes = sacctmgr(claiming(real, "23.02.0")).store(Lab.CLUSTER, Lists.reverse(runs));

        assertThat(outcomes.get(firstAttempt.run("").getRunKey()).kind()).isEqualTo(WriteBackOutcome.Kind.SKIPPED);
        assertThat(rows())
                .contains(firstAttempt)
                .filteredOn(row -> !row.equals(firstAttempt))
                .hasSize(7)
                .allSatisfy(row -> assertThat(row.comment()).isEqualToIgnoringCase("JS1:H4s+/" + row.memory() + "=="));
    }

    @Test
    @Order(6)
    void tablesKeepTheLatestRunAndOneThatDoesNotFitFailsAlone() throws IOException {
        String gpus = Golden.named("gpu-multi-node").adminComment();
        Run first = EndedRuns.of("alpha", 1, 1000, 2000)
                .setStatsSummary(Golden.named("gpu-one").adminComment())
                .build();
        Run second = EndedRuns.of("alpha", 1, 3000, 4000).setStatsSummary(gpus).build();
        Run unfit = EndedRuns.of("alpha", 2, 1000, 2000)
                .setStatsSummary(Summaries.pack("{'total_time':1,'nodes':{'c1':{'cpus':99999999999}}}"))
                .build();
        try (var tables = new JobstatsTables(new Database(tablesUrl(), "writer", "pen"))) {
            tables.store("alpha", List.of(first));
            assertThat(tables.store("alpha", List.of(second, unfit))
                            .get(unfit.getRunKey())
                            .kind())
                    .isEqualTo(WriteBackOutcome.Kind.FAILED);
            tables.store("alpha", List.of(first));
            tables.store(
                    "alpha",
                    List.of(Run.newBuilder(second)
                            .setStatsSummary(JobSummary.NONE)
                            .build()));
        }
        assertThat(lab.sql("""
                        select jobid, s.total_time, gpus, node_name, cpus, n.total_time, gpu_index, gpu_utilization
                        from jobstats.job_summary s left join jobstats.job_nodes n on job_summary_id = s.id
                        left join jobstats.job_gpu_metrics on job_node_id = n.id
                        where cluster = 'alpha' order by node_name, gpu_index""").replace('\t', ' ')).isEqualTo("""
                1 1808 4 g002 8 7019.8 0 87.70
                1 1808 4 g002 8 7019.8 3 62.00
                1 1808 4 g003 8 7011.5 0 70.30
                1 1808 4 g003 8 7011.5 3 0.00
                """);
    }

    private static void holdIn(long job, String state) {
        lab.awaitState(job, state);
        long since = Instant.now().getEpochSecond();
        until(() -> Instant.now().getEpochSecond() >= since + 2);
    }

    /** The ended runs of the workload, as sacct shows them. */
    private static List<Row> rows() {
        return lab.run(("env SLURM_TIME_FORMAT=%s sacct -a -D -X -n -P -u alice,bob -S now-1days"
                                + " -o JobIDRaw,JobID,Submit,Start,End,AdminComment")
                        .split(" "))
                .lines()
                .map(line -> line.split("\\|", -1))
                .filter(field -> field[4].matches("\\d+"))
                .map(field -> new Row(
                        Long.parseLong(field[0]),
                        field[1],
                        Long.parseLong(field[2]),
                        Long.parseLong(field[3]),
                        Long.parseLong(field[4]),
                        field[5]))
                .toList();
    }

    /** Rows from long ago, which the accounting poll leaves alone. */
    private static String insertRows(long first, long last) {
        return "set sql_mode = ''; insert into lab_job_table (id_job, state, time_submit, time_start, time_end)"
                + " select seq, 3, 1000, 1000, 1010 from seq_" + first + "_to_" + last + ";";
    }

    private static void askToWrite(long job) {
        var run = EndedRuns.of(Lab.CLUSTER, job, 1000, 1010)
                .setStatsSummary(JobSummary.SHORT)
                .build();
        var outgoing =
                new Outgoing("writeback/" + run.getRunKey(), Instant.now().getEpochSecond(), new WriteBack(run));
        weir.log().append(weir.topics().outbox(), outgoing.getId(), outgoing);
    }

    private static long shortComments() {
        return Long.parseLong(lab.sql("select count(*) from lab_job_table where admin_comment = 'JS1:Short'")
                .strip());
    }

    private static List<Delivery> receipts(String destination) {
        return weir.read(weir.topics().deliveries()).stream()
                .map(entry -> entry.value())
                .filter(receipt -> destination.equals(receipt.getRecipient()))
                .toList();
    }

    private static Path claiming(Path program, String release) {
        return Shell.script(
                lab.dir().resolve("sacctmgr-" + release),
                "[ \"$1\" = --version ] && exec echo slurm " + release + "\nexec " + program + " \"$@\"");
    }

    private static SacctmgrComments sacctmgr(Path program) {
        return new SacctmgrComments(
                lab.program("sacct").toString(),
                program.toString(),
                new CommentPolicy(false),
                new Throttle(Rate.perSecond(100), Clock.systemUTC()));
    }

    private static String tablesUrl() {
        return lab.jdbcUrl().replace("slurm_acct_db", "jobstats");
    }

    private static void until(Callable<Boolean> condition) {
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofMillis(250)).until(condition);
    }
}
