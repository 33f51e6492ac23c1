package weir.deploy.api.query;

import static java.util.stream.Collectors.joining;
import static weir.deploy.api.query.JobColumn.text;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.query.JobColumn.Overflow;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.CpuFrequency;
import weir.schemas.slurm.HostList;
import weir.schemas.slurm.StepUsage;
import weir.schemas.slurm.StepUsage.Figure;

/** sacct's columns for what a step's tasks used: averages, extremes and where they were, energy and frequencies. */
public final class StepColumns {
    private static final Function<Step, @Nullable String> IN = Step::getUsageIn;
    private static final Function<Step, @Nullable String> OUT = Step::getUsageOut;

    static final List<JobColumn> ALL = all();

    private StepColumns() {}

    public static boolean has(JobColumn column) {
        return ALL.stream().anyMatch(own -> own.name().equals(column.name()));
    }

    /** Whether the step's usage has yet to reach Slurm, as opposed to Weir not having kept it. */
    public static boolean isUnreported(Step step) {
        return step.getUsageIn() == null && step.getTotalCpuMicros() == null && step.getReqCpuFrequency() != null;
    }

    private static List<JobColumn> all() {
        var columns = new ArrayList<JobColumn>();
        columns.add(amount("AveCPU", 10, IN, "cpu", Figure.AVERAGE));
        columns.add(amount("AveDiskRead", 14, IN, "fs/disk", Figure.AVERAGE));
        columns.add(amount("AveDiskWrite", 14, OUT, "fs/disk", Figure.AVERAGE));
        columns.add(amount("AvePages", 10, IN, "pages", Figure.AVERAGE));
        columns.add(amount("AveRSS", 10, IN, "mem", Figure.AVERAGE));
        columns.add(amount("AveVMSize", 10, IN, "vmem", Figure.AVERAGE));
        columns.add(amount("MaxDiskRead", 12, IN, "fs/disk", Figure.MAX));
        columns.add(amount("MaxDiskWrite", 12, OUT, "fs/disk", Figure.MAX));
        columns.add(amount("MaxPages", 8, IN, "pages", Figure.MAX));
        columns.add(amount("MinCPU", 10, IN, "cpu", Figure.MIN));
        columns.addAll(places("MaxDiskRead", 15, 15, IN, "fs/disk"));
        columns.addAll(places("MaxDiskWrite", 16, 16, OUT, "fs/disk"));
        columns.addAll(places("MaxPages", 12, 14, IN, "pages"));
        columns.addAll(places("MaxRSS", 10, 10, IN, "mem"));
        columns.addAll(places("MaxVMSize", 14, 14, IN, "vmem"));
        columns.addAll(places("MinCPU", 10, 10, IN, "cpu"));
        for (Figure figure : Figure.values()) {
            columns.add(everyResource("TRESUsageIn", IN, figure));
            columns.add(everyResource("TRESUsageOut", OUT, figure));
        }
        columns.add(text(
                "AveCPUFreq",
                10,
                (row, as) ->
                        as.frequency(row.either(run -> null, step -> orZero(step, step.getAverageCpuKilohertz())))));
        columns.add(text("ConsumedEnergy", 14, (row, as) -> as.energy(energy(row))));
        columns.add(new JobColumn("ConsumedEnergyRaw", 17, Overflow.SPILL, (row, as) -> energy(row)));
        columns.add(frequency("ReqCPUFreqMin", 13, 0));
        columns.add(frequency("ReqCPUFreqMax", 13, 1));
        columns.add(frequency("ReqCPUFreq", 10, 1));
        columns.add(frequency("ReqCPUFreqGov", 13, 2));
        return List.copyOf(columns);
    }

    private static JobColumn amount(
            String name, int width, Function<Step, @Nullable String> usage, String resource, Figure figure) {
        return text(name, width, (row, as) -> {
            Long amount = figures(row, usage, figure).get(resource);
            if (amount == null) {
                return null;
            }
            return resource.equals("fs/disk") ? as.transferred(amount) : as.usage(resource, amount);
        });
    }

    /** The node and the task that had the extreme of this name. */
    private static List<JobColumn> places(
            String name, int nodeWidth, int taskWidth, Function<Step, @Nullable String> usage, String resource) {
        Figure node = name.startsWith("Min") ? Figure.MIN_NODE : Figure.MAX_NODE;
        Figure task = name.startsWith("Min") ? Figure.MIN_TASK : Figure.MAX_TASK;
        return List.of(
                text(name + "Node", nodeWidth, (row, as) -> {
                    Long place = figures(row, usage, node).get(resource);
                    return place == null ? null : node(nodes(row), place, "");
                }),
                new JobColumn(
                        name + "Task",
                        taskWidth,
                        Overflow.SPILL,
                        (row, as) -> figures(row, usage, task).get(resource)));
    }

    private static JobColumn everyResource(String prefix, Function<Step, @Nullable String> usage, Figure figure) {
        String name = prefix + figure.title();
        return text(name, name.length(), (row, as) -> {
            Map<String, Long> figures = figures(row, usage, figure);
            List<String> nodes = figure.isNode() && !figures.isEmpty() ? nodes(row) : List.of();
            return figures.entrySet().stream()
                    .map(entry -> entry.getKey() + "=" + show(entry, figure, nodes, as))
                    .sorted()
                    .collect(joining(","));
        });
    }

    private static String show(Map.Entry<String, Long> entry, Figure figure, List<String> nodes, Notation as) {
        if (figure.isNode()) {
            return node(nodes, entry.getValue(), "(null)");
        }
        return figure.isAmount()
                ? as.usage(entry.getKey(), entry.getValue())
                : entry.getValue().toString();
    }

    private static JobColumn frequency(String name, int width, int place) {
        return text(
                name,
                width,
                (row, as) -> row.either(run -> CpuFrequency.UNKNOWN, step -> {
                    List<String> asked = Splitter.on(',').splitToList(String.valueOf(step.getReqCpuFrequency()));
                    return asked.size() == 3 ? asked.get(place) : null;
                }));
    }

    private static @Nullable Long energy(Row row) {
        return row.either(Run::getConsumedEnergyJoules, step -> orZero(step, step.getConsumedEnergyJoules()));
    }

    /** Slurm's row for a step begins with zeros. */
    private static @Nullable Long orZero(Step step, @Nullable Long figure) {
        return figure == null && isUnreported(step) ? Long.valueOf(0) : figure;
    }

    private static Map<String, Long> figures(Row row, Function<Step, @Nullable String> usage, Figure figure) {
        return StepUsage.read(row.either(run -> null, usage), figure);
    }

    private static String node(List<String> nodes, long place, String otherwise) {
        return place >= 0 && place < nodes.size() ? nodes.get((int) place) : otherwise;
    }

    private static List<String> nodes(Row row) {
        return HostList.expandOrEmpty(row.either(run -> null, Step::getNodeList));
    }
}
