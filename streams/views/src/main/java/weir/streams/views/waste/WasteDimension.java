package weir.streams.views.waste;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Stream;
import weir.schemas.avro.Run;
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
        List<WasteDimension> given =
                Stream.of(list.split(",", -1)).map(WasteDimension::named).toList();
        return Stream.concat(given.stream(), given.contains(JOB) ? Stream.of(USER, NAME) : Stream.empty())
                .distinct()
                .toList();
    }

    private static WasteDimension named(String word) {
        return Stream.of(values())
                .filter(dimension -> dimension.toString().equalsIgnoreCase(word.strip()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("cannot group by \"" + word
                        + "\"; choose from user, account, partition, cluster, qos, wckey, name and job"));
    }

    public String title() {
        return title;
    }

    /** Empty if it is unknown. */
    public String of(Run run) {
        String name = switch (this) {
            case USER -> run.getUserName() != null ? run.getUserName() : Objects.toString(run.getUid(), "");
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
