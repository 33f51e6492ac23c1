package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;
import static weir.schemas.slurm.JobState.BOOT_FAIL;
import static weir.schemas.slurm.JobState.CANCELLED;
import static weir.schemas.slurm.JobState.COMPLETED;
import static weir.schemas.slurm.JobState.DEADLINE;
import static weir.schemas.slurm.JobState.FAILED;
import static weir.schemas.slurm.JobState.NODE_FAIL;
import static weir.schemas.slurm.JobState.OUT_OF_MEMORY;
import static weir.schemas.slurm.JobState.PENDING;
import static weir.schemas.slurm.JobState.PREEMPTED;
import static weir.schemas.slurm.JobState.RUNNING;
import static weir.schemas.slurm.JobState.SUSPENDED;
import static weir.schemas.slurm.JobState.TIMEOUT;

import com.google.common.collect.ImmutableMap;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.slurm.scheduler.QueueSummary;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.layout.JobsLink.During;
import weir.deploy.api.layout.PageAddress;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.HostList;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.PendingReason;
import weir.streams.views.cluster.Samples;
import weir.streams.views.index.TimeRange;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.RunFilter;

/**
 * The runs that the address of the job list asks for.
 *
 * @param states empty for any
 * @param lastAttempts the states are outcomes of jobs, so that an attempt after which the job went on does not count
 * @param condition all that neither the search, the filter nor the states say
 * @param period null for all time
 */
