package weir.schemas.slurm;

import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * The eight TRESUsageIn or TRESUsageOut columns of a step, as one text: {@code cpu=1500,mem=90:45:60:1:1:30:0:0}. A
 * resource's figures stand in the order of {@link Figure}, and one that was not measured is empty. Most steps have one
 * task, so a single number stands for that total, average, largest and least, on node 0 and in task 0.
 */
@SuppressWarnings("EnumOrdinal") // The order is the format.
public final class StepUsage {
    private static final long NONE = -1;
    private static final List<Figure> FIGURES = List.of(Figure.values());

    /** CPU time is in milliseconds, and sizes are in bytes. A node is its place in the step's node list. */
    public enum Figure {
        TOTAL("Tot", "tot"),
        AVERAGE("Ave", "ave"),
        MAX("Max", "max"),
        MAX_NODE("MaxNode", "max_nodeid"),
        MAX_TASK("MaxTask", "max_taskid"),
        MIN("Min", "min"),
        MIN_NODE("MinNode", "min_nodeid"),
        MIN_TASK("MinTask", "min_taskid");

        private final String title;
        private final String field;

        Figure(String title, String field) {
            this.title = title;
            this.field = field;
        }

        /** How the name of sacct's column ends. */
        public String title() {
            return title;
        }

        /** How the name ends on the wire and in the step table. */
        public String field() {
            return field;
        }

        public boolean isNode() {
            return this == MAX_NODE || this == MIN_NODE;
        }

        public boolean isAmount() {
            return !isNode() && this != MAX_TASK && this != MIN_TASK;
        }

        private long ofOneTask(long amount) {
            return isAmount() ? amount : 0;
        }
    }

    private final Map<String, long[]> byResource = new TreeMap<>();

    /** A negative value is Slurm's "not measured". */
    public void put(String resource, Figure figure, long value) {
        if (value >= 0) {
            byResource.computeIfAbsent(resource, name -> unmeasured())[figure.ordinal()] = value;
        }
    }

    /** One figure of each resource that has it. */
    public static Map<String, Long> read(@Nullable String packed, Figure figure) {
        var found = new TreeMap<String, Long>();
        for (String entry : Splitter.on(',').omitEmptyStrings().split(packed == null ? "" : packed)) {
            int equals = entry.lastIndexOf('=');
            List<String> values = Splitter.on(':').splitToList(entry.substring(equals + 1));
            boolean isWhole = values.size() == FIGURES.size();
            Long value = Longs.tryParse(values.get(isWhole ? figure.ordinal() : 0));
            if (equals > 0 && value != null) {
                found.put(entry.substring(0, equals), isWhole ? value : figure.ofOneTask(value));
            }
        }
        return found;
    }

    @Override
    public String toString() {
        var text = new StringBuilder();
        byResource.forEach((resource, values) -> {
            text.append(text.isEmpty() ? "" : ",").append(resource);
            int written = isOfOneTask(values) ? 1 : values.length;
            for (int at = 0; at < written; at++) {
                text.append(at == 0 ? '=' : ':');
                if (values[at] != NONE) {
                    text.append(values[at]);
                }
            }
        });
        return text.toString();
    }

    private static boolean isOfOneTask(long[] values) {
        for (Figure figure : FIGURES) {
            if (values[0] == NONE || values[figure.ordinal()] != figure.ofOneTask(values[0])) {
                return false;
            }
        }
        return true;
    }

    private static long[] unmeasured() {
        long[] values = new long[FIGURES.size()];
        Arrays.fill(values, NONE);
        return values;
    }
}
