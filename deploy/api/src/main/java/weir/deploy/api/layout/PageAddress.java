package weir.deploy.api.layout;

import io.javalin.http.Context;
import java.util.Collection;
import java.util.Collections;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Parameters;
import weir.deploy.cli.protocol.RequestTarget;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.RunFilter;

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

    /** The items of a parameter with commas. */
    public List<String> list(String name) {
        return Parameters.split(parameters.getOrDefault(name, ""));
    }

    /** Those of the parameters that have these names. */
    public Map<String, String> only(Collection<String> names) {
        var some = new LinkedHashMap<>(parameters);
        some.keySet().retainAll(names);
        return some;
    }

    /** Since an empty field means nothing, {@code unknown=account} asks for the runs without an account. */
    public boolean asksForUnknown(String name) {
        return get(name) == null && list(PageFilters.UNKNOWN).contains(name);
    }

    /** @param value null or empty for the runs of which it is not known */
    public PageAddress where(String name, @Nullable String value) {
        if (value != null && !value.isEmpty()) {
            return with(name, value);
        }
        var unknown = new LinkedHashSet<>(list(PageFilters.UNKNOWN));
        unknown.add(name);
        return with(name, null).with(PageFilters.UNKNOWN, String.join(",", unknown));
    }

    /** The API's filter, from parameters of the same names. */
    public RunFilter filter() {
        var wanted = new EnumMap<Dimension, Set<String>>(Dimension.class);
        for (Dimension dimension : Dimension.values()) {
            String name = dimension.parameter();
            Set<String> names = asksForUnknown(name) ? Set.of("") : Set.copyOf(list(name));
            if (!dimension.isTime() && !names.isEmpty()) {
                wanted.put(dimension, names);
            }
        }
        return new RunFilter(
                wanted,
                oneOf(PageFilters.WITH_CHILDREN, List.of("false", "true")).equals("true"));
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
