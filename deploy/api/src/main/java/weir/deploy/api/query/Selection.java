package weir.deploy.api.query;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterators;
import java.time.Instant;
import java.time.ZoneId;
import java.util.BitSet;
import java.util.Collections;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.cli.protocol.JobFilter;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.HostList;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.TaskSet;
import weir.schemas.slurm.TimeSpelling;
import weir.streams.views.index.JobList;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunScan;
import weir.streams.views.index.TimeRange;

/**
 * The runs and steps that a request asks for and its caller may see.
 *
 * @param truncated times are moved into the window, as by sacct's -T
 * @param byTask the tasks that share an array's record have a row each, as by sacct's --array
 */
public record Selection(
        RunQuery query, JobList jobs, Set<String> nodes, boolean withSteps, boolean truncated, boolean byTask) {
    static final Set<String> PARAMETERS = Stream.concat(
                    Stream.of(JobFilter.values()).map(JobFilter::parameter),
                    Stream.of("users", "duplicates", "steps", "truncate", "array", "tz"))
            .collect(Collectors.toUnmodifiableSet());

    private static final Pattern COUNTS = Pattern.compile("(\\d{1,9})(?:-(\\d{1,9}))?");

    /** Each user is four open iterators. */
    private static final int MOST_USERS = 5000;
    /** An item of a list, as a string in a hash set. */
    private static final int BYTES_PER_ITEM = 96;

    private static final String ADVICE = "name fewer jobs or nodes";

    static Selection of(Parameters given, Caller caller, long now, ZoneId zone, RequestMemory memory) {
        memory.reserve((long) BYTES_PER_ITEM * given.items(), ADVICE);
        List<JobRef> jobs = JobList.merged(given.list(JobFilter.JOBS.parameter(), JobRef::parseList));
        memory.reserve(jobs.stream().mapToLong(JobRef::heldBytes).sum(), ADVICE);
        Set<JobState> states = Set.copyOf(given.list(JobFilter.STATES.parameter(), Selection::states));
        Set<String> nodes = new HashSet<>(given.list(JobFilter.NODES.parameter(), list -> {
            HostList.Extent extent = HostList.measure(list);
            memory.reserve(extent.hosts() * BYTES_PER_ITEM + extent.characters(), ADVICE);
            return HostList.expand(list);
        }));
        var window = TimeRange.of(
                given.optional(JobFilter.START.parameter(), text -> TimeSpelling.parse(text, now, zone)),
                given.optional(JobFilter.END.parameter(), text -> TimeSpelling.parse(text, now, zone)),
                !jobs.isEmpty(),
                !states.isEmpty(),
                now,
                zone);
        if (window.start() > window.end()) {
            throw ApiException.badRequest("the start time (%s) is after the end time (%s); give both with -S and -E"
                    .formatted(local(window.start(), zone), local(window.end(), zone)));
        }
        Predicate<Run> condition = run -> true;
        for (JobFilter filter : JobFilter.values()) {
            if (!filter.fields().isEmpty() && given.text(filter.parameter()) != null) {
                condition = condition.and(filter.fields().stream()
                        .map(field -> matching(filter, given, field))
                        .reduce(Predicate::or)
                        .orElseThrow());
            }
        }
        Set<String> users = given.names("users");
        if (users.size() > MOST_USERS) {
            throw ApiException.badRequest(
                    "that is more users than the limit of " + MOST_USERS + "; ask for everyone's with -a");
        }
        var query =
                caller.visible(new RunQuery(window, jobs, users, states, given.flag("duplicates", false), condition));
        // sacct leaves steps out when only pending jobs are asked for.
        return new Selection(
                query,
                new JobList(jobs),
                nodes,
                given.flag("steps", true) && !states.equals(Set.of(JobState.PENDING)),
                given.flag("truncate", false),
                given.flag("array", false));
    }

    /** sacct looks at the nodes only after it has chosen the latest run of each id. */
    public RunScan scan(RunIndex index) {
        return index.query(query).keeping(run -> isOn(nodes, run.getNodeList()));
    }

    /** False where only steps of the run were asked for, as in 7.batch. */
    public boolean showsRun(Run run) {
        return !withSteps || jobs.isEmpty() || jobs.names(run, job -> job.step() == null);
    }

    /** The rows for a run that the scan has found. There can be millions, so they are made one at a time. */
    public Iterator<Run> shown(Run found, long now) {
        Run run = truncated ? Truncation.to(query.window(), now).of(found) : found;
        BitSet tasks = byTask ? waitingTasks(run) : new BitSet();
        return tasks.isEmpty()
                ? List.of(run).iterator()
                : Iterators.transform(tasks.stream().iterator(), task -> {
                    Run one = Runs.copy(run);
                    one.setArrayTasks(null);
                    one.setArrayTaskId((long) task);
                    one.setDisplayId(run.getArrayJobId() + "_" + task);
                    return one;
                });
    }

    /** Whether the step is shown. If so, it is changed to what is to be shown. */
    public boolean prepare(Run found, Step step, long now) {
        if (!showsStep(found, step)) {
            return false;
        }
        Steps.complete(step, found, now);
        if (truncated) {
            Truncation.to(query.window(), now).apply(step);
        }
        return true;
    }

    private static BitSet waitingTasks(Run run) {
        try {
            return run.getArrayTasks() == null ? new BitSet() : TaskSet.parse(run.getArrayTasks());
        } catch (IllegalArgumentException cutShortBySacct) {
            return new BitSet();
        }
    }

    boolean showsStep(Run run, Step step) {
        TimeRange window = query.window();
        String id = step.getStepId().split("\\+", 2)[0];
        return requireNonNullElse(step.getStartTime(), 0L) <= window.end()
                && requireNonNullElse(step.getEndTime(), Long.MAX_VALUE) >= window.start()
                && isOn(nodes, step.getNodeList())
                && (showsRun(run) || jobs.names(run, job -> id.equals(job.step())));
    }

    private static List<JobState> states(String list) {
        return Parameters.split(list).stream()
                .map(name -> JobState.parse(name)
                        .orElseThrow(() -> new IllegalArgumentException("\"" + name + "\" is not a job state; use "
                                + List.of(JobState.values()).stream()
                                        .map(state -> state + " (" + state.abbreviation() + ")")
                                        .collect(Collectors.joining(", ")))))
                .toList();
    }

    private static Predicate<Run> matching(JobFilter filter, Parameters given, String field) {
        int position = Run.getClassSchema().getField(field).pos();
        if (filter.kind() == JobFilter.Kind.RANGE) {
            return given.get(filter.parameter(), run -> true, text -> between(text, run -> (Long) run.get(position)));
        }
        Set<String> names = given.names(filter.parameter());
        boolean all = filter == JobFilter.CLUSTERS && (names.contains("all") || names.contains("-1"));
        return all ? run -> true : oneOf(names, run -> run.get(position));
    }

    /** Slurm's database compares names without regard to case. */
    public static Predicate<Run> oneOf(Set<String> names, Function<Run, @Nullable Object> field) {
        Set<String> wanted =
                names.stream().map(name -> name.toLowerCase(Locale.ROOT)).collect(Collectors.toSet());
        return run -> {
            Object value = field.apply(run);
            return value != null && wanted.contains(value.toString().toLowerCase(Locale.ROOT));
        };
    }

    private static Predicate<Run> between(String range, Function<Run, @Nullable Long> field) {
        var match = COUNTS.matcher(range);
        if (!match.matches()) {
            throw new IllegalArgumentException("\"" + range + "\" is not a count; write it like 4 or 2-8");
        }
        long least = Long.parseLong(match.group(1));
        long most = match.group(2) == null ? least : Long.parseLong(match.group(2));
        return run -> {
            long count = run.getStartTime() == null ? 0 : requireNonNullElse(field.apply(run), 0L);
            return least <= count && count <= most;
        };
    }

    private static boolean isOn(Set<String> nodes, @Nullable String nodeList) {
        if (nodes.isEmpty() || nodeList == null) {
            return nodes.isEmpty();
        }
        try {
            return !Collections.disjoint(nodes, HostList.expand(nodeList));
        } catch (IllegalArgumentException cutShortBySacct) {
            return false;
        }
    }

    private static String local(long time, ZoneId zone) {
        return Instant.ofEpochSecond(time).atZone(zone).toLocalDateTime().toString();
    }
}
