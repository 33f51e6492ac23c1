package weir.deploy.api.layout;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.stream.Collectors.joining;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.deploy.cli.protocol.RequestTarget;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.streams.views.index.TimeRange;

/** The address of the list of exactly the runs behind a total. Each method narrows it, and returns another link. */
public record JobsLink(PageAddress address) {
    public static final JobsLink ALL = new JobsLink(PageAddress.of(Tab.JOBS.path()));

    /** The parameters that filter by a name. All but {@code name} take a comma-separated list. */
    public static final List<String> NAMES =
            List.of("user", "account", "partition", "qos", "gpu_type", "wckey", "cluster", "node", "name", "reason");

    /** What a run must have done in the period. */
    public enum During {
        /** It waited or ran, as for sacct. */
        ANY,
        /** It started or held its allocation, as for usage and waste. */
        RAN,
        SUBMITTED,
        STARTED,
        ENDED;

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    public JobsLink in(PagePeriod period, During meaning) {
        return in(period.parameters()).during(meaning);
    }

    public JobsLink in(TimeRange range, During meaning) {
        return in(PagePeriod.parameters(range)).during(meaning);
    }

    /** Takes over the period that another page's address names. */
    public JobsLink in(PageAddress page, During meaning) {
        return in(page.only(PagePeriod.PARAMETERS)).during(meaning);
    }

    /**
     * @param parameter one of {@link #NAMES}
     * @param name null or empty for the runs of which it is not known
     */
    public JobsLink where(String parameter, @Nullable String name) {
        checkArgument(NAMES.contains(parameter), "the job list has no parameter %s", parameter);
        return new JobsLink(address.where(parameter, name));
    }

    /** Takes over the filters of another page, which has the same names for them. */
    public JobsLink filteredAs(PageAddress page) {
        var filters = new LinkedHashMap<>(page.parameters());
        filters.keySet()
                .removeIf(name -> !NAMES.contains(name) && !name.equals("with_children") && !name.equals("unknown"));
        return new JobsLink(address.with(filters));
    }

    /** Whether the accounts below the named ones count too. */
    public JobsLink withChildren(boolean children) {
        return set("with_children", children ? "true" : null);
    }

    /** Every run in one of these states, also an earlier attempt of its job. */
    public JobsLink states(Collection<JobState> states) {
        return set("state", states.stream().map(JobState::name).sorted().collect(joining(",")));
    }

    /** @param parameter cpus, nodes or gpus, as allocated or else as asked for */
    public JobsLink sized(String parameter, long least, long most) {
        return set(parameter, least + "-" + (most == Long.MAX_VALUE ? "" : Long.toString(most)));
    }

    /** @param parameter cpus, nodes or gpus */
    public JobsLink sizeUnknown(String parameter) {
        return new JobsLink(address.where(parameter, null));
    }

    /** @param column such as core_hours, idle_core_hours, idle_gpu_hours, idle_gb_hours, wait or elapsed */
    public JobsLink largestFirst(String column) {
        return set("sort", "-" + column);
    }

    /** The page of one run. */
    public static String of(Run run) {
        return "jobs/" + RequestTarget.encode(run.getCluster()) + "/" + run.getJobId() + "?run=" + Runs.since(run);
    }

    private JobsLink in(Map<String, String> period) {
        return new JobsLink(address.without(PagePeriod.PARAMETERS).with(period));
    }

    private JobsLink during(During meaning) {
        return set("during", meaning.word());
    }

    private JobsLink set(String name, @Nullable String value) {
        return new JobsLink(address.with(name, value));
    }

    @Override
    public String toString() {
        return address.toString();
    }
}
