package weir.streams.views.usage;

import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import weir.schemas.avro.Usage;

/** What usage can be grouped by. */
public enum Dimension {
    USER("User"),
    ACCOUNT("Account"),
    PARTITION("Partition"),
    CLUSTER("Cluster"),
    QOS("QOS"),
    GPU_TYPE("GPU type"),
    WCKEY("Wckey"),
    HOUR("Hour"),
    DAY("Day"),
    MONTH("Month");

    private static final DateTimeFormatter HOURS = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mmXXX", Locale.ROOT);
    private static final DateTimeFormatter MONTHS = DateTimeFormatter.ofPattern("uuuu-MM", Locale.ROOT);

    private final String title;

    Dimension(String title) {
        this.title = title;
    }

    /** Reads a list such as user,account. */
    public static List<Dimension> parse(String list) {
        return GroupBy.parse(list, values());
    }

    public String title() {
        return title;
    }

    /** The name of the request's parameter that filters by it. */
    public String parameter() {
        return name().toLowerCase(Locale.ROOT);
    }

    public boolean isTime() {
        return this == HOUR || this == DAY || this == MONTH;
    }

    /** Whether the topic {@code usage} lacks it, so that the runs have to be read. */
    public boolean needsRuns() {
        return this == QOS || this == GPU_TYPE || this == WCKEY;
    }

    /** Empty if it is unknown. */
    String of(Usage usage, RunLabels labels, ZoneId zone) {
        String name = switch (this) {
            case USER -> usage.getUserName();
            case ACCOUNT -> usage.getAccount();
            case PARTITION -> usage.getPartition();
            case CLUSTER -> usage.getCluster();
            case QOS -> labels.qos();
            case GPU_TYPE -> labels.gpuType();
            case WCKEY -> labels.wckey();
            case HOUR -> time(usage, zone, HOURS);
            case DAY -> time(usage, zone, DateTimeFormatter.ISO_LOCAL_DATE);
            case MONTH -> time(usage, zone, MONTHS);
        };
        return Objects.requireNonNullElse(name, "");
    }

    /** The first hour after this one that has another name. */
    long nextChange(long hour, ZoneId zone) {
        if (!isTime()) {
            return Long.MAX_VALUE;
        }
        LocalDate day = LocalDate.ofInstant(Instant.ofEpochSecond(hour), zone);
        LocalDate next = this == MONTH ? day.withDayOfMonth(1).plusMonths(1) : day.plusDays(1);
        return Hours.up(
                this == HOUR
                        ? hour + 1
                        : Math.max(hour + 1, next.atStartOfDay(zone).toEpochSecond()));
    }

    @Override
    public String toString() {
        return parameter().replace('_', '-');
    }

    private static String time(Usage usage, ZoneId zone, DateTimeFormatter format) {
        return format.format(Instant.ofEpochSecond(usage.getHour()).atZone(zone));
    }
}
