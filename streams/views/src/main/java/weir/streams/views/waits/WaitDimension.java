package weir.streams.views.waits;

import static java.util.stream.Collectors.joining;

import java.time.Instant;
import java.time.LocalDate;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;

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
        return Arrays.stream(list.split(",", -1))
                .map(WaitDimension::named)
                .distinct()
                .toList();
    }

    private static WaitDimension named(String word) {
        return Arrays.stream(values())
                .filter(dimension -> dimension.toString().equalsIgnoreCase(word.strip()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("cannot group by \"" + word + "\"; choose from "
                        + Arrays.stream(values()).map(WaitDimension::toString).collect(joining(", "))));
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
            case USER -> run.getUserName() != null ? run.getUserName() : Objects.toString(run.getUid(), null);
            case ACCOUNT -> run.getAccount();
            case CLUSTER -> run.getCluster();
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
