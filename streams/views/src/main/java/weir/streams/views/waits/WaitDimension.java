package weir.streams.views.waits;

import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.usage.GroupBy;

/** What waits can be grouped by. */
public enum WaitDimension {
    PARTITION("Partition"),
    QOS("QOS"),
    SIZE("Size"),
    GPUS("GPUs"),
    MONTH("Month"),
    DAY("Day"),
    USER("User"),
    ACCOUNT("Account"),
    CLUSTER("Cluster");

    private final String title;

    WaitDimension(String title) {
        this.title = title;
    }

    /** Reads a list such as partition,size. */
    public static List<WaitDimension> parse(String list) {
        return GroupBy.parse(list, values());
    }

    public String title() {
        return title;
    }

    /** A name, a {@link SizeClass}, a {@link YearMonth} or a {@link LocalDate}. Null if it is unknown. */
    @Nullable
    Object of(Run run, long start, ZoneId zone) {
        return switch (this) {
            case PARTITION -> run.getPartition();
            case QOS -> run.getQos();
            case SIZE -> SizeClass.ofCpus(run.getCpus() != null ? run.getCpus() : run.getReqCpus());
            case GPUS -> SizeClass.ofGpus(run.getGpus());
            case MONTH -> YearMonth.from(LocalDate.ofInstant(Instant.ofEpochSecond(start), zone));
            case DAY -> LocalDate.ofInstant(Instant.ofEpochSecond(start), zone);
            case USER -> Runs.owner(run);
            case ACCOUNT -> run.getAccount();
            case CLUSTER -> run.getCluster();
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
