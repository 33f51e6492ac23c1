package weir.streams.views.waste;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.stream.Stream;
import weir.schemas.avro.Run;

/** Sums of waste under their names. Of single runs it keeps only as many as will be shown. For one thread. */
public final class WasteTally {
    /**
     * @param names one for each dimension; empty where it is unknown
     * @param runKey empty unless the row is one run's
     */
    public record Row(List<String> names, String runKey, Waste waste) {}

    private final List<WasteDimension> by;
    private final Comparator<Row> worstFirst;
    private final int limit;
    private final Runnable beforeRow;
    private final Map<List<String>, Waste> groups = new HashMap<>();
    private final Queue<Row> runs;
    private Waste total = Waste.NONE;

    /** @param beforeRow is run before each row is kept, and may throw to end the work */
    public WasteTally(List<WasteDimension> by, WasteOrder order, int limit, Runnable beforeRow) {
        this.by = by;
        this.limit = limit;
        this.beforeRow = beforeRow;
        worstFirst = Comparator.comparing(Row::waste, order.worstFirst())
                .thenComparing(row -> row.names().toString())
                .thenComparing(Row::runKey);
        runs = new PriorityQueue<>(worstFirst.reversed());
    }

    /** @param ancestors the accounts whose rows include it too */
    public void add(Run run, Waste waste, List<String> ancestors) {
        total = total.plus(waste);
        List<String> names = by.stream().map(dimension -> dimension.of(run)).toList();
        if (listsRuns()) {
            runs.add(new Row(names, run.getRunKey(), waste));
            if (runs.size() > limit) {
                runs.remove();
            } else {
                beforeRow.run();
            }
            return;
        }
        addTo(names, waste);
        int account = by.indexOf(WasteDimension.ACCOUNT);
        for (int at = 0; account >= 0 && at < ancestors.size(); at++) {
            var above = new ArrayList<>(names);
            above.set(account, ancestors.get(at));
            addTo(above, waste);
        }
    }

    public List<WasteDimension> by() {
        return by;
    }

    public boolean listsRuns() {
        return by.contains(WasteDimension.JOB);
    }

    /** The worst first. */
    public List<Row> rows() {
        return Stream.concat(
                        runs.stream(),
                        groups.entrySet().stream().map(group -> new Row(group.getKey(), "", group.getValue())))
                .sorted(worstFirst)
                .limit(limit)
                .toList();
    }

    /** Counts every run once, whatever rows are left out or include others. */
    public Waste total() {
        return total;
    }

    private void addTo(List<String> names, Waste waste) {
        if (!groups.containsKey(names)) {
            beforeRow.run();
        }
        groups.merge(names, waste, Waste::plus);
    }
}
