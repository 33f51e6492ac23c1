package weir.deploy.tests.bench;

import java.io.IOException;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecord;
import weir.schemas.Events;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.DbdJobComplete;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.DbdStepComplete;
import weir.schemas.avro.DbdStepStart;
import weir.schemas.avro.DbdUsage;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.HookKind;
import weir.schemas.avro.StatsSummary;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Sluid;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.Tres;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.NodeSummary;

/**
 * A seeded, made-up cluster as Weir hears it through the relay, the epilog and Prometheus. A few of its 500 users submit
 * most jobs, mostly by day. Half of the runs are array tasks, 15% have GPUs, 3% are requeued, and run times are
 * log-normal around ten minutes.
 */
final class Workload {
    static final String CLUSTER = "bench";
    static final int USERS = 500;

    /** A large site's. */
    static final long RUNS_PER_DAY = 50_000;

    private static final int RELEASE = 0x2C00;
    private static final long DAY = 86_400;
    private static final long BATCH = 0xFFFF_FFFBL;
    private static final long NO_TASK = 0xFFFF_FFFEL;
    private static final int COMPLETED = 3;
    private static final int FAILED = 5;
    private static final int REQUEUED = 1024;
    private static final Map<String, String> GPU_NAMES = Map.of("1001", "gres/gpu");

    /** One run. */
    record Job(
            long id,
            long array,
            long task,
            int user,
            int cpus,
            int gpus,
            long submit,
            long start,
            long end,
            int state,
            int steps) {
        long dbIndex() {
            return 765L << 52 | submit << 20 | id & 0xF_FFFF;
        }

        String node() {
            return (gpus > 0 ? "g" : "c") + id % 2000;
        }

        String tres() {
            return "1=" + cpus + ",2=" + cpus * 4000 + ",4=1,5=" + cpus + (gpus > 0 ? ",1001=" + gpus : "");
        }

        String partition() {
            return gpus > 0 ? "gpu" : "cpu";
        }
    }

    private final Random random = new Random(1);
    private final double runsPerSecond;
    private double now;
    private long nextId = 1;

    Workload(long firstSubmit, long runsPerDay) {
        this.now = firstSubmit;
        this.runsPerSecond = (double) runsPerDay / DAY;
    }

    /** Plays so many more runs to their ends, with their events interleaved in time, and returns the number of events. */
    long play(long runs, Consumer<Event> sink) {
        var due = new PriorityQueue<Event>(
                Comparator.comparingLong(Event::getStamp).thenComparingLong(Event::getSequence));
        long events = 0;
        for (long made = 0; made < runs || !due.isEmpty(); ) {
            if (made < runs) {
                var jobs = submit(runs - made);
                jobs.forEach(job -> due.addAll(eventsOf(job)));
                made += jobs.size();
            }
            while (!due.isEmpty() && (made >= runs || Events.secondOf(due.peek().getStamp()) < now)) {
                sink.accept(due.poll());
                events++;
            }
        }
        return events;
    }

    /** So many more runs as a backfill would give them: one event each, with the batch step. Returns the number of events. */
    long backfill(long runs, Consumer<Event> sink) {
        long made = 0;
        while (made < runs) {
            for (var job : submit(runs - made)) {
                Events.ofRow(CLUSTER, job.id(), Events.stampOfSecond(job.end()), true, row(job))
                        .forEach(sink);
                made++;
            }
        }
        return made;
    }

