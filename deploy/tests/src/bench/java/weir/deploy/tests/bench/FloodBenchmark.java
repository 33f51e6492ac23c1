package weir.deploy.tests.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.connectors.relay.RelayCounter;
import weir.connectors.relay.RelayProcess;
import weir.connectors.relay.RelayReport;
import weir.connectors.relay.dbd.DbdEvents;
import weir.connectors.relay.dbd.DbdNames;
import weir.connectors.relay.dbd.Segment;
import weir.deploy.tests.testing.Lab;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.streams.fold.Folded;

/**
 * The flood of Slurm's own regression test, on the lab, through {@code weir relay --dedupe}. It mostly waits.
 */
public final class FloodBenchmark {
    private static final int LIMIT = 4;
    private static final Pattern STARTS =
            Pattern.compile("DBD_JOB_START\\s*\\(\\s*1425\\)\\s+count:(\\d+)\\s+ave_time:(\\d+)");

    private final Lab lab;
    private final Path spool;

    private FloodBenchmark(Lab lab) {
        this.lab = lab;
        this.spool = lab.dir().resolve("relay-spool");
    }

    public static void main(String[] args) throws Exception {
        var arguments = Arguments.of("flood [WAITING_TASKS [SECONDS]]", args);
        int waiting = arguments.number(0, 100);
        int seconds = arguments.number(1, 60);
        try (var lab = Lab.create()) {
            new FloodBenchmark(lab).run(waiting, seconds);
        }
    }

    private void run(int wanted, int seconds) throws Exception {
        try (var relay = new RelayProcess(lab.sparePort(), lab.dbdPort(), spool, "--dedupe")) {
            lab.dbdVia(lab.sparePort()).start();
            long array = lab.sbatch("alice", "--requeue", "--time=10", "--array=1-1000%" + LIMIT, "--wrap", "sleep 10");
            requeueUntilWaiting(wanted);

            long waiting = count("state = 0 and id_array_task < 4294967294");
            long startedBefore = count("time_start > 0");
            long seenBefore = statistic(1);
            long answeredBefore = answered();
            Thread.sleep(seconds * 1000L);
            long seen = statistic(1) - seenBefore;
            long answered = answered() - answeredBefore;
            long starts = count("time_start > 0") - startedBefore;
            long bound = 4 * starts + waiting;
            Row.of(
                            "Job starts that reach slurmdbd in %d s, with %d tasks waiting and %d starting",
                            seconds, waiting, starts)
                    .weir("%,d", seen)
                    .baseline("sent by slurmctld, %,d", seen + answered)
                    .result("%.2f of the %d that Slurm's test allows", seen / (double) bound, bound)
                    .target("at most 0.5", answered > 0 && 2 * seen <= bound)
                    .settings("`--dedupe`; without it all are forwarded")
                    .print();
            System.out.printf("slurmdbd spent %s us on the average one%n", statistic(2));

            checkWaitingRows();
            lab.run("scancel", String.valueOf(array));
            lab.awaitQueueEmpty();
            await().atMost(PATIENCE).pollInterval(Duration.ofSeconds(2)).until(() -> count("time_end = 0") == 0);
            // The record of a job that has only just been cancelled is sent up to five seconds later.
            Thread.sleep(7000);
            relay.stop();
            checkAllRows();
            assertThat(2 * seen).as("twice slurmdbd's count").isLessThanOrEqualTo(bound);
        }
    }

    /** The tasks are held until there are enough, since each would otherwise start again after ten seconds. */
    private void requeueUntilWaiting(int wanted) throws InterruptedException {
        while (tasks("PD").size() < wanted) {
            var running = tasks("R");
            if (!running.isEmpty()) {
                lab.attempt("root", "scontrol", "requeuehold", String.join(",", running));
            }
            Thread.sleep(500);
        }
        lab.run("scontrol", "release", String.join(",", tasks("PD")));
        Thread.sleep(12_000);
    }

    /** The job ids of single tasks, without the record that the rest of the array shares. */
    private List<String> tasks(String state) {
        return lab.run("squeue", "-h", "-r", "-t", state, "-o", "%A %K")
                .lines()
                .filter(line -> line.matches("\\d+ \\d+") && !line.startsWith("1 "))
                .map(line -> line.substring(0, line.indexOf(' ')))
                .toList();
    }

    private void checkWaitingRows() {
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofSeconds(1))
                .untilAsserted(() -> assertThat(lab.sql(
                                        "select id_job from lab_job_table where state = 0 and id_array_task < 4294967294")
                                .lines())
                        .containsExactlyInAnyOrderElementsOf(tasks("PD")));
        System.out.println("the job table's waiting rows are the tasks that squeue shows waiting");
    }

    /** The spool holds every message, those that slurmdbd never saw included. */
    private void checkAllRows() throws IOException {
        var events = new ArrayList<Event>();
        try (var files = Files.newDirectoryStream(spool, "*" + Segment.SUFFIX)) {
            for (var file : files) {
                Segment.decode(Files.readAllBytes(file), heard -> {
                    if (heard.message().type().isAboutJob()) {
                        events.add(DbdEvents.of(heard, DbdNames.NONE, false));
                    }
                });
            }
        }
        events.sort(Comparator.comparing(Event::getSequence));
        var lastStarts = new HashMap<String, DbdJobStart>();
        for (var event : events) {
            if (event.getBody() instanceof DbdJobStart start) {
                lastStarts.put(Long.toUnsignedString(start.getDbIndex()), start);
            }
        }
        var all = Folded.of(events);
        var rows = new ArrayList<String>();
        lab.sql("select state, job_db_inx, id_job, time_submit, time_eligible, time_start, time_end,"
                        + " timelimit, (select count(*) from lab_step_table s where s.job_db_inx = j.job_db_inx)"
                        + " from lab_job_table j")
                .lines()
                .map(line -> line.split("\t", 2))
                .forEach(row -> rows.add(JobState.ofCode(Long.parseLong(row[0])).orElseThrow() + "\t" + row[1]));
        assertThat(rows)
                .containsExactlyInAnyOrderElementsOf(all.runs().stream()
                        .map(run -> asRow(run, lastStarts.get(run.getDbIndex())))
                        .toList());
        System.out.printf("all %d rows of the job table equal what the unfiltered messages say%n", rows.size());
    }

    /** Each job start overwrites its columns in Slurm's row, even with a start time of 0 for a run that has run. */
    private static String asRow(Run run, DbdJobStart last) {
        return Stream.of(
                        run.getState(),
                        run.getDbIndex(),
                        run.getJobId(),
                        run.getSubmitTime(),
                        last.getEligibleTime(),
                        last.getStartTime(),
                        run.getEndTime(),
                        last.getTimelimit(),
                        run.getStepCount())
                .map(String::valueOf)
                .collect(Collectors.joining("\t"));
    }

    private long count(String condition) {
        return Long.parseLong(
                lab.sql("select count(*) from lab_job_table where " + condition).strip());
    }

    /** Of DBD_JOB_START: 1 for the count, 2 for the mean time. */
    private long statistic(int group) {
        var match = STARTS.matcher(lab.run("sacctmgr", "show", "stats"));
        return match.find() ? Long.parseLong(match.group(group)) : 0;
    }

    private long answered() throws IOException {
        return RelayReport.readAll(spool).get(0).count(RelayCounter.ANSWERED);
    }
}
