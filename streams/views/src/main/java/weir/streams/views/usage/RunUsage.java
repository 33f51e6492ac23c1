package weir.streams.views.usage;

import static java.util.Objects.requireNonNullElse;

import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedMap;
import java.util.function.BiConsumer;
import weir.schemas.avro.Charge;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.Charges;
import weir.streams.fold.usage.Corrections;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.views.index.TimeRange;

/** What one run is charged within a period, by the ledger's own arithmetic. */
public final class RunUsage {
    private RunUsage() {}

    /** Its share of a total over this time and this filter's GPU types. */
    public static Usage within(Run run, TimeRange time, RunFilter filter, long now) {
        var total = new Usage();
        for (Usage slice :
                slices(run, new UsageQuery(time.start(), time.end(), ZoneOffset.UTC, List.of(), filter), 0, now)) {
            byGpuType(run, slice, (type, share) -> {
                if (filter.passes(RunLabels.of(run, type))) {
                    UsageTotals.add(total, share);
                }
            });
        }
        return total;
    }

    /** Cut at {@code cut} and wherever the query's groups change. The hour of each slice is its first. */
    static List<Usage> slices(Run run, UsageQuery query, long cut, long now) {
        Charge charge = Charges.credible(
                run,
                () -> requireNonNullElse(run.getStartTime(), 0L) + requireNonNullElse(run.getElapsedSeconds(), 0L),
                now,
                remark -> {});
        if (charge == null) {
            return List.of();
        }
        long start = charge.getStartTime();
        long end = charge.getRunning() ? Math.max(start, Math.min(now, charge.getEndTime())) : charge.getEndTime();
        // A run of no length still counts as started.
        long until = Math.min(query.end(), Math.max(end, start + 1));
        var slices = new ArrayList<Usage>(1);
        for (long at = Math.max(query.start(), start); at < until; ) {
            long next = at < cut ? Math.min(cut, until) : until;
            for (Dimension dimension : query.by()) {
                next = Math.min(next, dimension.nextChange(Hours.down(at), query.zone()));
            }
            Usage slice = Corrections.between(charge, at, Math.min(next, end));
            slice.setRunsStarted(at == start ? 1 : 0);
            if (!UsageTotals.isZero(slice)) {
                slices.add(slice);
            }
            at = next;
        }
        return slices;
    }

    /** A run with GPUs of several types is shared among them by their number. */
    static void byGpuType(Run run, Usage slice, BiConsumer<String, Usage> action) {
        SortedMap<String, Long> types = RunLabels.gpusByType(run);
        if (types.size() == 1) {
            action.accept(types.firstKey(), slice);
            return;
        }
        long all = types.values().stream().mapToLong(Long::longValue).sum();
        long done = 0;
        for (var type : types.entrySet()) {
            action.accept(type.getKey(), UsageTotals.part(slice, done, done + type.getValue(), all));
            done += type.getValue();
        }
    }
}
