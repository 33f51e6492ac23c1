package weir.streams.views.alerts;

import static java.util.Objects.requireNonNullElse;

import java.time.DayOfWeek;
import java.time.Duration;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.stream.Collectors;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.Words;
import weir.streams.views.report.RuleSyntax;

/**
 * The site's policy against waste.
 *
 * @param interval the seconds between checks of running jobs, which is also the step of their curves
 * @param staff who gets the summary
 */
public record AlertSettings(
        AlertRules rules,
        Exemptions exemptions,
        long interval,
        int cancelsPerHour,
        MailCalendar calendar,
        List<String> staff) {
    /** Keeps a curve short, and far below the 11,000 points at which Prometheus refuses. */
    private static final int MOST_STEPS = 1000;

    public static final Setting<AlertRules> RULES = Setting.tree(
                    "waste.rules",
                    "The [rules against waste](waste-rules.md) to enable or change, and rules of the site's own, by name. All are off by default.")
            .map(tree -> AlertRules.of(RuleSyntax.mapping(Json.MAPPER.convertValue(tree, Object.class), "it")));
    public static final Setting<Duration> INTERVAL =
            Setting.atLeastASecond("waste.check-interval", "5m", "The time between checks of running jobs.");
    private static final Setting<Integer> CANCELS = Setting.integer(
            "waste.cancel.per-hour",
            10,
            "The most times that `scancel` is run in any hour. With 0 no job is cancelled.");
    private static final Setting<Set<String>> USERS = exempt("users", "users");
    private static final Setting<Set<String>> ACCOUNTS = exempt("accounts", "accounts");
    private static final Setting<Set<String>> QOS = exempt("qos", "QOS");
    private static final Setting<Set<String>> PARTITIONS = exempt("partitions", "partitions");
    private static final Setting<Boolean> INTERACTIVE =
            Setting.flag("waste.exempt.interactive", false, "No rule is about interactive jobs.");
    private static final Setting<Set<DayOfWeek>> WEEKDAYS = Setting.list(
                    "waste.mail.weekdays", "mon", "The days on which the periodic mail goes.")
            .map(AlertSettings::weekdays);
    private static final Setting<LocalTime> TIME = Setting.of(
            "waste.mail.time", "time of day", "09:00", AlertSettings::timeOfDay, "When it goes, in `mail.time-zone`.");
    private static final Setting<Integer> DAYS = Setting.integer(
            "waste.mail.days", 7, 1, 92, "How many days it covers. A user gets at most one in that time.");
    public static final Setting<List<String>> STAFF = Setting.list("waste.mail.staff", "Who gets its summary.");

    public static final List<Setting<?>> ALL = List.of(
            RULES, INTERVAL, CANCELS, USERS, ACCOUNTS, QOS, PARTITIONS, INTERACTIVE, WEEKDAYS, TIME, DAYS, STAFF);

    public AlertSettings {
        for (IdleRule rule : rules.idle()) {
            long grace = requireNonNullElse(rule.cancelAfter(), rule.window());
            if (Math.min(rule.window(), grace) < interval || Math.max(rule.window(), grace) > MOST_STEPS * interval) {
                throw new ConfigException(
                        RULES,
                        rule.name() + ": window and cancel-after must be between 1 and " + Words.number(MOST_STEPS)
                                + " times waste.check-interval, which is " + Words.span(interval));
            }
        }
    }

    public static AlertSettings read(Config config, ZoneId zone) {
        return new AlertSettings(
                config.get(RULES),
                new Exemptions(
                        config.get(USERS),
                        config.get(ACCOUNTS),
                        config.get(QOS),
                        config.get(PARTITIONS),
                        config.get(INTERACTIVE)),
                config.get(INTERVAL).toSeconds(),
                config.get(CANCELS),
                new MailCalendar(config.get(WEEKDAYS), config.get(TIME), config.get(DAYS), zone),
                config.get(STAFF));
    }

    public AlertSettings with(AlertRules other) {
        return new AlertSettings(other, exemptions, interval, cancelsPerHour, calendar, staff);
    }

    private static Setting<Set<String>> exempt(String key, String what) {
        return Setting.list("waste.exempt." + key, "No rule is about the jobs of these " + what + ".")
                .map(names -> names.stream()
                        .map(name -> name.toLowerCase(Locale.ROOT))
                        .collect(Collectors.toUnmodifiableSet()));
    }

    private static Set<DayOfWeek> weekdays(List<String> words) {
        if (words.isEmpty()) {
            throw new IllegalArgumentException("name at least one day, such as mon");
        }
        return words.stream()
                .map(word -> Arrays.stream(DayOfWeek.values())
                        .filter(day -> word.length() >= 3 && day.name().startsWith(word.toUpperCase(Locale.ROOT)))
                        .findFirst()
                        .orElseThrow(() -> new IllegalArgumentException(
                                "\"" + word + "\" is not a day; write mon, tue, wed, thu, fri, sat or sun")))
                .collect(Collectors.toUnmodifiableSet());
    }

    private static LocalTime timeOfDay(String text) {
        try {
            return LocalTime.parse(text.strip(), DateTimeFormatter.ofPattern("H:mm", Locale.ROOT));
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException("\"" + text + "\" is not a time of day; write 09:00 or 16:30", e);
        }
    }
}
