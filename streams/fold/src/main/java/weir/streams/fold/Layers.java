package weir.streams.fold;

import java.util.Arrays;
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
    static final Comparator<Rank> BEST_FIRST = Layers::compare;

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

    /**
     * Merges one more into the layers, which stay best first. The list and the records passed in are changed.
     *
     * @return whether it advanced the phase or changed the value of a field
     */
    boolean add(List<L> layers, L added) {
        if (layers.isEmpty()) {
            return layers.add(added);
        }
        int at = 0;
        int order = -1;
        while (at < layers.size() && (order = compare(rank.apply(layers.get(at)), rank.apply(added))) < 0) {
            at++;
        }
        boolean tied = order == 0;
        boolean news = at == 0
                && rank.apply(added).getPhase() != rank.apply(layers.get(0)).getPhase();
        // The best layer stays even if it is empty, because it gives the phase.
        boolean wins = at == 0;
        var said = content.apply(added);
        var into = tied ? content.apply(layers.get(at)) : said;
        var records = new IndexedRecord[layers.size()];
        Arrays.setAll(records, each -> content.apply(layers.get(each)));
        for (int field : fields) {
            Object value = said.get(field);
            if (value == null) {
                continue;
            }
            int holder = 0;
            Object held = null;
            while (holder < records.length && (held = records[holder].get(field)) == null) {
                holder++;
            }
            if (held != null && (holder < at || (tied && holder == at && !isLess(held, value)))) {
                said.put(field, null);
                continue;
            }
            wins = true;
            news |= !value.equals(held);
            if (held != null) {
                records[holder].put(field, null);
            }
            into.put(field, value);
        }
        if (wins) {
            if (!tied) {
                layers.add(at, added);
            }
            layers.subList(at + 1, layers.size()).removeIf(this::isEmpty);
        }
        return news;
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

    /** Breaks a tie. Any rule would do that ignores which came first; this one prefers a value to an empty one. */
    private static boolean isLess(Object one, Object other) {
        if (one instanceof Long first && other instanceof Long second) {
            return first < second;
        }
        return one.toString().compareTo(other.toString()) < 0;
    }

    private boolean isEmpty(L layer) {
        var record = content.apply(layer);
        for (int field : fields) {
            if (record.get(field) != null) {
                return false;
            }
        }
        return true;
    }

    private static int compare(Rank one, Rank other) {
        int order = other.getPhase().compareTo(one.getPhase());
        order = order != 0 ? order : Integer.compare(other.getAuthority(), one.getAuthority());
        order = order != 0 ? order : Long.compare(other.getStamp(), one.getStamp());
        return order != 0 ? order : Long.compare(other.getSequence(), one.getSequence());
    }
}
