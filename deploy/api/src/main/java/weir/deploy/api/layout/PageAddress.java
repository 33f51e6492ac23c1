package weir.deploy.api.layout;

import io.javalin.http.Context;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.cli.protocol.RequestTarget;

/**
 * A page with its parameters, relative to the root. All that a reader has chosen is in it, so it can be kept or sent on.
 * It never holds the signed link of a mail.
 */
public record PageAddress(String path, Map<String, String> parameters) {
    /** A parameter that a form passes on unchanged. */
    public record Kept(String name, String value) {}

    public static PageAddress of(String path) {
        return new PageAddress(path, Map.of());
    }

    /** A form sends its empty fields too, which mean nothing. */
    static PageAddress of(Context request) {
        var given = new LinkedHashMap<String, String>();
        request.queryParamMap().forEach((name, values) -> {
            String value = values.isEmpty() ? "" : values.get(values.size() - 1);
            if (!value.isBlank() && !name.equals("link")) {
                given.put(name, value);
            }
        });
        return new PageAddress(request.path().substring(1), given);
    }

    public @Nullable String get(String name) {
        return parameters.get(name);
    }

    /** The value of a parameter that has few, the first of which is the default. */
    public String oneOf(String name, List<String> allowed) {
        String value = parameters.getOrDefault(name, allowed.get(0));
        if (!allowed.contains(value)) {
            throw ApiException.badRequest(
                    "The address has " + name + "=" + value + ". Choose from " + String.join(", ", allowed) + ".");
        }
        return value;
    }

    /** Null takes the parameter away. Whatever changes, tables start again at their first rows. */
    public PageAddress with(String name, @Nullable Object value) {
        var changed = new LinkedHashMap<>(parameters);
        changed.keySet().removeIf(key -> key.equals("page") || key.endsWith("_page"));
        changed.compute(name, (key, former) -> value == null ? null : value.toString());
        return new PageAddress(path, Collections.unmodifiableMap(changed));
    }

    public PageAddress with(Map<String, String> more) {
        PageAddress changed = this;
        for (var parameter : more.entrySet()) {
            changed = changed.with(parameter.getKey(), parameter.getValue());
        }
        return changed;
    }

    public PageAddress without(Collection<String> names) {
        PageAddress changed = this;
        for (String name : names) {
            changed = changed.with(name, null);
        }
        return changed;
    }

    /** Links that set one parameter to each of its values, the first of which is the default. */
    public List<Choice> choices(String name, List<String> values, UnaryOperator<String> label) {
        String current = parameters.getOrDefault(name, values.get(0));
        return values.stream()
                .map(value -> new Choice(label.apply(value), with(name, value).toString(), value.equals(current)))
                .toList();
    }

    /** For the template {@code kept}, in a form whose own fields have these names. */
    public List<Kept> keptBeside(Collection<String> fields) {
        return without(fields).parameters.entrySet().stream()
                .map(parameter -> new Kept(parameter.getKey(), parameter.getValue()))
                .toList();
    }

    @Override
    public String toString() {
        RequestTarget target = RequestTarget.of(path);
        parameters.forEach((name, value) -> target.with(RequestTarget.encode(name), value));
        return target.toString();
    }
}
