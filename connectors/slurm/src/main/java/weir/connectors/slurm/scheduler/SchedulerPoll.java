package weir.connectors.slurm.scheduler;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Sample;
import weir.streams.views.cluster.Samples;

/** One pass over squeue, sinfo, scontrol and sdiag, one after the other. For one thread. */
public final class SchedulerPoll {
    /** @param jobs every job that slurmctld holds, ended ones too; empty if squeue failed */
    public record Result(Sample queue, Sample nodes, Sample scheduler, Optional<List<QueuedJob>> jobs) {
        public List<Sample> samples() {
            return List.of(queue, nodes, scheduler);
        }

        /** Why the first sample that failed did so. */
        Optional<String> failure() {
            return samples().stream()
                    .map(Sample::getFailure)
                    .filter(Objects::nonNull)
                    .findFirst();
        }
    }

    private static final Duration CONFIG_LIFETIME = Duration.ofHours(1);

    private final SlurmCommands commands;
    private final Duration interval;
    private @Nullable ClusterConfig config;
    private Instant configExpires = Instant.MIN;
    private List<String> partitions = List.of();
    private boolean gpusUntracked;

    public SchedulerPoll(SlurmCommands commands, Duration interval) {
        this.commands = commands;
        this.interval = interval;
    }

    public Duration interval() {
        return interval;
    }

    /** Asks slurmctld once an hour. It throws only until the first answer, since until then the cluster has no name. */
    public ClusterConfig config(Instant now) throws IOException, InterruptedException {
        if (config == null || now.isAfter(configExpires)) {
            configExpires = now.plus(CONFIG_LIFETIME);
            try {
                config = commands.run("scontrol", ClusterConfig.ARGUMENTS, ClusterConfig::parse)
                        .value();
            } catch (IOException e) {
                if (config == null) {
                    throw e;
                }
            }
        }
        return config;
    }

    /** A command that fails gives a sample that says why, and does not spoil the others. */
    public Result poll(ClusterConfig cluster, Instant now) throws InterruptedException {
        Sample queue = blank(cluster, Samples.QUEUE, now);
        Sample nodes = blank(cluster, Samples.NODES, now);
        Sample scheduler = blank(cluster, Samples.SCHEDULER, now);
        readNodes(nodes);
        Optional<List<QueuedJob>> jobs = readQueue(queue);
        if (jobs.isPresent()) {
            var summary = new QueueSummary(jobs.get(), now.getEpochSecond());
            queue.setMaxJobCount(cluster.maxJobCount());
            queue.setPartitions(partitions);
            queue.setGpusUntracked(gpusUntracked);
            queue.setQueue(summary.groups());
            queue.setStarts(summary.starts());
            if (nodes.getFailure() == null) {
                nodes.setLoadsKnown(true);
                nodes.setLoads(summary.loads());
            }
        }
        readScheduler(scheduler);
        return new Result(queue, nodes, scheduler, jobs);
    }

    /** @param jobIds empty for every job */
    SlurmCommands.Answer<List<QueuedJob>> squeue(Collection<Long> jobIds) throws IOException, InterruptedException {
        var squeue = new Squeue();
        return commands.run("squeue", squeue.arguments(jobIds), squeue::parse);
    }

    /**
     * Whether squeue shows this user every job. Under PrivateData=jobs another user's job in the list does not prove it,
     * since a coordinator sees those of their accounts. If slurmctld does not answer, the result is false.
     */
    public boolean showsEveryJob(ClusterConfig cluster, String user) throws InterruptedException {
        if (!cluster.privateJobs() || cluster.isSuperuser(user)) {
            return true;
        }
        try {
            var arguments = new ArrayList<>(Operators.ARGUMENTS);
            arguments.add("users=" + user);
            return commands.run("scontrol", arguments, Operators::parse).value().contains(user);
        } catch (IOException unanswered) {
            return false;
        }
    }

    private Optional<List<QueuedJob>> readQueue(Sample sample) throws InterruptedException {
        try {
            var answer = squeue(List.of());
            sample.setResponseSeconds(answer.seconds());
            return Optional.of(answer.value());
        } catch (IOException e) {
            sample.setFailure(String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }

    private void readNodes(Sample sample) throws InterruptedException {
        try {
            var states = commands.run("sinfo", Sinfo.ARGUMENTS, Sinfo::parse);
            List<NodeStatus> nodes = commands.run(
                            "scontrol", ShowNodes.ARGUMENTS, output -> ShowNodes.parse(output, states.value()))
                    .value();
            sample.setResponseSeconds(states.seconds());
            sample.setNodes(nodes);
            var names = new TreeSet<String>();
            nodes.forEach(node -> names.addAll(Samples.partitions(node.getPartitions())));
            partitions = List.copyOf(names);
            gpusUntracked = nodes.stream().anyMatch(NodeStatus::getGpusUntracked);
        } catch (IOException e) {
            sample.setFailure(String.valueOf(e.getMessage()));
        }
    }

    private void readScheduler(Sample sample) throws InterruptedException {
        try {
            var answer = commands.run("sdiag", List.of(), Sdiag::parse);
            sample.setResponseSeconds(answer.seconds());
            sample.setFigures(answer.value().figures());
            sample.setRpcs(answer.value().rpcs());
        } catch (IOException e) {
            sample.setFailure(String.valueOf(e.getMessage()));
        }
    }

    private Sample blank(ClusterConfig cluster, String kind, Instant now) {
        return Sample.newBuilder()
                .setCluster(cluster.cluster())
                .setKind(kind)
                .setSampleTime(now.getEpochSecond())
                .setIntervalSeconds(interval.toSeconds())
                .build();
    }
}