    /** So many more runs as sacct -P prints them, each with its batch step. */
    void sacct(long runs, Appendable out) throws IOException {
        out.append(
                "Cluster|JobID|JobIDRaw|JobName|User|UID|Account|Partition|QOS|State|ExitCode|Submit|Eligible|Start|End|Elapsed|Timelimit|NodeList|NNodes|NCPUS|ReqMem|AllocTRES|ReqTRES|TotalCPU|MaxRSS|WorkDir\n");
        for (long made = 0; made < runs; ) {
            for (var job : submit(runs - made)) {
                if (made++ >= runs) {
                    break;
                }
                var row = row(job);
                var step = row.getSteps().get(0);
                String id = job.array() == 0 ? "" + job.id() : job.array() + "_" + job.task();
                String times = String.join(
                        "|", time(job.start()), time(job.end()), SlurmTime.formatDuration(job.end() - job.start()));
                String cpu = SlurmTime.formatCpuTime(step.getTotalCpuMicros());
                out.append(String.join(
                        "|",
                        CLUSTER,
                        id,
                        "" + job.id(),
                        row.getJobName(),
                        row.getUserName(),
                        "" + row.getUid(),
                        row.getAccount(),
                        job.partition(),
                        "normal",
                        row.getState(),
                        row.getExitStatus(),
                        time(job.submit()),
                        time(job.submit()),
                        times,
                        "2-00:00:00",
                        job.node(),
                        "1",
                        "" + job.cpus(),
                        job.cpus() * 4000 + "M",
                        row.getAllocTres(),
                        row.getReqTres(),
                        cpu,
                        "",
                        row.getWorkDir() + "\n"));
                out.append(String.join(
                        "|",
                        CLUSTER,
                        id + ".batch",
                        job.id() + ".batch",
                        "batch",
                        "",
                        "",
                        row.getAccount(),
                        "",
                        "",
                        "COMPLETED",
                        "0:0",
                        time(job.start()),
                        time(job.start()),
                        times,
                        "",
                        job.node(),
                        "1",
                        "" + job.cpus(),
                        "",
                        row.getAllocTres(),
                        "",
                        cpu,
                        step.getTotalRssBytes() / Size.KIB + "K",
                        "\n"));
            }
        }
    }

    private static String time(long second) {
        return Instant.ofEpochSecond(second).toString().replace("Z", "");
    }

    /** A plain job with its own id. */
    Job single(int steps) {
        return new Job(nextId++, 0, NO_TASK, 1, 4, 0, (long) now, (long) now + 1, (long) now + 600, COMPLETED, steps);
    }

    /** The last task inherits the array's id. */
    List<Job> array(int tasks) {
        long leader = nextId++;
        var jobs = new ArrayList<Job>();
        for (int task = 1; task <= tasks; task++) {
            jobs.add(new Job(
                    task == tasks ? leader : nextId++,
                    leader,
                    task,
                    1,
                    1,
                    0,
                    (long) now,
                    (long) now + 1,
                    (long) now + 600,
                    COMPLETED,
                    0));
        }
        return jobs;
    }

    private List<Job> submit(long most) {
        int tasks = (int) Math.min(most, random.nextInt(50) == 0 ? 2 + random.nextInt(96) : 1);
        double rhythm = 1 + 0.6 * Math.sin(2 * Math.PI * (now % DAY - DAY / 3.0) / DAY);
        now += -Math.log(1 - random.nextDouble()) * tasks / (runsPerSecond * rhythm);
        int user = (int) (USERS * Math.pow(random.nextDouble(), 4));
        int cpus = 1 << random.nextInt(6);
        int gpus = random.nextInt(100) < 15 ? 1 << random.nextInt(3) : 0;
        int steps = random.nextInt(4) == 0 ? 1 + random.nextInt(3) : 0;
        long leader = nextId;
        var jobs = new ArrayList<Job>();
        for (int task = 0; task < tasks; task++) {
            long id = nextId++;
            long submit = (long) now;
            for (boolean again = true; again; ) {
                again = random.nextInt(100) < 3;
                long start = submit + 1 + (long) Math.exp(3 + 1.5 * random.nextGaussian()) % DAY;
                long end = start + 1 + (long) Math.exp(6.4 + 1.3 * random.nextGaussian()) % (2 * DAY);
                int outcome = random.nextInt(10) == 0 ? FAILED : COMPLETED;
                jobs.add(new Job(
                        id,
                        tasks > 1 ? leader : 0,
                        tasks > 1 ? task : NO_TASK,
                        user,
                        cpus,
                        gpus,
                        submit,
                        start,
                        end,
                        again ? REQUEUED : outcome,
                        steps));
                submit = end;
            }
        }
        return jobs;
    }

    /** In the order of their stamps. */
    List<Event> eventsOf(Job job) {
        var events = new ArrayList<Event>();
        if (job.array() == 0) {
            add(events, job, job.submit(), record(job, false));
        }
        // Slurm sends a started job's record twice.
        add(events, job, job.start(), record(job, true));
        add(events, job, job.start(), stepStart(job, BATCH));
        add(events, job, job.start(), record(job, true));
        for (int step = 0; step < job.steps(); step++) {
            add(events, job, job.start(), stepStart(job, step));
        }
        for (int step = 0; step < job.steps(); step++) {
            add(events, job, job.end(), stepEnd(job, step));
        }
        add(events, job, job.end(), stepEnd(job, BATCH));
        add(events, job, job.end(), end(job));
        add(events, job, job.end(), epilog(job));
        add(events, job, job.end() + 5, summary(job));
        return events;
    }

