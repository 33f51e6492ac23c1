package weir.connectors.runtime.config;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.TextNode;
import java.net.URI;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.retry.Rate;

/**
 * One key of the configuration, with its type, default and help. A parser reports a bad value by throwing
 * {@link IllegalArgumentException} with a message that says what to write instead.
 *
 * @param defaultText empty if there is no default
 */
public record Setting<T>(
        String key,
        String type,
        String defaultText,
        String help,
        Shape shape,
        Function<JsonNode, T> parser,
        Supplier<T> fallback) {
    /** What may stand under the key. */
    enum Shape {
        VALUE,
        SECRET,
        TREE
    }

    /** A setting of any type that is written as one value. */
    public static <T> Setting<T> of(
            String key, String type, String defaultText, Function<String, T> parser, String help) {
        return new Setting<>(
                key,
                type,
                defaultText,
                help,
                Shape.VALUE,
                node -> parser.apply(Values.text(node)),
                () -> parser.apply(defaultText));
    }

    /** The same without a default. An empty value counts as unset. */
    public static <T> Setting<Optional<T>> optional(String key, String type, Function<String, T> parser, String help) {
        return new Setting<>(
                key, type, "", help, Shape.VALUE, node -> Values.nonEmpty(node).map(parser), Optional::empty);
    }

    public static Setting<String> text(String key, String defaultText, String help) {
        return of(key, "text", defaultText, text -> text, help);
    }

    public static Setting<Optional<String>> optionalText(String key, String help) {
        return optional(key, "text", text -> text, help);
    }

    public static Setting<Duration> duration(String key, String defaultText, String help) {
        return of(key, "duration", defaultText, Values::duration, help);
    }

    public static Setting<Duration> aboveZero(String key, String defaultText, String help) {
        return of(key, "duration", defaultText, Values::aboveZero, help);
    }

    public static Setting<Duration> atLeastASecond(String key, String defaultText, String help) {
        return of(key, "duration", defaultText, Values::atLeastASecond, help);
    }

    /** A whole number that is not negative. */
    public static Setting<Integer> integer(String key, int defaultValue, String help) {
        return integer(key, defaultValue, 0, Integer.MAX_VALUE, help);
    }

    public static Setting<Integer> integer(String key, int defaultValue, int min, int max, String help) {
        return of(key, "integer", Integer.toString(defaultValue), text -> Values.integer(text, min, max), help);
    }

    /** A number of bytes, written with a unit such as {@code 64MiB}. */
    public static Setting<Long> size(String key, String defaultText, String help) {
        return of(key, "size", defaultText, Values::size, help);
    }

    public static Setting<Boolean> flag(String key, boolean defaultValue, String help) {
        return of(key, "true or false", Boolean.toString(defaultValue), Values::flag, help);
    }

    public static Setting<Rate> rate(String key, String defaultText, String help) {
        return of(key, "rate", defaultText, Rate::parse, help);
    }

    public static Setting<Optional<Path>> path(String key, String help) {
        return optional(key, "path", Path::of, help);
    }

    /** An http or https address, without a closing slash. */
    public static Setting<Optional<URI>> url(String key, String help) {
        return optional(key, "URL", Values::url, help);
    }

    public static Setting<String> choice(String key, String defaultText, List<String> choices, String help) {
        return of(key, String.join(", ", choices), defaultText, text -> Values.choice(text, choices), help);
    }

    public static Setting<Optional<String>> optionalChoice(String key, List<String> choices, String help) {
        return optional(key, String.join(", ", choices), text -> Values.choice(text, choices), help);
    }

    /** One of an enum's constants, written in lower case with hyphens. */
    public static <E extends Enum<E>> Setting<E> choice(String key, E defaultValue, String help) {
        List<E> constants = List.of(defaultValue.getDeclaringClass().getEnumConstants());
        List<String> names = constants.stream().map(Values::nameOf).toList();
        return choice(key, Values.nameOf(defaultValue), names, help).map(name -> constants.get(names.indexOf(name)));
    }

    /** A YAML list, or values with commas between them. Empty by default. */
    public static Setting<List<String>> list(String key, String help) {
        return list(key, "", help);
    }

    public static Setting<List<String>> list(String key, String defaultText, String help) {
        return new Setting<>(
                key,
                "list",
                defaultText,
                help,
                Shape.VALUE,
                Values::list,
                () -> Values.list(TextNode.valueOf(defaultText)));
    }

    /** Given as {@code KEY}, or read from the file that {@code KEY-file} names. It is masked in Weir's log. */
    public static Setting<Optional<String>> secret(String key, String help) {
        return new Setting<>(key, "secret", "", help, Shape.SECRET, Values::nonEmpty, Optional::empty);
    }

    /** A free YAML subtree, in which every scalar is text. An empty object if unset. */
    public static Setting<JsonNode> tree(String key, String help) {
        return new Setting<>(key, "tree", "", help, Shape.TREE, node -> node, JsonNodeFactory.instance::objectNode);
    }

    /** Free keys with a value each, dotted or nested. {@code NAME-file} gives the value of {@code NAME} from a file. */
    public static Setting<Map<String, String>> properties(String key, String help) {
        return new Setting<>(key, "map", "", help, Shape.TREE, Values::properties, Map::of);
    }

    /** Converts or checks the value further, so that a mistake is reported at startup with all the others. */
    public <U> Setting<U> map(Function<T, U> conversion) {
        return new Setting<>(
                key,
                type,
                defaultText,
                help,
                shape,
                parser.andThen(conversion),
                () -> conversion.apply(fallback.get()));
    }

    /** Words for the reference, where the default depends on the host or on other keys. */
    public Setting<T> defaultShownAs(String words) {
        return new Setting<>(key, type, words, help, shape, parser, fallback);
    }

    T parse(@Nullable JsonNode node) {
        return node == null ? fallback.get() : parser.apply(node);
    }

    @Override
    public String toString() {
        return key;
    }
}
