package weir.streams.views.usage;

import static java.util.stream.Collectors.joining;

import java.util.List;
import java.util.stream.Stream;

/** Reads the value of {@code --by}, for usage, waste and waits alike. */
public final class GroupBy {
    private GroupBy() {}

    /** From a list such as user,account, each dimension once. A dimension is spelt as its {@code toString}. */
    public static <D extends Enum<D>> List<D> parse(String list, D[] dimensions) {
        return Stream.of(list.split(",", -1))
                .map(word -> named(word, dimensions))
                .distinct()
                .toList();
    }

    private static <D extends Enum<D>> D named(String word, D[] dimensions) {
        return Stream.of(dimensions)
                .filter(dimension ->
                        dimension.toString().equalsIgnoreCase(word.strip().replace('_', '-')))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("cannot group by \"" + word + "\"; choose from "
                        + Stream.of(dimensions).map(String::valueOf).collect(joining(", "))));
    }
}
