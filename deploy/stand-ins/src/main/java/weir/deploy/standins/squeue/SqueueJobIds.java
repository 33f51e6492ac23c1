package weir.deploy.standins.squeue;

import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;
import weir.connectors.slurm.scheduler.ListedJob;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;

/**
 * The filter {@code --jobs}.
 *
 * @param whole the ids without a task, in the order given
 * @param tasks by array, the tasks that are named as in 7_2
 * @param count with repeats
 */
record SqueueJobIds(Set<Long> whole, Map<Long, Set<Integer>> tasks, int count) {
    static final SqueueJobIds ANY = new SqueueJobIds(Set.of(), Map.of(), 0);

    private static final Pattern ID = Pattern.compile("([1-9]\\d{0,7})(?:_(\\d{1,7}))?");

    /** Higher ones belong to federations. */
    private static final long LARGEST_ID = (1 << 26) - 1;

    static SqueueJobIds parse(String list) {
        var whole = new LinkedHashSet<Long>();
        var tasks = new HashMap<Long, Set<Integer>>();
        List<String> given = SqueueRequest.list(list);
        for (String id : given) {
            var parts = ID.matcher(id);
            if (!parts.matches() || Long.parseLong(parts.group(1)) > LARGEST_ID) {
                throw new HandOver(Reason.OPTION, "Weir does not read the job id " + SqueueRequest.text(id));
            }
            if (parts.group(2) == null) {
                whole.add(Long.valueOf(parts.group(1)));
            } else {
                tasks.computeIfAbsent(Long.valueOf(parts.group(1)), array -> new HashSet<>())
                        .add(Integer.valueOf(parts.group(2)));
            }
        }
        if (tasks.keySet().stream().anyMatch(whole::contains)) {
            throw new HandOver(Reason.OPTION, "an array is named both whole and by task");
        }
        return new SqueueJobIds(whole, tasks, given.size());
    }

    boolean isAny() {
        return count == 0;
    }

    /** For one id, squeue asks slurmctld for that job alone. */
    Optional<Long> only() {
        return count == 1 ? Optional.of(ids().get(0)) : Optional.empty();
    }

    List<Long> ids() {
        var ids = new ArrayList<>(whole);
        ids.addAll(tasks.keySet());
        return ids;
    }

    boolean matches(ListedJob job) {
        if (isAny() || whole.contains(job.id()) || whole.contains(job.leader())) {
            return true;
        }
        Set<Integer> named = tasks.get(job.leader());
        return named != null
                && switch (job.form()) {
                    case PLAIN -> false;
                    case COMPONENT -> true;
                    case TASK -> named.contains(job.index());
                    case TASKS -> !namedAmong(job).isEmpty();
                };
    }

    boolean namesTasksOf(ListedJob job) {
        return tasks.containsKey(job.leader());
    }

    BitSet namedAmong(ListedJob job) {
        BitSet all = job.taskIds();
        var named = new BitSet();
        tasks.getOrDefault(job.leader(), Set.of()).stream().filter(all::get).forEach(named::set);
        return named;
    }
}