    private static void add(List<Event> events, Job job, long time, SpecificRecord body) {
        events.add(new Event(CLUSTER, job.id(), Events.stampOfSecond(time), (long) events.size(), false, body));
    }

    private AccountingRow row(Job job) {
        var step = new Step();
        step.setRunKey("");
        step.setCluster("");
        step.setStepId("batch");
        step.setState("COMPLETED");
        step.setStartTime(job.start());
        step.setEndTime(job.end());
        step.setTotalCpuMicros((long) (random.nextDouble() * job.cpus() * (job.end() - job.start()) * 1e6));
        step.setTotalRssBytes(random.nextInt(job.cpus() * 4000) * Size.MIB);
        var row = new AccountingRow();
        row.setSettled(true);
        row.setState(JobState.ofCode(job.state()).orElseThrow().name());
        row.setDbIndex(job.dbIndex());
        row.setArrayJobId(job.array() == 0 ? null : job.array());
        row.setArrayTaskId(job.array() == 0 ? null : job.task());
        row.setJobName("simulation-" + job.user());
        row.setUserName("user" + job.user());
        row.setUid(10_000L + job.user());
        row.setAccount("group" + job.user() / 10);
        row.setPartition(job.partition());
        row.setWorkDir("/home/user" + job.user() + "/project");
        row.setExitStatus(job.state() == FAILED ? "1:0" : "0:0");
        row.setSubmitTime(job.submit());
        row.setEligibleTime(job.submit());
        row.setStartTime(job.start());
        row.setEndTime(job.end());
        row.setTimeLimit("2880");
        row.setNodeList(job.node());
        row.setAllocTres(Tres.ofIds(job.tres(), GPU_NAMES).toString());
        row.setReqTres(row.getAllocTres());
        row.setSuspensions(List.of());
        row.setSteps(List.of(step));
        return row;
    }

    private static DbdJobStart record(Job job, boolean started) {
        var record = new DbdJobStart();
        record.setProtocolVersion(RELEASE);
        record.setDbIndex(job.dbIndex());
        record.setJobState(started ? 1 : 0);
        record.setSubmitTime(job.submit());
        record.setEligibleTime(job.submit());
        record.setStartTime(started ? job.start() : 0);
        record.setArrayJobId(job.array());
        record.setArrayTaskId(job.task());
        record.setHetJobOffset(NO_TASK);
        record.setName("simulation-" + job.user());
        record.setUid(10_000 + job.user());
        record.setGid(10_000 + job.user());
        record.setUserName("user" + job.user());
        record.setAccount("group" + job.user() / 10);
        record.setPartition(job.partition());
        record.setQosName("normal");
        record.setWorkDir("/home/user" + job.user() + "/project");
        record.setStdOut("slurm-%j.out");
        record.setTimelimit(2880);
        record.setNodes(started ? job.node() : null);
        record.setAllocNodes(1);
        record.setReqCpus(job.cpus());
        record.setReqMem(job.cpus() * 4000L);
        record.setTresReqStr(job.tres());
        record.setTresAllocStr(started ? job.tres() : null);
        record.setTresNames(job.gpus() > 0 ? GPU_NAMES : Map.of());
        return record;
    }

    private static DbdJobComplete end(Job job) {
        return DbdJobComplete.newBuilder()
                .setProtocolVersion(RELEASE)
                .setDbIndex(job.dbIndex())
                .setJobState(job.state())
                .setSubmitTime(job.submit())
                .setStartTime(job.start())
                .setEndTime(job.end())
                .setExitCode(job.state() == FAILED ? 256 : 0)
                .setNodes(job.node())
                .setTresAllocStr(job.tres())
                .setTresNames(job.gpus() > 0 ? GPU_NAMES : Map.of())
                .build();
    }

