package weir.deploy.server.demo.madeup;

import static weir.deploy.server.demo.madeup.MadeUpScheduler.CLUSTER;

import com.google.common.collect.ImmutableSetMultimap;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import weir.connectors.slurm.accounting.Accounting;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.ClusterRecords;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.streams.views.accounts.AccountTree;

/** Stands where slurmdbd's database would. */
final class MadeUpAccounting implements LiveAccounting, ClusterRecords {
    static final String RELEASE = "24.11.5";

    private static final String MARK = "time";
    private static final long FIRST_POLL = Duration.ofMinutes(5).toSeconds();
    private static final long PAGE = Duration.ofDays(4).toSeconds();
    private static final Map<String, String> PARENTS = Map.of(
            "science", "root",
            "physics", "science",
            "chemistry", "science",
            "climate", "science",
            "genomics", "root",
            "ml", "root");

    private final MadeUpScheduler scheduler;
    private final Accounting others;
    private final AtomicLong calls = new AtomicLong();

    /** @param others answers for every other cluster */
    MadeUpAccounting(MadeUpScheduler scheduler, Accounting others) {
        this.scheduler = scheduler;
        this.others = others;
    }

    @Override
    public List<String> clusters() {
        return List.of(CLUSTER);
    }

    @Override
    public void lookUp(String cluster, List<Lookup> lookups, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        if (cluster.equals(CLUSTER)) {
            send(
                    lookups.stream()
                            .flatMap(lookup -> scheduler.job(lookup.getJobId()).stream())
                            .toList(),
                    sink);
        } else {
            others.lookUp(cluster, lookups, sink);
        }
    }

    @Override
    public Progress poll(String cluster, Map<String, String> mark, Consumer<JobWithSteps> sink) {
        return page(cluster, from(mark, scheduler.now() - FIRST_POLL), sink);
    }

    @Override
    public Progress history(String cluster, long since, Map<String, String> mark, Consumer<JobWithSteps> sink) {
        long first = scheduler.jobs(any -> true).get(0).submit();
        return page(cluster, from(mark, Math.max(first, since)), sink);
    }

    @Override
    public boolean holdsUnfinished(String cluster, long jobId) {
        return cluster.equals(CLUSTER)
                && scheduler.job(jobId).filter(job -> job.end() == 0).isPresent();
    }

    @Override
    public long calls() {
        return calls.get();
    }

    @Override
    public Map<String, AccountTree> accountTrees() {
        return Map.of(CLUSTER, new AccountTree(PARENTS, ImmutableSetMultimap.of("alice", "science")));
    }

    @Override
    public List<NodeEvent> nodeEvents(String cluster, long since) {
        return scheduler.outages().stream()
                .filter(outage -> outage.end() == 0 || outage.end() >= since)
                .map(outage -> new NodeEvent(
                        CLUSTER,
                        MadeUpScheduler.FAILING_NODE,
                        outage.start(),
                        outage.end() == 0 ? null : outage.end(),
                        "DOWN",
                        MadeUpScheduler.FAILURE,
                        "root",
                        false))
                .toList();
    }

    private static long from(Map<String, String> mark, long otherwise) {
        return mark.containsKey(MARK) ? Long.parseLong(mark.get(MARK)) : otherwise;
    }

    /** The unfinished jobs, and those that ended in a page's time from then. */
    private Progress page(String cluster, long from, Consumer<JobWithSteps> sink) {
        long now = scheduler.now();
        long to = Math.min(now, from + PAGE);
        if (cluster.equals(CLUSTER)) {
            send(scheduler.jobs(job -> job.end() == 0 || (job.end() >= from && job.end() <= to)), sink);
        }
        return new Progress(Map.of(MARK, Long.toString(to)), to, to == now);
    }

    private void send(List<MadeUpJob> jobs, Consumer<JobWithSteps> sink) {
        calls.incrementAndGet();
        jobs.forEach(job -> sink.accept(new JobWithSteps(CLUSTER, job.id(), row(job))));
    }

