package weir.deploy.standins.squeue;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.mapping;
import static java.util.stream.Collectors.toSet;

import com.google.common.base.CharMatcher;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import weir.connectors.slurm.scheduler.ListedJob;
import weir.connectors.slurm.scheduler.QueueListing;
import weir.connectors.slurm.scheduler.SharedQueuePoll;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.schemas.slurm.TaskSet;

/**
 * The lines for arrays. squeue filters records first, and then merges pending tasks that have a record of their own into
 * the line of those that share one. The poll's lines are merged already, so where a filter may take only some of a
 * line's tasks, it is applied to a second listing that has them apart.
 */
final class SqueueArrays {
    /** Without SLURM_BITSTR_LEN, a longer list of tasks is cut. */
    private static final int LONGEST_WHOLE_LIST = 61;

    private static final int CUT_LIST = 63;

    private final SqueueRequest request;

    SqueueArrays(SqueueRequest request) {
        this.request = request;
    }

    /** @param visible the lines of waiting arrays among the jobs that the caller asks about */
    boolean needUnmerged(QueueListing listing, List<ListedJob> visible) {
        SqueueJobIds named = request.filters().jobs();
        if (visible.isEmpty()) {
            return false;
        }
        // A merged task's own id shows nowhere.
        return named.ids().stream().anyMatch(id -> listing.job(id).isEmpty())
                || visible.stream()
                        .anyMatch(line -> named.namesTasksOf(line)
                                || (named.matches(line)
                                        && (request.expandsArrays()
                                                || request.filters().tellPendingApart()
                                                || (isCut(line) && !line.tasks().contains("%")))));
    }

    /** With {@code --array}, squeue leaves out the last task of a range such as 1-41:4. Its filters still find that one. */
    static List<ListedJob> withLastTasks(List<ListedJob> unmerged, SharedQueuePoll.Listings listings) {
        if (listings.unmerged().equals(listings.listing())) {
            return unmerged;
        }
        Map<Long, Set<Integer>> apart = unmerged.stream()
                .filter(job -> job.form() == ListedJob.Form.TASK)
                .collect(groupingBy(ListedJob::leader, mapping(ListedJob::index, toSet())));
        return unmerged.stream()
                .map(job -> listings.listing()
                        .job(job.id())
                        .filter(usual -> usual.form() == ListedJob.Form.TASKS && job.form() == ListedJob.Form.TASKS)
                        .map(usual -> withLastTask(job, usual, apart.getOrDefault(job.leader(), Set.of())))
                        .orElse(job))
                .toList();
    }

    private static ListedJob withLastTask(ListedJob job, ListedJob usual, Set<Integer> apart) {
        BitSet tasks = job.taskIds();
        int last = tasks.length() - 1;
        int next = last + (last - tasks.previousSetBit(last - 1));
        if (!usual.taskIds().get(next) || apart.contains(next)) {
            return job;
        }
        tasks.set(next);
        return job.asTasks(TaskSet.format(tasks));
    }

    /** @param kept the records of the unmerged listing that passed the filters */
    List<ListedJob> lines(List<ListedJob> kept, SharedQueuePoll.Listings listings) {
        Map<Long, List<ListedJob>> pendingTasks = kept.stream()
                .filter(job -> job.form() == ListedJob.Form.TASK
                        && job.id() != job.leader()
                        && ListedJob.mayBePending(job.state()))
                .collect(groupingBy(ListedJob::leader));
        var merged = new HashSet<Long>();
        var lines = new ArrayList<ListedJob>();
        for (ListedJob job : kept) {
            ListedJob usual = job.isOfArray() && job.id() == job.leader()
                    ? listings.listing().job(job.id()).orElseThrow(SqueueArrays::changed)
                    : job;
            if (usual.form() == ListedJob.Form.TASKS) {
                boolean isAsPolled =
                        request.expandsArrays() && !request.filters().jobs().namesTasksOf(job);
                ListedJob tasks = isAsPolled ? listings.unmerged().job(job.id()).orElse(job) : job;
                lines.add(shared(tasks, usual, pendingTasks.getOrDefault(job.leader(), List.of()), merged));
            } else if (job.form() == ListedJob.Form.TASKS) {
                throw changed();
            } else {
                lines.add(job);
            }
        }
        lines.removeIf(line -> merged.contains(line.id()));
        return lines;
    }

    /** @param usual the record's line when nothing is filtered */
    private ListedJob shared(ListedJob job, ListedJob usual, List<ListedJob> pendingTasks, Set<Long> merged) {
        boolean isPart = request.filters().jobs().namesTasksOf(job);
        BitSet tasks = isPart ? request.filters().jobs().namedAmong(job) : job.taskIds();
        if (isPart && tasks.cardinality() == 1) {
            return job.asTask(tasks.nextSetBit(0));
        }
        if (request.expandsArrays()) {
            String list = TaskSet.format(tasks);
            if (!request.hasWholeTaskLists() && list.length() > LONGEST_WHOLE_LIST) {
                throw new HandOver(
                        Reason.ENVIRONMENT, "with SQUEUE_ARRAY, squeue reads only a part of a long list of tasks");
            }
            return job.asTasks(list);
        }
        BitSet all = usual.taskIds();
        List<ListedJob> joining =
                pendingTasks.stream().filter(task -> all.get(task.index())).toList();
        if (isPart && joining.isEmpty()) {
            return job.asTasks(TaskSet.format(tasks));
        }
        joining.forEach(task -> tasks.set(task.index()));
        if (isPart || !tasks.equals(all)) {
            throw changed();
        }
        joining.forEach(task -> merged.add(task.id()));
        requireSameReason(usual);
        return isCut(usual) ? usual.asTasks(cut(usual.tasks(), !joining.isEmpty())) : usual;
    }

    /** For one job id, slurmctld sends the tasks in another order, in which their reasons are then joined. */
    private void requireSameReason(ListedJob line) {
        for (SqueueField field : List.of(SqueueField.REASON, SqueueField.REASON_LIST)) {
            if (request.filters().jobs().only().isPresent()
                    && request.layout().fields().contains(field)
                    && CharMatcher.is(',').countIn(field.of(line)) > 1) {
                throw new HandOver(Reason.FIELD, "the array's tasks wait for several reasons");
            }
        }
    }

    private boolean isCut(ListedJob line) {
        return !request.hasWholeTaskLists()
                && line.tasks().split("%", 2)[0].length() > LONGEST_WHOLE_LIST
                && request.layout().fields().contains(SqueueField.ARRAY_TASK_ID);
    }

    private static String cut(String tasks, boolean isMerged) {
        String limit = tasks.contains("%") ? tasks.substring(tasks.indexOf('%')) : "";
        return isMerged
                ? tasks.substring(0, Math.min(tasks.length(), CUT_LIST))
                : tasks.substring(0, CUT_LIST - 3) + "..." + limit;
    }

    private static HandOver changed() {
        return new HandOver(Reason.FIELD, "Weir cannot tell which of an array's tasks squeue would put on one line");
    }
}
