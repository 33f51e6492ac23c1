package weir.connectors.prometheus;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Chooses a run's GPUs among those that the exporters show under its id.
 *
 * @param <T> what is known of one
 */
final class RunGpus<T> {
    record Found(ExporterKind exporter, String node, GpuId id) {}

    private final Map<Found, T> found = new HashMap<>();
    private final Set<Found> earlier = new HashSet<>();

    T at(Found gpu, Supplier<T> blank) {
        return found.computeIfAbsent(gpu, absent -> blank.get());
    }

    /** It bore the job's id before the run began, as one of an earlier attempt does if the epilog failed. */
    void markEarlier(Found gpu) {
        earlier.add(gpu);
    }

    /**
     * The exporters number GPUs differently, so all of a node's come from one: the first of those that have
     * measured the most. If that gives more than were allocated, those with the id from before are left out.
     */
    Map<Found, T> choose(Predicate<Found> eligible, Predicate<T> measured, @Nullable Long allocated) {
        var byNode = new HashMap<String, Map<ExporterKind, List<Found>>>();
        found.keySet().stream()
                .filter(eligible)
                .forEach(gpu -> byNode.computeIfAbsent(gpu.node(), node -> new EnumMap<>(ExporterKind.class))
                        .computeIfAbsent(gpu.exporter(), exporter -> new ArrayList<>())
                        .add(gpu));
        var chosen = new HashMap<Found, T>();
        for (var offers : byNode.values()) {
            List<Found> best = List.of();
            long most = -1;
            for (List<Found> offer : offers.values()) {
                long count = offer.stream().map(found::get).filter(measured).count();
                // GPUs beyond the allocation must not make an exporter win.
                count = allocated == null ? count : Math.min(count, allocated);
                if (count > most) {
                    best = offer;
                    most = count;
                }
            }
            best.forEach(gpu -> chosen.put(gpu, requireNonNull(found.get(gpu))));
        }
        if (allocated != null && chosen.size() > allocated) {
            chosen.keySet().removeAll(earlier);
        }
        return chosen;
    }

    /** By node, and then by the GPU's name. */
    static <T> Map<String, Map<String, T>> named(Map<Found, T> gpus) {
        var ids = gpus.keySet().stream()
                .collect(groupingBy(Found::node, Collectors.mapping(Found::id, Collectors.toList())));
        var named = new TreeMap<String, Map<String, T>>();
        gpus.forEach((gpu, value) -> named.computeIfAbsent(gpu.node(), node -> new TreeMap<>())
                .put(gpu.id().nameAmong(ids.getOrDefault(gpu.node(), List.of())), value));
        return named;
    }
}
