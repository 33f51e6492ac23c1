package weir.deploy.standins.squeue;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.connectors.slurm.scheduler.ListedJob;
import weir.connectors.slurm.scheduler.Partition;
import weir.deploy.api.http.Caller;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.call.SlurmSite.Sight;
import weir.schemas.slurm.HostList;

/**
 * What slurmctld would show the caller of one request. Under PrivateData no other user's job is even looked at, so that
 * not even the reason for a hand-over tells of one.
 */
record SqueueViewer(Caller caller, Sight sight, ClusterRules rules, SqueueRequest request) {

    /** Hands over what no poll could answer. */
    void admit() {
        SqueueFilters filters = request.filters();
        if (sight != Sight.EVERY_JOB
                && (request.isOnlyState() || !(filters.users().isEmpty() || asksForOwn()))) {
            throw unsure("PrivateData hides other users' jobs");
        }
        if (sight == Sight.OWN_JOBS_AT_LEAST && !asksForOwn() && filters.jobs().isAny()) {
            throw unsure("Slurm may show the caller some jobs of other users");
        }
        if (!SlurmSite.hasName(caller) && filters.users().stream().anyMatch(this::isCaller)) {
            throw new HandOver(
                    Reason.FIELD, "Weir's host has no name for the caller, so squeue may not know them either");
        }
        List<String> nodes = filters.lists().getOrDefault(SqueueField.NODE_LIST, List.of());
        if (!isPrivileged() && (hides("partitions") || (hides("nodes") && !nodes.isEmpty()))) {
            throw unsure("under this PrivateData, squeue complains to the caller");
        }
        if (!nodes.isEmpty()) {
            var unknown = new HashSet<>(nodes);
            partitions()
                    .values()
                    .forEach(partition -> HostList.expand(partition.nodes()).forEach(unknown::remove));
            if (!unknown.isEmpty() || nodes.stream().anyMatch("localhost"::equalsIgnoreCase)) {
                throw new HandOver(Reason.OPTION, "a node is in none of the partitions that Weir knows");
            }
        }
    }

    /** Whose jobs the poll may be limited to. squeue complains of a uid without a name, which would fail the poll. */
    @Nullable
    Long ownerForPoll() {
        return SlurmSite.hasName(caller) ? onlyOwner() : null;
    }

    /** The uid, if no other user's jobs can change the answer. */
    private @Nullable Long onlyOwner() {
        // Whether the one job exists decides the exit code, whoever owns it.
        boolean isOwn = sight != Sight.EVERY_JOB
                || (asksForOwn() && request.filters().jobs().only().isEmpty());
        return isOwn ? caller.uid() : null;
    }

    /** The jobs from which the answer is made. */
    List<ListedJob> among(List<ListedJob> jobs) {
        Long owner = onlyOwner();
        return owner == null
                ? jobs
                : jobs.stream().filter(job -> job.uid() == owner).toList();
    }

    /** @param visible as {@link #among} gives them */
    void requireSureOfIds(List<ListedJob> visible) {
        SqueueJobIds named = request.filters().jobs();
        if (sight == Sight.OWN_JOBS_AT_LEAST && (!asksForOwn() || named.only().isPresent())) {
            var others = new HashSet<>(named.ids());
            visible.forEach(job -> others.removeAll(List.of(job.id(), job.leader())));
            if (!others.isEmpty()) {
                throw unsure("Slurm may show the caller some jobs of other users");
            }
        }
    }

    /** The fields that the methods below read. */
    List<SqueueField> fields() {
        var fields = new ArrayList<SqueueField>();
        if (!request.filters().users().isEmpty() && !asksForOwn()) {
            fields.add(SqueueField.USER_NAME);
        }
        if (!seesEveryPartition()) {
            fields.add(SqueueField.PARTITION);
            if (partitions().values().stream()
                    .anyMatch(partition -> !partition.groups().isEmpty())) {
                fields.add(SqueueField.GROUP_NAME);
            }
        }
        return fields;
    }

    /** The filter {@code --users}. squeue complains of a user who does not exist, and a job shows that one does. */
    Predicate<ListedJob> userFilter(List<ListedJob> visible) {
        if (request.filters().users().isEmpty()) {
            return job -> true;
        }
        var uids = new HashSet<Long>();
        var unknown = new HashSet<>(request.filters().users());
        if (unknown.removeIf(this::isCaller)) {
            uids.add(caller.uid());
        }
        for (int at = 0; at < visible.size() && !unknown.isEmpty(); at++) {
            ListedJob job = visible.get(at);
            if (unknown.removeAll(List.of(SqueueField.USER_NAME.of(job), SqueueField.USER_ID.of(job)))) {
                SqueueCells.checked(SqueueField.USER_NAME, job);
                uids.add(job.uid());
            }
        }
        if (!unknown.isEmpty()) {
            throw new HandOver(Reason.OPTION, "a user has no job, so Weir cannot tell whether they exist");
        }
        return job -> uids.contains(job.uid());
    }

    /**
     * Without {@code --all}, slurmctld leaves out the jobs of partitions that are hidden or closed to the caller, unless
     * they were submitted to several. A job that has started no longer tells whether it was.
     */
    void requireOpenPartitions(List<ListedJob> shown, List<ListedJob> visible) {
        if (seesEveryPartition()) {
            return;
        }
        var names = new HashSet<String>();
        shown.forEach(job -> names.add(SqueueField.PARTITION.of(job)));
        for (String list : names) {
            if (Splitter.on(',')
                    .splitToStream(list)
                    .noneMatch(name -> isOpen(partitions().get(name), visible))) {
                throw unsure("Slurm may hide the partition " + SqueueRequest.text(list) + " from the caller");
            }
        }
    }

    private boolean isOpen(@Nullable Partition partition, List<ListedJob> visible) {
        if (partition == null || partition.isHidden()) {
            return false;
        }
        String user = String.valueOf(caller.user());
        return partition.groups().isEmpty()
                || partition.groups().stream()
                        .anyMatch(group ->
                                rules.members().getOrDefault(group, Set.of()).contains(user))
                // A primary group does not list its members, but their jobs name it.
                || visible.stream()
                        .anyMatch(job -> Objects.equals(caller.uid(), job.uid())
                                && partition.groups().contains(SqueueField.GROUP_NAME.of(job)));
    }

    private boolean seesEveryPartition() {
        return request.showsHidden() || request.isOnlyState() || isPrivileged();
    }

    private Map<String, Partition> partitions() {
        return rules.partitions().orElseThrow(() -> unsure("Weir cannot read the partitions with scontrol"));
    }

    private boolean asksForOwn() {
        List<String> users = request.filters().users();
        return !users.isEmpty() && users.stream().allMatch(this::isCaller);
    }

    private boolean isCaller(String user) {
        return caller.uid() != null
                && (SqueueRequest.text(user).equals(caller.user()) || user.equals(String.valueOf(caller.uid())));
    }

    private boolean isPrivileged() {
        String user = caller.user();
        return user != null && caller.uid() != null && rules.isPrivileged(rules.slurmctld(), user);
    }

    private boolean hides(String what) {
        return rules.slurmctld().has("PrivateData", what);
    }

    private static HandOver unsure(String why) {
        return new HandOver(Reason.PRIVACY, why);
    }
}
