package weir.deploy.api.http;

import io.javalin.http.Context;
import java.time.Clock;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.config.Spelling;
import weir.connectors.runtime.config.Values;
import weir.schemas.slurm.TimeSpelling;

/** A query string, read strictly: a misspelt filter would otherwise give a wrong answer that looks right. */
public final class Parameters {
    private final Map<String, List<String>> values;

    public Parameters(Map<String, List<String>> values, Set<String> known) {
        this.values = values;
        for (String name : values.keySet()) {
            if (!known.contains(name)) {
                throw ApiException.badRequest("unknown parameter \"" + name + "\""
                        + Spelling.nearest(name, known)
                                .map(near -> "; did you mean " + near + "?")
                                .orElse(""));
            }
        }
    }

    /** How many values there are, counting each item of a list. */
    public long items() {
        return values.values().stream()
                .flatMap(List::stream)
                .mapToLong(
                        value -> 1 + value.chars().filter(each -> each == ',').count())
                .sum();
    }

    /** The last value given. */
    public @Nullable String text(String name) {
        List<String> given = values.getOrDefault(name, List.of());
        return given.isEmpty() ? null : given.get(given.size() - 1);
    }

    /** The parser's {@link IllegalArgumentException} becomes a refusal of the request. */
    public <T> @Nullable T optional(String name, Function<String, T> parser) {
        String text = text(name);
        return text == null ? null : read(text, parser);
    }

    public <T> T get(String name, T otherwise, Function<String, T> parser) {
        String text = text(name);
        return text == null ? otherwise : read(text, parser);
    }

    /** One of a few words, in any case. The first is the default. */
    public String choice(String name, String... choices) {
        return get(name, choices[0], text -> Values.choice(text, List.of(choices)));
    }

    public boolean flag(String name, boolean otherwise) {
        return get(name, otherwise, text -> switch (text) {
            case "", "true", "True", "1" -> true;
            case "false", "False", "0" -> false;
            default -> throw new IllegalArgumentException(name + " is \"" + text + "\"; write true or false");
        });
    }

    /** A comma-separated list, which may be given several times. One that is given must name something. */
    public <T> List<T> list(String name, Function<String, List<T>> parser) {
        if (!values.containsKey(name)) {
            return List.of();
        }
        List<T> items = read(String.join(",", values.get(name)), parser);
        if (items.isEmpty()) {
            throw ApiException.badRequest("the list of " + name + " is empty");
        }
        return items;
    }

    public Set<String> names(String name) {
        return list(name, Parameters::split).stream().collect(Collectors.toUnmodifiableSet());
    }

    public static List<String> split(String list) {
        return Arrays.stream(list.split(",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    /** Also for a part of the path. */
    public static <T> T read(String text, Function<String, T> parser) {
        try {
            return parser.apply(text);
        } catch (IllegalArgumentException e) {
            throw ApiException.badRequest(String.valueOf(e.getMessage()));
        }
    }

    /** A time as people spell it, in epoch seconds. It is read in the zone that the request names as tz. */
    public static long time(Context request, String text, Clock clock) {
        String zone = request.queryParam("tz");
        long now = clock.instant().getEpochSecond();
        return read(
                text, time -> TimeSpelling.parse(time, now, zone == null ? clock.getZone() : TimeSpelling.zone(zone)));
    }
}
