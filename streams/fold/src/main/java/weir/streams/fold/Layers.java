package weir.streams.fold;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.apache.avro.Schema;
import org.apache.avro.generic.IndexedRecord;
import weir.schemas.avro.Step;
import weir.streams.avro.Facts;
import weir.streams.avro.Layer;
import weir.streams.avro.Rank;
import weir.streams.avro.StepLayer;

/**
 * Merges records field by field. Each field keeps the value of the best-ranked claim that has one, so neither order nor
 * repetition matters. Claims that win no field are dropped, which bounds the state by the number of fields.
 *
 * @param <L> a rank with a record, whose nullable fields take part
 */
final class Layers<L> {
    static final Comparator<Rank> BEST_FIRST = Comparator.comparing(Rank::getPhase)
            .thenComparingInt(Rank::getAuthority)
            .thenComparingLong(Rank::getStamp)
            .thenComparingLong(Rank::getSequence)
            .reversed();

    static final Layers<Layer> OF_RUN = new Layers<>(Layer::getRank, Layer::getFacts, Facts.getClassSchema());
    static final Layers<StepLayer> OF_STEP =
            new Layers<>(StepLayer::getRank, StepLayer::getStep, Step.getClassSchema());

    private final Function<L, Rank> rank;
    private final Function<L, IndexedRecord> content;
    private final int[] fields;

    private Layers(Function<L, Rank> rank, Function<L, IndexedRecord> content, Schema schema) {
        this.rank = rank;
        this.content = content;
        this.fields = schema.getFields().stream()
                .filter(field -> field.schema().isNullable())
                .mapToInt(Schema.Field::pos)
                .toArray();
    }

    /** Returns the layers, best first, with one more merged in. The records passed in are changed. */
    List<L> add(List<L> layers, L added) {
        var all = new ArrayList<>(layers);
        int at = 0;
        while (at < all.size() && BEST_FIRST.compare(rank.apply(all.get(at)), rank.apply(added)) < 0) {
            at++;
        }
        if (at < all.size() && BEST_FIRST.compare(rank.apply(all.get(at)), rank.apply(added)) == 0) {
            breakTies(content.apply(all.get(at)), content.apply(added));
        } else {
            all.add(at, added);
        }
        return withoutBeaten(all);
    }

    /** Fills each empty field of {@code into} from the first layer that has it. */
    <R extends IndexedRecord> R flatten(List<L> bestFirst, R into) {
        for (L layer : bestFirst) {
            var record = content.apply(layer);
            for (int field : fields) {
                Object value = record.get(field);
                if (value != null && into.get(field) == null) {
                    into.put(field, value);
                }
            }
        }
        return into;
    }

    static <R extends IndexedRecord> R copy(R from, R into) {
        for (int field = 0; field < from.getSchema().getFields().size(); field++) {
            into.put(field, from.get(field));
        }
        return into;
    }

    /** Any rule would do that ignores which came first. This one prefers a value to an empty one. */
    private void breakTies(IndexedRecord kept, IndexedRecord other) {
        for (int field : fields) {
            Object mine = kept.get(field);
            Object theirs = other.get(field);
            if (theirs != null && (mine == null || isLess(mine, theirs))) {
                kept.put(field, theirs);
            }
        }
    }

    private static boolean isLess(Object one, Object other) {
        if (one instanceof Long first && other instanceof Long second) {
            return first < second;
        }
        return one.toString().compareTo(other.toString()) < 0;
    }

    private List<L> withoutBeaten(List<L> bestFirst) {
        var taken = new boolean[fields.length];
        var kept = new ArrayList<L>(bestFirst.size());
        for (L layer : bestFirst) {
            var record = content.apply(layer);
            // The best layer stays even if it is empty, because it gives the phase.
            boolean wins = kept.isEmpty();
            for (int at = 0; at < fields.length; at++) {
                if (record.get(fields[at]) == null) {
                    continue;
                }
                if (taken[at]) {
                    record.put(fields[at], null);
                } else {
                    taken[at] = true;
                    wins = true;
                }
            }
            if (wins) {
                kept.add(layer);
            }
        }
        return kept;
    }
}
