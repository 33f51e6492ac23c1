package weir.connectors.slurm.accounting;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import com.google.common.primitives.Longs;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Step;
import weir.schemas.slurm.HostList;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.StepUsage;
import weir.schemas.slurm.StepUsage.Figure;

/** Reads the columns that only describe a step's usage further. One that makes no sense is unknown, and costs no row. */
final class SacctUsage {
    /** In the order of {@link Figure}. */
    private static final List<SacctColumn> IN = columns("TRESUsageIn");

    private static final List<SacctColumn> OUT = columns("TRESUsageOut");

    /** Such as 101.63K, which a spreadsheet may have given a decimal comma. */
    private static final Pattern ROUNDED = Pattern.compile("(\\d{1,15}(?:[.,]\\d{1,2})?)([KMGT]?)");

    private SacctUsage() {}

    static void addTo(Step step, SacctRow fields) {
        Supplier<List<String>> nodes = Suppliers.memoize(() -> HostList.expandOrEmpty(step.getNodeList()));
        step.setUsageIn(usage(fields, IN, nodes));
        step.setUsageOut(usage(fields, OUT, nodes));
        step.setConsumedEnergyJoules(joules(fields));
        // Only with --noconvert is it exact, and then it is in K.
        String frequency = fields.value(SacctColumn.AVERAGE_FREQUENCY);
        step.setAverageCpuKilohertz(frequency == null ? null : Longs.tryParse(frequency.replace("K", "")));
        String min = fields.value(SacctColumn.MIN_FREQUENCY);
        String max = fields.value(SacctColumn.MAX_FREQUENCY);
        String governor = fields.value(SacctColumn.GOVERNOR);
        if (min != null && max != null && governor != null) {
            step.setReqCpuFrequency(min + "," + max + "," + governor);
        }
    }

    static @Nullable Long number(SacctRow fields, SacctColumn column) {
        String text = fields.value(column);
        return text == null ? null : Longs.tryParse(text);
    }

    /** The exact figure if the row has it. The rounded one's suffixes are powers of 1,000, unlike those of sizes. */
    static @Nullable Long joules(SacctRow fields) {
        Long exact = number(fields, SacctColumn.ENERGY);
        String text = fields.value(SacctColumn.ROUNDED_ENERGY);
        if (exact != null || text == null) {
            return exact;
        }
        Matcher rounded = ROUNDED.matcher(text.toUpperCase(Locale.ROOT));
        if (!rounded.matches()) {
            return null;
        }
        int power = rounded.group(2).isEmpty() ? 0 : 1 + "KMGT".indexOf(rounded.group(2));
        return Math.round(Double.parseDouble(rounded.group(1).replace(',', '.')) * Math.pow(1000, power));
    }

    /** Null without the averages: the totals and peaks alone have fields of their own. */
    private static @Nullable String usage(SacctRow fields, List<SacctColumn> columns, Supplier<List<String>> nodes) {
        if (fields.text(columns.get(1)) == null) {
            return null;
        }
        var usage = new StepUsage();
        var column = columns.iterator();
        for (Figure figure : Figure.values()) {
            String list = fields.text(column.next());
            for (String entry : Splitter.on(',').split(list == null ? "" : list)) {
                int equals = entry.indexOf('=');
                if (equals > 0) {
                    String resource = entry.substring(0, equals);
                    String text = entry.substring(equals + 1);
                    usage.put(resource, figure, figure.isNode() ? place(text, nodes) : value(resource, figure, text));
                }
            }
        }
        return usage.toString();
    }

    /** sacct prints a place beyond the list as (null). */
    private static long place(String node, Supplier<List<String>> nodes) {
        return node.equals("(null)") ? nodes.get().size() : nodes.get().indexOf(node);
    }

    private static long value(String resource, Figure figure, String text) {
        try {
            return resource.equals("cpu") && figure.isAmount()
                    ? 1000 * SlurmTime.parseSeconds(text).orElse(-1)
                    : Size.parse(text, 1);
        } catch (IllegalArgumentException notAFigure) {
            return -1;
        }
    }

    private static List<SacctColumn> columns(String prefix) {
        return List.of(Figure.values()).stream()
                .map(figure -> SacctColumn.titled(prefix + figure.title()))
                .toList();
    }
}
