package weir.deploy.api.layout;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * What the template {@code filter-form} shows: a text field for each filter of a page.
 *
 * @param clear the address without any filter; null if it has none
 */
public record FilterForm(
        String action,
        List<Field> fields,
        List<PageAddress.Kept> kept,
        @Nullable String clear) {
    public record Field(String name, String label, String value) {}

    /**
     * @param usual the filters that always have a field
     * @param all the page's filters. Each has a field while it is in the address, so that none works unseen.
     */
    public static FilterForm of(PageAddress address, List<String> usual, Collection<String> all) {
        var names = new ArrayList<>(usual);
        address.parameters().keySet().stream()
                .filter(name -> all.contains(name) || name.equals("unknown"))
                .filter(name -> !usual.contains(name) && !PagePeriod.PARAMETERS.contains(name))
                .forEach(names::add);
        return new FilterForm(
                address.path(),
                names.stream()
                        .map(name -> new Field(name, label(name), requireNonNullElse(address.get(name), "")))
                        .toList(),
                address.keptBeside(names),
                names.stream().anyMatch(name -> address.get(name) != null)
                        ? address.without(names).toString()
                        : null);
    }

    private static String label(String name) {
        return StringUtils.capitalize(
                name.replace('_', ' ').replace("qos", "QOS").replace("gpu", "GPU"));
    }
}
