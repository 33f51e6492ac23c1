package weir.deploy.api.usage;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import weir.schemas.avro.Usage;

/** What usage can be grouped by. */
public enum Dimension {
    USER,
    ACCOUNT,
    PARTITION,
    CLUSTER,
    HOUR,
    DAY,
    MONTH;

    private static final DateTimeFormatter HOURS = DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mmXXX", Locale.ROOT);
    private static final DateTimeFormatter MONTHS = DateTimeFormatter.ofPattern("uuuu-MM", Locale.ROOT);

    /** Reads a list such as user,account. */
    public static List<Dimension> parse(String list) {
        return Arrays.stream(list.split(",", -1))
                .map(Dimension::named)
                .distinct()
                .toList();
    }

    private static Dimension named(String word) {
        return Arrays.stream(values())
                .filter(dimension -> dimension.toString().equalsIgnoreCase(word.strip()))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("cannot group by \"" + word
                        + "\"; choose from user, account, partition, cluster, hour, day and month"));
    }

    /** Empty if it is unknown. */
    String of(Usage usage, ZoneId zone) {
        String name = switch (this) {
            case USER -> usage.getUserName();
            case ACCOUNT -> usage.getAccount();
            case PARTITION -> usage.getPartition();
            case CLUSTER -> usage.getCluster();
            case HOUR -> time(usage, zone, HOURS);
            case DAY -> time(usage, zone, DateTimeFormatter.ISO_LOCAL_DATE);
            case MONTH -> time(usage, zone, MONTHS);
        };
        return Objects.requireNonNullElse(name, "");
    }

    boolean isTime() {
        return this == HOUR || this == DAY || this == MONTH;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static String time(Usage usage, ZoneId zone, DateTimeFormatter format) {
        return format.format(Instant.ofEpochSecond(usage.getHour()).atZone(zone));
    }
}
