package weir.connectors.slurm.accounting.worker;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import weir.connectors.runtime.log.Position;
import weir.schemas.avro.Lookup;

/** The lookups in hand, one for each job however often it was asked for. */
final class WaitingLookups {
    private record Job(String cluster, long id) {}

    /** @param requests all that this lookup answers */
    record Item(Lookup lookup, List<Position> requests) {
        private Item and(Item later) {
            requests.addAll(later.requests);
            var widest = new Lookup(
                    lookup.getCluster(),
                    lookup.getJobId(),
                    lookup.getWholeGroup() || later.lookup.getWholeGroup(),
                    Math.min(lookup.getSinceTime(), later.lookup.getSinceTime()));
            return new Item(widest, requests);
        }
    }

    private final Map<Job, Item> waiting = new LinkedHashMap<>();
    private int requests;

    void add(Lookup lookup, List<Position> positions) {
        waiting.merge(
                new Job(lookup.getCluster(), lookup.getJobId()),
                new Item(lookup, new ArrayList<>(positions)),
                Item::and);
        requests += positions.size();
    }

    int jobs() {
        return waiting.size();
    }

    int requests() {
        return requests;
    }

    /** Removes the oldest lookup, and the next ones of its cluster. */
    List<Item> takeBatch(int most) {
        String cluster = waiting.keySet().iterator().next().cluster();
        return take(lookup -> lookup.getCluster().equals(cluster), most);
    }

    List<Item> take(Predicate<Lookup> wanted, int most) {
        var taken = new ArrayList<Item>();
        for (var items = waiting.values().iterator(); items.hasNext() && taken.size() < most; ) {
            Item item = items.next();
            if (wanted.test(item.lookup)) {
                items.remove();
                taken.add(item);
                requests -= item.requests.size();
            }
        }
        return taken;
    }
}
