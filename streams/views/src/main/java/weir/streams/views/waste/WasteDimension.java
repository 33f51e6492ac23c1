package weir.streams.views.waste;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.usage.GroupBy;
import weir.streams.views.usage.RunLabels;

/** What waste can be grouped by. */
public enum WasteDimension {
    USER("User"),
    ACCOUNT("Account"),
    PARTITION("Partition"),
    CLUSTER("Cluster"),
    QOS("QOS"),
    WCKEY("Wckey"),
    /** The job's name. */
    NAME("Name"),
    /** Makes a row of each run. */
    JOB("Job");

    private final String title;

    WasteDimension(String title) {
        this.title = title;
    }

    /** Reads a list such as user,account. A list of jobs also says whose each is, and what it is called. */
    public static List<WasteDimension> parse(String list) {
        List<WasteDimension> given = GroupBy.parse(list, values());
        return Stream.concat(given.stream(), given.contains(JOB) ? Stream.of(USER, NAME) : Stream.empty())
                .distinct()
                .toList();
    }

    public String title() {
        return title;
    }

    /** Empty if it is unknown. */
    public String of(Run run) {
        String name = switch (this) {
            case USER -> Runs.owner(run);
            case ACCOUNT -> run.getAccount();
            case PARTITION -> run.getPartition();
            case CLUSTER -> run.getCluster();
            case QOS -> run.getQos();
            case WCKEY -> RunLabels.of(run, "").wckey();
            case NAME -> run.getJobName();
            case JOB -> run.getDisplayId();
        };
        return requireNonNullElse(name, "");
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