    private static DbdStepStart stepStart(Job job, long step) {
        return DbdStepStart.newBuilder()
                .setProtocolVersion(RELEASE)
                .setDbIndex(job.dbIndex())
                .setJobSubmitTime(job.submit())
                .setStartTime(job.start())
                .setStepId(step)
                .setName(step == BATCH ? "batch" : "solver")
                .setNodes(job.node())
                .setNodeCnt(1)
                .setTotalTasks(1)
                .setTresAllocStr(job.tres())
                .setTresNames(job.gpus() > 0 ? GPU_NAMES : Map.of())
                .build();
    }

    private DbdStepComplete stepEnd(Job job, long step) {
        long cpu = (long) (random.nextDouble() * job.cpus() * (job.end() - job.start()) / (job.steps() + 1));
        var used = List.of(
                cpu * 1000, (long) (random.nextDouble() * job.cpus() * 4000) * Size.MIB, 0L, 1L << 20, 1L << 32, 0L);
        var none = List.of(-1L, -1L, 0L, 1L << 16, -1L, -1L);
        var usage = new DbdUsage(
                cpu,
                (long) random.nextInt(1_000_000),
                0L,
                4000L,
                List.of(1L, 2L, 3L, 6L, 7L, 8L),
                used,
                used,
                none,
                none);
        return DbdStepComplete.newBuilder()
                .setProtocolVersion(RELEASE)
                .setDbIndex(job.dbIndex())
                .setJobSubmitTime(job.submit())
                .setStartTime(job.start())
                .setEndTime(job.end())
                .setStepId(step)
                .setTotalTasks(1)
                .setUsage(usage)
                .build();
    }

    private static HookCall epilog(Job job) {
        var env = new HashMap<String, String>();
        env.put("SLURM_CLUSTER_NAME", CLUSTER);
        env.put("SLURM_SCRIPT_CONTEXT", "epilog_slurmctld");
        var values = new Object[] {
            "ID",
            job.id(),
            "NAME",
            "simulation-" + job.user(),
            "USER",
            "user" + job.user(),
            "UID",
            10_000 + job.user(),
            "GID",
            10_000 + job.user(),
            "ACCOUNT",
            "group" + job.user() / 10,
            "PARTITION",
            job.partition(),
            "QOS",
            "normal",
            "NODELIST",
            job.node(),
            "NUM_NODES",
            1,
            "CPUS_PER_NODE",
            job.cpus(),
            "SLUID",
            Sluid.format(job.dbIndex()),
            "START_TIME",
            job.start(),
            "END_TIME",
            job.end(),
            "EXIT_CODE2",
            job.state() == FAILED ? "1:0" : "0:0",
            "RESTART_COUNT",
            0,
            "STDOUT",
            "slurm-%j.out",
            "WORK_DIR",
            "/home/user" + job.user() + "/project"
        };
        for (int name = 0; name < values.length; name += 2) {
            env.put("SLURM_JOB_" + values[name], values[name + 1].toString());
        }
        return new HookCall(HookKind.EPILOG, env);
    }

    private StatsSummary summary(Job job) {
        long seconds = job.end() - job.start();
        var gpus = new TreeMap<String, Map<Measure, BigDecimal>>();
        for (int gpu = 0; gpu < job.gpus(); gpu++) {
            gpus.put(
                    Integer.toString(gpu),
                    Map.of(
                            Measure.GPU_TOTAL_MEMORY,
                            BigDecimal.valueOf(80 * Size.GIB),
                            Measure.GPU_USED_MEMORY,
                            BigDecimal.valueOf(random.nextInt(80) * Size.GIB),
                            Measure.GPU_UTILIZATION,
                            BigDecimal.valueOf(random.nextInt(1000), 1)));
        }
        var node = new NodeSummary(
                Map.of(
                        Measure.TOTAL_MEMORY, BigDecimal.valueOf(job.cpus() * 4000 * Size.MIB),
                        Measure.USED_MEMORY, BigDecimal.valueOf(random.nextInt(job.cpus() * 4000) * Size.MIB),
                        Measure.CPU_SECONDS,
                                BigDecimal.valueOf((long) (random.nextDouble() * seconds * job.cpus() * 10), 1),
                        Measure.CPUS, BigDecimal.valueOf(job.cpus())),
                gpus);
        String text = seconds < 60
                ? JobSummary.SHORT
                : new JobSummary(seconds, (long) job.gpus(), new TreeMap<>(Map.of(job.node(), node))).encode();
        return new StatsSummary(job.submit(), job.start(), text);
    }
}