record JobSelection(
        String search,
        Set<JobState> states,
        boolean lastAttempts,
        RunFilter filter,
        Predicate<Run> condition,
        @Nullable TimeRange period,
        During during) {
    static final JobSelection ALL = new JobSelection("", Set.of(), false, RunFilter.ALL, run -> true, null, During.ANY);

    /** The words for {@code state}, which also takes a list of Slurm's own names. */
    static final Map<String, Set<JobState>> GROUPS = ImmutableMap.of(
            "all", Set.of(),
            "running", Set.of(RUNNING, SUSPENDED),
            "pending", Set.of(PENDING),
            "completed", Set.of(COMPLETED),
            "failed", Set.of(FAILED, TIMEOUT, NODE_FAIL, PREEMPTED, BOOT_FAIL, DEADLINE, OUT_OF_MEMORY),
            "cancelled", Set.of(CANCELLED));

    private static final int LONGEST_SEARCH = 500;
    private static final int MOST_NODES = 50_000;
    private static final Pattern COUNTS = Pattern.compile("(\\d{1,9})(-(\\d{1,9})?)?");

    static JobSelection of(PageAddress address, RunFilter filter, @Nullable TimeRange period, During during) {
        String search = requireNonNullElse(address.get("q"), "").strip();
        if (search.length() > LONGEST_SEARCH) {
            throw ApiException.badRequest("The search is longer than the limit of " + LONGEST_SEARCH + " characters.");
        }
        String state = requireNonNullElse(address.get("state"), "all");
        Set<JobState> group = GROUPS.get(state);
        boolean lastAttempts = address.oneOf("attempts", List.of("last", "all")).equals("last")
                && group != null
                && group.stream().anyMatch(JobState::ended);
        Predicate<Run> condition = inPartitions(filter.names(Dimension.PARTITION))
                .and(field(address, "name", Run::getJobName, text -> text::equals))
                .and(field(
                        address,
                        "reason",
                        run -> requireNonNullElse(run.getReason(), PendingReason.NONE),
                        JobSelection::isReason))
                .and(field(address, "node", Runs::nodes, JobSelection::hasNode))
                .and(field(address, "cpus", ListedRun::cpus, JobSelection::isWithin))
                .and(field(address, "nodes", ListedRun::nodes, JobSelection::isWithin))
                .and(field(address, "gpus", ListedRun::gpus, JobSelection::isWithin));
        return new JobSelection(
                search,
                group != null ? group : states(address.list("state")),
                lastAttempts,
                filter.with(Dimension.PARTITION, Set.of()),
                period == null ? condition : condition.and(run -> wasIn(run, period, during)),
                period,
                during);
    }

    /** Null unless the search is written like a job id. No id begins with a zero, as the name of an account may. */
    @Nullable
    JobRef job() {
        try {
            return search.startsWith("0") ? null : JobRef.parse(search);
        } catch (IllegalArgumentException words) {
            return null;
        }
    }

    /** Every word of the search must be in the name, user, account, partition or node list. */
    Predicate<Run> words() {
        List<String> wanted = List.of(search.toLowerCase(Locale.ROOT).split("\\s+", -1));
        return search.isEmpty() ? run -> true : run -> mentions(run, wanted);
    }

    /** Whether it has the right state and meets the condition. */
    boolean admits(Run run) {
        return (states.isEmpty() || states.contains(Runs.state(run))) && condition.test(run);
    }

    boolean isOnlyUnfinished() {
        return !states.isEmpty() && Set.of(PENDING, RUNNING, SUSPENDED).containsAll(states);
    }

    /** Whether only the hours within the period count, and a run without any is left out. */
    boolean isOfUsage() {
        return period != null && during == During.RAN;
    }

    private static boolean wasIn(Run run, TimeRange period, During during) {
        return switch (during) {
            case ANY, RAN ->
                ListedRun.began(run) < period.end()
                        && requireNonNullElse(run.getEndTime(), Long.MAX_VALUE) >= period.start();
            case SUBMITTED -> isIn(Runs.since(run), period);
            case STARTED -> isIn(run.getStartTime(), period);
            case ENDED -> isIn(run.getEndTime(), period);
        };
    }

    private static boolean isIn(@Nullable Long time, TimeRange period) {
        return time != null && time >= period.start() && time < period.end();
    }

    /** A waiting job that names several partitions is in each, as on the overview. */
    private static Predicate<Run> inPartitions(Set<String> wanted) {
        return run -> wanted.isEmpty()
                || (run.getPartition() == null
                        ? wanted.contains("")
                        : !Collections.disjoint(wanted, Samples.partitions(run.getPartition())));
    }

    private static <T> Predicate<Run> field(
            PageAddress address, String name, Function<Run, @Nullable T> value, Function<String, Predicate<T>> parser) {
        String text = address.get(name);
        if (text == null) {
            return address.asksForUnknown(name) ? run -> value.apply(run) == null : run -> true;
        }
        Predicate<T> wanted = Parameters.read(text, parser);
        return run -> {
            T known = value.apply(run);
            return known != null && wanted.test(known);
        };
    }

    /** As Slurm gives it, or as the overview shortens it. */
    private static Predicate<String> isReason(String text) {
        Set<String> wanted = Set.copyOf(Parameters.split(text));
        return reason -> reason.equals(text) || wanted.contains(QueueSummary.word(reason));
    }

    private static Predicate<List<String>> hasNode(String list) {
        if (HostList.measure(list).hosts() > MOST_NODES) {
            throw new IllegalArgumentException("the filter names more nodes than the limit of " + MOST_NODES);
        }
        Set<String> wanted = Set.copyOf(HostList.expand(list));
        return nodes -> !Collections.disjoint(wanted, nodes);
    }

    private static Predicate<Long> isWithin(String range) {
        Matcher written = COUNTS.matcher(range.strip());
        if (!written.matches()) {
            throw new IllegalArgumentException("\"" + range + "\" is not a count; write it like 4, 2-8 or 16-");
        }
        long least = Long.parseLong(written.group(1));
        long most = written.group(2) == null
                ? least
                : written.group(3) == null ? Long.MAX_VALUE : Long.parseLong(written.group(3));
        return count -> least <= count && count <= most;
    }

    private static Set<JobState> states(List<String> names) {
        return names.stream()
                .map(name -> JobState.parse(name)
                        .orElseThrow(() -> ApiException.badRequest("There is no state " + name + ". Choose from "
                                + String.join(", ", GROUPS.keySet())
                                + ", or list Slurm's own names, as in TIMEOUT,OUT_OF_MEMORY.")))
                .collect(Collectors.toUnmodifiableSet());
    }

    private static boolean mentions(Run run, List<String> wanted) {
        List<String> fields = Stream.of(
                        run.getJobName(), run.getUserName(), run.getAccount(), run.getPartition(), run.getNodeList())
                .filter(Objects::nonNull)
                .map(field -> field.toLowerCase(Locale.ROOT))
                .toList();
        return wanted.stream().allMatch(word -> fields.stream().anyMatch(field -> field.contains(word)));
    }
}
