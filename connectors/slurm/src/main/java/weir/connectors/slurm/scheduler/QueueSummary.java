package weir.connectors.slurm.scheduler;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.NodeLoad;
import weir.schemas.avro.QueueGroup;
import weir.schemas.avro.RecentStarts;
import weir.schemas.slurm.HostList;

/** Sums up the lines of squeue, so that a sample grows with the users and nodes and not with the jobs. */
public final class QueueSummary {
    private static final long RECENT_SECONDS = 300;
    private static final int LONGEST_NAME = 64;
    private static final Pattern AFTER_THE_CAUSE = Pattern.compile("[,:(].*");
    private static final Pattern BETWEEN_WORDS = Pattern.compile("[^A-Za-z0-9]+");

    private record Group(
            String partition,
            String user,
            String account,
            String state,
            @Nullable String reason) {}

    private record Place(String node, String partition) {}

    private final long now;
    private final Map<Group, QueueGroup> groups = new LinkedHashMap<>();
    private final Map<String, RecentStarts> starts = new TreeMap<>();
    private final Map<Place, NodeLoad> loads = new LinkedHashMap<>();
    private final Map<String, String> reasonWords = new HashMap<>();

    QueueSummary(List<QueuedJob> jobs, long now) {
        this.now = now;
        for (var job : jobs) {
            if (!job.ended()) {
                count(job);
            }
            if (job.running()) {
                place(job);
            }
            if (startedRecently(job)) {
                countStart(job);
            }
        }
    }

    List<QueueGroup> groups() {
        return new ArrayList<>(groups.values());
    }

    List<RecentStarts> starts() {
        return new ArrayList<>(starts.values());
    }

    List<NodeLoad> loads() {
        return new ArrayList<>(loads.values());
    }

    /** Some reasons are sentences or list nodes. As a field name or a label, each must be one word of a small set. */
    public static String word(String reason) {
        if (reason.startsWith("Nodes required for job are DOWN")) {
            return "ReqNodeNotAvail";
        }
        String cause = AFTER_THE_CAUSE.matcher(reason).replaceFirst("").strip();
        return cause.isEmpty() ? "None" : cut(BETWEEN_WORDS.matcher(cause).replaceAll("_"));
    }

    private void count(QueuedJob job) {
        String reason = job.pending() ? reasonWords.computeIfAbsent(job.reason(), QueueSummary::word) : null;
        QueueGroup group = groups.computeIfAbsent(
                new Group(job.partition(), job.user(), cut(job.account()), job.state(), reason),
                key -> new QueueGroup(
                        key.partition,
                        key.user,
                        key.account,
                        key.state,
                        key.reason,
                        0L,
                        0L,
                        0L,
                        0L,
                        0L,
                        0L,
                        0L,
                        0L,
                        0L,
                        0L,
                        0L));
        group.setJobs(group.getJobs() + 1);
        group.setTasks(group.getTasks() + job.tasks());
        group.setCpus(group.getCpus() + amount(job, "cpu"));
        group.setMemoryMib(group.getMemoryMib() + amount(job, "mem"));
        group.setGpus(group.getGpus() + job.tres().gpus());
        group.setTaskCpus(group.getTaskCpus() + job.tasks() * amount(job, "cpu"));
        group.setTaskMemoryMib(group.getTaskMemoryMib() + job.tasks() * amount(job, "mem"));
        group.setTaskGpus(group.getTaskGpus() + job.tasks() * job.tres().gpus());
        if (job.pending() && job.eligibleTime() > 0 && job.eligibleTime() <= now) {
            long wait = now - job.eligibleTime();
            group.setEligibleJobs(group.getEligibleJobs() + 1);
            group.setTotalWaitSeconds(group.getTotalWaitSeconds() + wait);
            group.setMaxWaitSeconds(Math.max(group.getMaxWaitSeconds(), wait));
        }
    }

    private void place(QueuedJob job) {
        List<String> nodes = HostList.expandOrEmpty(job.nodeList());
        double count = nodes.size();
        for (String node : nodes) {
            NodeLoad load = loads.computeIfAbsent(
                    new Place(node, job.partition()), key -> new NodeLoad(key.node, key.partition, 0L, 0.0, 0.0, 0.0));
            load.setJobs(load.getJobs() + 1);
            load.setCpus(load.getCpus() + amount(job, "cpu") / count);
            load.setMemoryMib(load.getMemoryMib() + amount(job, "mem") / count);
            load.setGpus(load.getGpus() + job.tres().gpus() / count);
        }
    }

    /** A pending job's start time is a forecast, and a job cancelled while pending has one but no nodes. */
    private boolean startedRecently(QueuedJob job) {
        return !job.pending()
                && !job.nodeList().isEmpty()
                && job.eligibleTime() > 0
                && job.startTime() >= now - RECENT_SECONDS;
    }

    private void countStart(QueuedJob job) {
        long wait = Math.max(0, job.startTime() - job.eligibleTime());
        RecentStarts recent = starts.computeIfAbsent(job.partition(), name -> new RecentStarts(name, 0L, 0L, 0L));
        recent.setJobs(recent.getJobs() + 1);
        recent.setTotalWaitSeconds(recent.getTotalWaitSeconds() + wait);
        recent.setMaxWaitSeconds(Math.max(recent.getMaxWaitSeconds(), wait));
    }

    private static long amount(QueuedJob job, String resource) {
        return job.tres().counts().getOrDefault(resource, 0L);
    }

    private static String cut(String name) {
        return name.length() <= LONGEST_NAME ? name : name.substring(0, LONGEST_NAME);
    }
}
