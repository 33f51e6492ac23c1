package weir.connectors.runtime.config;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weir.connectors.runtime.text.Causes;

/** Reads the values of settings and options. A bad one throws {@link IllegalArgumentException} with advice. */
public final class Values {
    private static final Pattern AMOUNT = Pattern.compile("(\\d{1,12}(?:\\.\\d{1,6})?)\\s*([A-Za-z]*)");
    private static final Map<String, Long> MILLIS = Map.of(
            "ms", 1L, "s", 1000L, "m", 60_000L, "min", 60_000L, "h", 3_600_000L, "d", 86_400_000L, "w", 604_800_000L);
    private static final Duration LONGEST = Duration.ofDays(200 * 365);

    private Values() {}

    public static Duration duration(String text) {
        Matcher amount = AMOUNT.matcher(text.strip());
        if (!amount.matches()) {
            throw mistake(text, "is not a duration; write 500ms, 5s, 5m, 2h or 30d");
        }
        double number = Double.parseDouble(amount.group(1));
        if (amount.group(2).isEmpty() && number != 0) {
            throw mistake(text, "has no unit; write " + amount.group(1) + "s or " + amount.group(1) + "m");
        }
        Long unit = amount.group(2).isEmpty() ? Long.valueOf(1) : MILLIS.get(amount.group(2));
        if (unit == null) {
            throw mistake(text, "has an unknown unit; use ms, s, m, h, d or w");
        }
        if (number * unit > LONGEST.toMillis()) {
            throw mistake(text, "is longer than 200 years");
        }
        return Duration.ofMillis(Math.round(number * unit));
    }

    public static long size(String text) {
        Matcher amount = AMOUNT.matcher(text.strip().toUpperCase(Locale.ROOT));
        if (!amount.matches() || !amount.group(2).matches("B|[KMGT](IB|B)?")) {
            throw mistake(text, "is not a size; write 512KiB, 64MiB or 2GiB");
        }
        return Math.round(Double.parseDouble(amount.group(1))
                * Math.pow(1024, "BKMGT".indexOf(amount.group(2).charAt(0))));
    }

    public static int integer(String text, int min, int max) {
        if (!text.strip().matches("-?\\d{1,18}")) {
            throw mistake(text, "is not a whole number");
        }
        long value = Long.parseLong(text.strip());
        if (value < min || value > max) {
            throw mistake(text, "must be " + (value < min ? "at least " + min : "at most " + max));
        }
        return (int) value;
    }

    public static boolean flag(String text) {
        return switch (text.strip().toLowerCase(Locale.ROOT)) {
            case "true", "yes", "on" -> true;
            case "false", "no", "off" -> false;
            default -> throw mistake(text, "is neither true nor false");
        };
    }

    public static URI url(String text) {
        try {
            var url = new URI(text.strip().replaceAll("/+$", ""));
            if (url.getHost() != null && ("http".equals(url.getScheme()) || "https".equals(url.getScheme()))) {
                return url;
            }
        } catch (URISyntaxException e) {
            throw notUrl(text);
        }
        throw notUrl(text);
    }

    /** {@code HOST:PORT}, with an IPv6 address in brackets. The host is not looked up. */
    public static InetSocketAddress address(String text) {
        Matcher address =
                Pattern.compile("(?:\\[([^]]+)]|([^:\\s/]+)):(\\d{1,9})").matcher(text.strip());
        if (!address.matches()) {
            throw mistake(text, "is not an address; write HOST:PORT, such as 127.0.0.1:8750");
        }
        String host = address.group(1) != null ? address.group(1) : address.group(2);
        return InetSocketAddress.createUnresolved(host, integer(address.group(3), 0, 65_535));
    }

    public static ZoneId zone(String text) {
        try {
            return ZoneId.of(text);
        } catch (DateTimeException e) {
            throw new IllegalArgumentException("\"" + text + "\" is not a time zone; write UTC or Europe/Oslo", e);
        }
    }

    public static String choice(String text, List<String> choices) {
        return choices.stream()
                .filter(text.strip()::equalsIgnoreCase)
                .findFirst()
                .orElseThrow(() -> mistake(text, "is not one of " + String.join(", ", choices)));
    }

    /** A secret's file, less the line end that editors add. */
    public static String fileContent(String file) {
        try {
            return Files.readString(Path.of(file)).replaceAll("[\r\n]+\\z", "");
        } catch (IOException e) {
            throw new IllegalArgumentException("cannot read " + file + ": " + Causes.of(e), e);
        }
    }

    static String nameOf(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    static String text(JsonNode node) {
        if (node.isContainerNode()) {
            throw new IllegalArgumentException("takes one value, not a " + (node.isArray() ? "list" : "map"));
        }
        return node.asText();
    }

    static Optional<String> nonEmpty(JsonNode node) {
        return Optional.of(text(node)).filter(text -> !text.isEmpty());
    }

    static List<String> list(JsonNode node) {
        if (node.isArray()) {
            return node.valueStream().map(Values::text).toList();
        }
        return Arrays.stream(text(node).split(","))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .toList();
    }

    static Map<String, String> properties(JsonNode node) {
        if (!node.isObject()) {
            throw new IllegalArgumentException("takes keys with a value each");
        }
        var properties = new TreeMap<String, String>();
        for (Map.Entry<String, JsonNode> field : node.properties()) {
            String name = field.getKey();
            JsonNode value = field.getValue();
            if (value.isObject()) {
                properties(value).forEach((inner, text) -> properties.put(name + "." + inner, text));
            } else if (name.endsWith("-file")) {
                properties.put(name.substring(0, name.length() - "-file".length()), fileContent(text(value)));
            } else {
                properties.put(name, value.isArray() ? String.join(",", list(value)) : text(value));
            }
        }
        return properties;
    }

    private static IllegalArgumentException notUrl(String text) {
        return mistake(text.replaceAll("[^/]*@", "***@"), "is not a URL; write http://HOST:PORT or https://HOST");
    }

    private static IllegalArgumentException mistake(String text, String problem) {
        return new IllegalArgumentException("\"" + text + "\" " + problem);
    }

    public static Duration aboveZero(String text) {
        Duration duration = duration(text);
        if (duration.isZero()) {
            throw new IllegalArgumentException("must be above zero");
        }
        return duration;
    }

    public static Duration atLeastASecond(String text) {
        Duration duration = duration(text);
        if (duration.toSeconds() < 1) {
            throw new IllegalArgumentException("must be at least 1s");
        }
        return duration;
    }
}
