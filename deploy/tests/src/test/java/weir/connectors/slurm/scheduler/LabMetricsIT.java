package weir.connectors.slurm.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestInflux;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Events;
import weir.schemas.Runs;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.QueueEntry;

/** A real Slurm with a standing workload, and what InfluxDB and {@code weir usage} make of it. */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class LabMetricsIT {
    private static final String JOBS = "lab_job_table";

    @TempDir
    static Path dir;

    private static Lab lab;
    private static TestInflux influx;
    private static TestWeir weir;
    private static long finished;
    private static long wide;
    private static long held;

    @BeforeAll
    static void start() {
        lab = Lab.create().start();
        runWorkload();
        influx = new TestInflux(dir).start();
        Stream.of("squeue", "sinfo", "scontrol", "sdiag").forEach(lab::program);
        weir = TestWeir.create()
                .set(influx.settings())
                .set("influx.scheduler-step", "1s")
                .set("influx.detail-step", "1s")
                .set("scheduler.source", "cli")
                .set("scheduler.bin-dir", lab.program("squeue").getParent())
                .set("scheduler.interval", "1s")
                // The times in the job table were moved, so squeue would tell of other runs.
                .set("scheduler.max-events", 0)
                .set(lab.sqlSettings())
                .set("usage.tick", "1s")
                .start();
        weir.cli("backfill", "--since", "now-1day").ok();
    }

    private static void runWorkload() {
        finished = lab.sbatch("alice", "-c3", "--mem=300", "-t300", "--wrap", "sleep 1");
        long paused = lab.sbatch("bob", "-c2", "-pgpu", "-wg1", "--gres=gpu:a100:1", "--wrap", "sleep 900");
        long requeued = lab.sbatch("alice", "-c5", "--requeue", "--wrap", "sleep 900");
        wide = lab.sbatch("alice", "-N2", "-n8", "--ntasks-per-node=4", "--mem=1G", "--wrap", "sleep 900");
        long gpu = lab.sbatch("bob", "-pgpu", "-wg2", "-c4", "--mem=2G", "--gres=gpu:3", "--wrap", "sleep 900");
        held = lab.sbatch("alice", "--hold", "--array=1-9", "-c2", "--wrap", "true");
        lab.run("scancel", "" + lab.sbatch("bob", "--hold", "--wrap", "true"));
        Stream.of(paused, requeued, wide, gpu).forEach(job -> lab.awaitAccounted(job, "RUNNING"));
        lab.run("scontrol", "suspend", "" + paused);
        long suspendedAt = Instant.now().getEpochSecond();
        lab.run("scontrol", "requeuehold", "" + requeued);
        long waiting = lab.sbatch("bob", "-pgpu", "-wg2", "--mem=3G", "--gres=gpu:4", "--wrap", "true");
        lab.awaitAccounted(finished, "COMPLETED");
        lab.awaitState(requeued, "PENDING");
        eventually(() -> assertThat(sacct("-j", "" + paused, "-o", "State"))
                .hasSize(1)
                .first()
                .isEqualTo(List.of("SUSPENDED")));
        await().atMost(TestWeir.PATIENCE).until(() -> Instant.now().getEpochSecond() > suspendedAt);
        lab.run("scontrol", "resume", "" + paused);
        lab.run("scancel", "" + paused);
        lab.awaitAccounted(paused, "CANCELLED");
        lab.awaitState(paused, "CANCELLED");
        lab.awaitAccounted(waiting, "PENDING");
        lab.run("scontrol", "update", "nodename=g1,c2", "state=drain", "reason=fan");
        // The test cannot wait for hours, so Slurm's own table is made to say that each run began hours ago.
        lab.sql(
                "UPDATE " + JOBS + " SET time_submit = time_submit - 9000, time_eligible = time_submit,"
                        + " time_start = time_start - 7000 - 211 * id_job WHERE time_start > 0 AND nodelist != 'None assigned'");
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable resource : new AutoCloseable[] {weir, influx, lab}) {
            if (resource != null) {
                resource.close();
            }
        }
    }

    @Test
    @Order(1)
    void schedulerCheckAgreesWithSqueueSinfoAndSdiag() {
        eventually(() -> {
            assertThat(last("slurm_jobsumdata", "partition = 'all' AND type = ''"))
                    .containsEntry("running_jobs", lines("-tR"))
                    .containsEntry("pending_jobs", lines("-tPD"))
                    .containsEntry("total_jobs", 5.0)
                    .containsEntry("max_jobs", 10_000.0)
                    .containsEntry("percent_of_max_jobs", 0.05);
            assertActivity(last("slurm_nodesumdata", "type = ''"), lab.run("sinfo", "-ho", "%F"));
            for (String partition : List.of("cpu", "gpu")) {
                String own = "partition = '" + partition + "'";
                assertThat(last("slurm_jobsumdata", own + " AND type = ''"))
                        .containsEntry("running_jobs", lines("-tR", "-p", partition))
                        .containsEntry("total_jobs", lines("-p", partition));
                assertThat(numbers(last("slurm_jobsumdata", own + " AND type = 'pendingbyreason'")))
                        .isEqualTo(tally(lab.run("squeue", "-h", "-tPD", "-p", partition, "-o", "%r")
                                .replace(' ', '_')));
                assertActivity(
                        last("slurm_nodedata", own + " AND type = ''"), lab.run("sinfo", "-ho", "%F", "-p", partition));
                assertThat(numbers(last("slurm_partition_node_state", own)))
                        .isEqualTo(tally(lab.run("sinfo", "-hNo", "%T", "-p", partition)));
            }
            assertThat(last("slurm_nodedata", "partition = 'gpu' AND type = ''"))
                    .containsEntry("percent_offline", 50.0);
            assertThat(last("slurm_userjobdata", "\"user\" = 'alice' AND type = 'pending'"))
                    .containsEntry("count", lines("-tPD", "-u", "alice"));
            assertThat(numbers(last("slurm_responsiveness", "squeue_response_seconds > 0")))
                    .containsOnlyKeys("squeue_response_seconds", "sinfo_response_seconds");
            String sdiag = lab.run("sdiag");
            assertThat(last("slurm_scheduler_data", "slurm_server_thread_count > 0"))
                    .containsEntry("slurm_jobs_submitted", figure(sdiag, "Jobs submitted"))
                    .containsEntry("slurm_jobs_started", figure(sdiag, "Jobs started"))
                    .containsEntry("slurm_jobs_canceled", figure(sdiag, "Jobs canceled"))
                    .containsEntry("slurm_max_cycle_time", figure(sdiag, "Max cycle"))
                    .containsKeys("slurm_dbd_agent_queue_size", "slurm_total_cycles_backfill");
        });
    }

    @Test
    @Order(2)
    void detailCheckShowsWhoHoldsWhatAndWhoWaits() {
        eventually(() -> {
            assertThat(last("slurm_detail_node_data", "node = 'c2' AND partition = 'cpu'"))
                    .containsAllEntriesOf(Map.of(
                            "job_count", 1.0,
                            "cores_used", 4.0,
                            "mem_allocated", 1024.0,
                            "cores_avail_total", 256.0,
                            "mem_avail_total", 256_000.0,
                            "master_state", "MIXED+DRAIN",
                            "primary_state", "MIXED",
                            "other_states", "DRAIN"));
            assertThat(last("slurm_detail_node_data", "node = 'g2' AND partition = 'all'"))
                    .containsAllEntriesOf(Map.of("cores_used", 4.0, "gpu_used", 3.0, "gpu_avail_total", 4.0))
                    .doesNotContainKey("master_state");
            assertThat(numbers(last("slurm_user_resource_data", "username = 'bob'")))
                    .isEqualTo(Map.of(
                            "cores_used", 4.0,
                            "mem_used_mb", 2048.0,
                            "gpus_used", 3.0,
                            "cores_pending", 1.0,
                            "mem_pending", 3072.0,
                            "gpu_pending", 4.0));
            Map<String, Object> waits = last("slurm_pending_job_data", "account = 'chemistry'");
            long polled = Instant.parse((String) waits.get("time")).getEpochSecond();
            double eligible = Long.parseLong(
                    lab.run("env", "SLURM_TIME_FORMAT=%s", "squeue", "-h", "-tPD", "-ubob", "-O", "EligibleTime")
                            .strip());
            assertThat(waits)
                    .containsEntry("max_pending_time", polled - eligible)
                    .containsEntry("avg_pending_time", polled - eligible);
            assertThat(last("slurm_pending_job_data", "\"user\" = 'bob'")).containsEntry("type", "pending");
            assertThat(last("slurm_pending_job_data", "type = 'started' AND partition = 'gpu'"))
                    .containsKeys("max_pending_time", "avg_pending_time");
        });
    }

    @Test
    @Order(3)
    void jobChecksAgreeWithSacctAndEveryNumberIsAFloat() {
        List<String> row = sacct("-j", "" + finished, "-o", "ElapsedRaw,End").get(0);
        double elapsed = Long.parseLong(row.get(0));

        eventually(() -> {
            Map<String, Object> point = last("slurm_job_efficiency", "jobid = " + finished);
            assertThat(point)
                    .containsEntry("core_time", 3 * elapsed)
                    .containsEntry("account", "physics")
                    .containsKey("cpu_efficiency");
            assertThat((Double) point.get("walltime_efficiency")).isCloseTo(elapsed / 180, within(1e-6));
            assertThat(Instant.parse((String) point.get("time")).getEpochSecond())
                    .hasToString(row.get(1));
            assertThat(numbers(last("slurm_job_accounting_data", "time = '" + point.get("time") + "'")))
                    .isEqualTo(Map.of(
                            "cpu_seconds", 3 * elapsed,
                            "billing_seconds", 3 * elapsed,
                            "mem_seconds", 300 * elapsed,
                            "node_seconds", elapsed));
            assertThat(influx.query("SHOW MEASUREMENTS")).hasSize(12);
        });
        assertThat(influx.query("SHOW FIELD KEYS"))
                .filteredOn(key -> !key.containsValue("float"))
                .extracting(key -> key.get("fieldKey"))
                .containsExactlyInAnyOrder("master_state", "primary_state", "other_states");
    }

    @Test
    @Order(4)
    void olderLayoutThatTigsDashboardsReadIsThere() {
        assertThat(last("slurm_jobsumdata", "partition = 'all' AND type = 'running'"))
                .containsEntry("count", 2.0);
        assertThat(last("slurm_nodesumdata", "partition = 'all' AND type = 'offline'"))
                .containsEntry("count", 1.0);
        assertThat(last("slurm_nodedata", "partition = 'cpu' AND type = 'busy'"))
                .containsEntry("count", 2.0);
        assertThat(last("slurm_userjobdata", "uname = 'bob' AND type = 'running'"))
                .containsEntry("count", 1.0);
    }

    @Test
    @Order(5)
    void pollAloneGivesEachListedJobOneOpenRunAndClosesAForgottenOne() {
        try (TestWeir alone = TestWeir.create()
                .brokerOf(weir)
                .set("kafka.topic-prefix", "alone.")
                .set("kafka.partitions", 1)
                .set("scheduler.source", "cli")
                .set("scheduler.bin-dir", lab.program("squeue").getParent())
                .set("scheduler.interval", "1s")
                .set("scheduler.vanish-after", "1s")
                .start()) {
            long now = Instant.now().getEpochSecond();
            var forgotten = AccountingRow.newBuilder()
                    .setState("PENDING")
                    .setSubmitTime(now - 60)
                    .build();
            alone.log().append(Events.of(Lab.CLUSTER, 9999, Events.stampOfSecond(now - 60), forgotten));

            eventually(() -> assertThat(alone.get("/api/v1/jobs/9999")
                            .json()
                            .at("/jobs/0/end_time")
                            .asLong())
                    .isGreaterThanOrEqualTo(now - 1));
            assertThat(alone.latest(alone.topics().jobs()).values())
                    .filteredOn(run -> !Runs.ended(run))
                    .extracting(run -> String.join(
                            " ",
                            run.getDisplayId(),
                            run.getState(),
                            run.getUserName(),
                            run.getAccount(),
                            run.getPartition()))
                    .containsExactlyInAnyOrderElementsOf(
                            lab.run("squeue", "-ho", "%i %T %u %a %P").lines().toList());
            assertThat(alone.read(alone.topics().events()))
                    .map(entry -> entry.value())
                    .filteredOn(event -> event.getJobId() == held || event.getJobId() == wide)
                    .extracting(event -> ((QueueEntry) event.getBody()).getReason())
                    .containsExactlyInAnyOrder("JobHeldUser", "");
        }
    }

    @Test
    @Order(6)
    void usageEqualsSacctInEveryHourWhileJobsRunAndAfterALateCorrection() {
        assertThat(sacct("-o", "State,Suspended"))
                .anyMatch(row -> row.get(0).equals("REQUEUED"))
                .anyMatch(row -> !row.get(1).equals("00:00:00"));
        // Running jobs are charged up to the latest tick, so only the hours that are over can be compared.
        long hour = Instant.now().getEpochSecond() / 3600 * 3600;
        eventually(
                () -> assertThat(usage("-E", "" + hour)).hasSizeGreaterThan(3).isEqualTo(secondBySecond(hour)));

        lab.run("scancel", "--state=PENDING", "--user=bob");
        lab.run("scancel", "--state=RUNNING", "--user=alice");
        lab.run("scancel", "--state=RUNNING", "--user=bob");
        eventually(() -> assertThat(sacct("-o", "State")).doesNotContain(List.of("RUNNING")));
        lab.sql("UPDATE " + JOBS + " SET `partition` = 'gpu', time_end = time_end - 4000 WHERE id_job = " + finished);
        weir.cli("backfill", "--since", "now-2days").ok();

        eventually(() -> assertThat(usage()).isEqualTo(secondBySecond(Long.MAX_VALUE)));
        assertThat(weir.cli("usage", "--by", "user,partition", "-u", "alice").ok())
                .containsPattern("alice +gpu +1 ");
    }

    /** Core-, MiB- and GPU-seconds, by hour, user, account and partition. */
    private static Map<String, List<Long>> usage(String... options) {
        var totals = new TreeMap<String, List<Long>>();
        String[] command = Stream.concat(
                        Stream.of("usage", "--json", "--by", "hour,user,account,partition"), Stream.of(options))
                .toArray(String[]::new);
        for (JsonNode row : weir.cli(command).json().get("rows")) {
            totals.put(
                    OffsetDateTime.parse(row.get("hour").asText()).toEpochSecond() + " "
                            + row.get("user").asText() + " "
                            + row.get("account").asText() + " "
                            + row.get("partition").asText(),
                    Stream.of("core_seconds", "memory_mib_seconds", "gpu_seconds")
                            .map(figure -> row.get(figure).asLong())
                            .toList());
        }
        return totals;
    }

    /** The same from sacct, by walking through every second of every run. sacct does not say when a run was suspended. */
    private static Map<String, List<Long>> secondBySecond(long until) {
        var totals = new TreeMap<String, List<Long>>();
        List<String> pause = List.of(lab.sql("SELECT time_start, time_end FROM lab_suspend_table")
                .strip()
                .split("\t"));
        for (var row : sacct("--noconvert", "-o", "Start,End,User,Account,Partition,AllocTRES,Suspended")) {
            if (row.get(5).isEmpty() || !row.get(0).matches("\\d+")) {
                continue;
            }
            long end = row.get(1).equals("Unknown") ? until : Math.min(until, Long.parseLong(row.get(1)));
            var held = Stream.of("cpu", "mem", "gres/gpu")
                    .map(name -> (long) figure("," + row.get(5), "," + name))
                    .toList();
            for (long second = Long.parseLong(row.get(0)); second < end; second++) {
                if (row.get(6).equals("00:00:00")
                        || second < Long.parseLong(pause.get(0))
                        || second >= Long.parseLong(pause.get(1))) {
                    totals.merge(
                            second / 3600 * 3600 + " " + String.join(" ", row.subList(2, 5)),
                            held,
                            (a, b) -> List.of(a.get(0) + b.get(0), a.get(1) + b.get(1), a.get(2) + b.get(2)));
                }
            }
        }
        return totals;
    }

    private static List<List<String>> sacct(String... options) {
        var command = new ArrayList<>(List.of("env", "SLURM_TIME_FORMAT=%s", "sacct", "-anPXD", "-Snow-1day"));
        command.addAll(List.of(options));
        return lab.run(command.toArray(String[]::new))
                .lines()
                .map(line -> List.of(line.split("\\|", -1)))
                .toList();
    }

    private static void assertActivity(Map<String, Object> point, String sinfo) {
        assertThat(Stream.of("busy", "idle", "offline", "total").map(name -> point.get("nodes_" + name)))
                .isEqualTo(
                        Stream.of(sinfo.strip().split("/")).map(Double::valueOf).toList());
    }

    private static Map<String, Object> last(String measurement, String condition) {
        var rows = influx.query("SELECT * FROM " + measurement + " WHERE " + condition + " ORDER BY time DESC LIMIT 1");
        assertThat(rows).as(measurement + " where " + condition).isNotEmpty();
        return rows.get(0);
    }

    private static Map<String, Object> numbers(Map<String, Object> point) {
        var numbers = new TreeMap<>(point);
        numbers.values().removeIf(value -> !(value instanceof Double));
        return numbers;
    }

    private static Map<String, Double> tally(String words) {
        var counts = new TreeMap<String, Double>();
        words.lines().forEach(word -> counts.merge(word, 1.0, Double::sum));
        return counts;
    }

    private static double lines(String... options) {
        return lab.run(Stream.concat(Stream.of("squeue", "-h"), Stream.of(options))
                        .toArray(String[]::new))
                .lines()
                .count();
    }

    /** The number after "name:" or "name=", else 0. */
    private static double figure(String text, String name) {
        var match = Pattern.compile(name + "[:=] *(\\d+)").matcher(text);
        return match.find() ? Long.parseLong(match.group(1)) : 0;
    }

    private static void eventually(ThrowingRunnable assertion) {
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofMillis(400)).untilAsserted(assertion);
    }
}
