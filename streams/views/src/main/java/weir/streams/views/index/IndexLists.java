package weir.streams.views.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Sluid;

/**
 * Which lists a run stands in, and which parts of them a query must read.
 *
 * <p>There is a calendar of all runs, one for each user, and one of the runs that were ever suspended. A calendar has
 * four kinds of list. A run that was over within an hour is <i>brief</i>, so a window need only look an hour back. A
 * <i>long</i> one is also <i>carried</i> into each further day it touches, so a window need only look at its first
 * day's list. The rest are <i>open</i>, and every query reads them.
 */
final class IndexLists {
    private static final long HOUR = 3600;
    private static final long DAY = 86_400;
    /** A run with a longer life, or a wrong date, stays among the open ones instead of filling years of days. */
    private static final long MOST_DAYS = 400;
    /** Above this, reading the whole array is cheaper than a seek for each task. */
    private static final int MOST_TASK_LISTS = 200;

    /** The same for all arrays of a query together, since each list is an open iterator. */
    private static final int MOST_LISTS = 2000;

    private static final byte[] EVERYONE = {'a'};
    private static final byte[] SUSPENDED = {'z'};
    private static final byte[] BRIEF = {'b'};
    private static final byte[] LONG = {'l'};
    private static final byte[] OPEN = {'o'};

    /** The part of a list whose runs began between two times, inclusive. */
    record Range(byte[] list, long from, long to) {}

    private IndexLists() {}

    /** The keys of a run's entries. The value of each is the run's end. */
    static Set<ByteBuffer> entries(Run run, RunTimes times) {
        var lists = new ArrayList<byte[]>();
        lists.add(job(run.getJobId()));
        lists.add(job(Runs.leader(run)));
        if (run.getArrayJobId() != null && run.getArrayTaskId() != null) {
            lists.add(task(run.getArrayJobId(), run.getArrayTaskId()));
        }
        if (run.getSluid() != null) {
            Sluid.parse(run.getSluid()).ifPresent(dbIndex -> lists.add(sluid(dbIndex)));
        }
        addToCalendar(EVERYONE, times, lists);
        IndexKeys.owners(run).forEach(owner -> addToCalendar(user(owner), times, lists));
        if (run.getSuspensions() != null || Runs.state(run) == JobState.SUSPENDED) {
            addToCalendar(SUSPENDED, times, lists);
        }
        byte[] place = IndexKeys.place(run, times.since());
        var entries = new HashSet<ByteBuffer>();
        lists.forEach(list -> entries.add(ByteBuffer.wrap(IndexKeys.join(list, place))));
        return entries;
    }

    static List<Range> ranges(RunQuery query) {
        var ranges = new ArrayList<Range>();
        TimeRange window = query.window();
        if (!query.jobs().isEmpty()) {
            JobList.merged(query.jobs()).forEach(job -> addJob(job, window, ranges));
        } else if (query.states().equals(Set.of(JobState.SUSPENDED))) {
            addWindow(SUSPENDED, window, ranges);
        } else if (!query.users().isEmpty()) {
            query.users().forEach(owner -> addWindow(user(owner), window, ranges));
        } else {
            addWindow(EVERYONE, window, ranges);
        }
        return ranges;
    }

    private static void addToCalendar(byte[] calendar, RunTimes times, List<byte[]> lists) {
        long life = times.end() - times.since();
        if (life > MOST_DAYS * DAY) {
            lists.add(IndexKeys.join(calendar, OPEN));
        } else if (life <= HOUR) {
            lists.add(IndexKeys.join(calendar, BRIEF));
        } else {
            lists.add(IndexKeys.join(calendar, LONG));
            for (long day = times.since() / DAY + 1; day <= times.end() / DAY; day++) {
                lists.add(carried(calendar, day));
            }
        }
    }

    private static void addWindow(byte[] calendar, TimeRange window, List<Range> ranges) {
        long day = window.start() / DAY;
        ranges.add(new Range(IndexKeys.join(calendar, BRIEF), Math.max(0, window.start() - HOUR), window.end()));
        ranges.add(new Range(IndexKeys.join(calendar, LONG), day * DAY, window.end()));
        ranges.add(new Range(carried(calendar, day), 0, window.end()));
        ranges.add(new Range(IndexKeys.join(calendar, OPEN), 0, window.end()));
    }

    private static void addJob(JobRef job, TimeRange window, List<Range> ranges) {
        BitSet tasks = job.tasks();
        if (tasks != null && tasks.cardinality() <= MOST_TASK_LISTS && ranges.size() < MOST_LISTS) {
            tasks.stream().forEach(task -> ranges.add(new Range(task(job.id(), task), 0, window.end())));
        } else {
            ranges.add(new Range(job.sluid() ? sluid(job.id()) : job(job.id()), 0, window.end()));
        }
    }

    private static byte[] job(long id) {
        return IndexKeys.join(new byte[] {'j'}, IndexKeys.number(id));
    }

    private static byte[] task(long arrayJobId, long task) {
        return IndexKeys.join(new byte[] {'t'}, IndexKeys.number(arrayJobId << Integer.SIZE | task));
    }

    private static byte[] sluid(long dbIndex) {
        return IndexKeys.join(new byte[] {'x'}, IndexKeys.number(dbIndex));
    }

    private static byte[] user(String owner) {
        return ("u" + owner.length() + ":" + owner).getBytes(UTF_8);
    }

    private static byte[] carried(byte[] calendar, long day) {
        return IndexKeys.join(IndexKeys.join(calendar, new byte[] {'c'}), IndexKeys.number(day));
    }
}