    private static AccountingRow row(MadeUpJob job) {
        JobKind.Request request = job.kind().request();
        JobKind.Owner owner = job.kind().owner();
        List<Step> steps = job.start() == 0 ? List.of() : List.of(step(job));
        return AccountingRow.newBuilder()
                .setSlurmVersion(RELEASE)
                .setDbIndex(job.id())
                .setState(job.state().name())
                .setReason(job.reason())
                .setRestartCount(0L)
                .setJobName(job.kind().name())
                .setUserName(owner.name())
                .setUid(owner.uid())
                .setGroupName(MadeUpJob.GROUP)
                .setGid(MadeUpJob.GID)
                .setAccount(owner.account())
                .setPartition(request.partition())
                .setQos(request.qos())
                .setWorkDir(job.workDir())
                .setStdOut(job.workDir() + "/slurm-%j.out")
                .setComment("")
                .setAdminComment("")
                .setExitStatus(job.exitStatus())
                .setCancelledBy(job.state() == JobState.CANCELLED ? Long.valueOf(owner.uid()) : null)
                .setFailedNode(job.state() == JobState.NODE_FAIL ? MadeUpScheduler.FAILING_NODE : "")
                .setSubmitTime(job.submit())
                .setEligibleTime(job.reason().equals(MadeUpScheduler.HELD) ? 0 : job.submit())
                .setStartTime(job.start())
                .setEndTime(job.end())
                .setTimeLimit(Long.toString(request.limit().toMinutes()))
                .setNodeList(job.nodeList())
                .setNodes((long) request.nodes())
                .setCpus((long) request.nodes() * request.cpus())
                .setReqCpus((long) request.nodes() * request.cpus())
                .setReqTres(job.tres())
                .setAllocTres(job.start() == 0 ? "" : job.tres() + (job.end() == 0 ? "" : ",energy=" + joules(job)))
                .setMemReq(request.memoryGib() * Size.GIB / Size.MIB)
                .setReqMem(request.memoryGib() * request.nodes() + "G")
                .setAccountedStartTime(job.start())
                .setAccountedNodes(job.start() == 0 ? 0L : request.nodes())
                .setStepCount(steps.size())
                .setSteps(steps)
                .build();
    }

    /** The one step that does the work: the script itself, or what it starts on several nodes. */
    private static Step step(MadeUpJob job) {
        JobKind.Request request = job.kind().request();
        long nodes = request.nodes();
        var step = Step.newBuilder()
                .setRunKey("")
                .setCluster("")
                .setJobId(0)
                .setStepId(nodes == 1 ? "batch" : "0")
                .setStepName(nodes == 1 ? "batch" : job.kind().name())
                .setState(job.state().name())
                .setStartTime(job.start())
                .setNodeList(job.nodeList())
                .setNodes(nodes)
                .setTasks(nodes)
                .setAllocTres(job.tres());
        if (job.end() > 0) {
            long micros = Math.round(job.secondsAt(job.end()) * 1e4 * nodes * request.cpus() * job.cpuPercent());
            long bytes = Math.round(request.memoryGib() * Size.MIB * job.memoryPercent() / 100) * Size.KIB;
            String[] status = job.exitStatus().split(":", 2);
            boolean wasKilled = job.state() == JobState.TIMEOUT || job.state() == JobState.NODE_FAIL;
            step.setState((wasKilled ? JobState.CANCELLED : job.state()).name())
                    .setEndTime(job.end())
                    .setExitCode(Long.valueOf(status[0]))
                    .setExitSignal(Long.valueOf(status[1]))
                    .setUserCpuMicros(micros)
                    .setSystemCpuMicros(0L)
                    .setTotalCpuMicros(micros)
                    .setMaxRssBytes(bytes)
                    .setTotalRssBytes(bytes * nodes);
        }
        return step.build();
    }

    private static long joules(MadeUpJob job) {
        JobKind.Request request = job.kind().request();
        double watts = request.nodes() * request.cpus() * (3 + 0.07 * job.cpuPercent());
        for (int gpu = 0; gpu < request.gpus(); gpu++) {
            watts += 60 + 3 * job.gpuPercent(gpu);
        }
        return Math.round(watts * job.secondsAt(job.end()));
    }
}
