package weir.streams.topology.ledger;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Objects;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Charge;
import weir.streams.avro.ChargeSlice;
import weir.streams.fold.usage.Corrections;
import weir.streams.topology.store.StateStores;

/**
 * Turns each change of a charge into new minus old, hour by hour. A running run that is in the store of the accruing
 * has been charged up to the latest tick, and every other run in full.
 */
final class SliceByHour {
    /** A run that is past its limit stays among the accruing this long, so that a tick from a wrong clock can be undone. */
    private static final long REVERSIBLE_SECONDS = Duration.ofDays(366).toSeconds();

    /** Keeps one transaction short. Slices of over a day that go beyond it wait in the backlog. */
    private static final long MOST_HOURS_AT_ONCE = 100_000;

    private static final long SHORT_HOURS = 25;
    private static final int MOST_CELLS_HELD = 20_000;

    private final LedgerOutput output;
    private final KeyValueStore<String, Charge> accruing;
    private final KeyValueStore<String, Long> ticks;
    private final KeyValueStore<String, ChargeSlice> backlog;
    private final Corrections corrections = new Corrections();
    private long tick;
    private long hoursSliced;

    /** The number of the last entry in the backlog, or 0 while it is empty. */
    private long lastInBacklog;

    SliceByHour(ProcessingContext context, LedgerOutput output) {
        this.output = output;
        accruing = context.getStateStore(LedgerStores.ACCRUING);
        ticks = context.getStateStore(LedgerStores.TICK);
        backlog = context.getStateStore(LedgerStores.BACKLOG);
        tick = Objects.requireNonNullElse(ticks.get(LedgerStores.TICK), 0L);
        StateStores.forEach(backlog, "", (key, slice) -> lastInBacklog = Long.parseLong(key));
    }

    void replace(String runKey, @Nullable Charge before, @Nullable Charge after) {
        if (Objects.equals(before, after)) {
            return;
        }
        Charge accrued = before != null && before.getRunning() ? accruing.get(runKey) : null;
        if (accrued != null) {
            whole(accrued, tick, -1);
        } else if (before != null) {
            whole(before, Long.MAX_VALUE, -1);
        }
        if (after != null) {
            whole(after, after.getRunning() ? tick : Long.MAX_VALUE, 1);
        }
        if (after != null && after.getRunning() && after.getEndTime() > tick - REVERSIBLE_SECONDS) {
            accruing.put(runKey, after);
        } else if (accrued != null) {
            accruing.put(runKey, null);
        }
    }

    /** Has the totals of the charge's hours published again. */
    void republish(Charge charge) {
        whole(charge, charge.getRunning() ? tick : Long.MAX_VALUE, 0);
    }

    /** The latest tick counts, also if it is earlier than the last: a clock that was ahead has been set right. */
    void tick(long time) {
        long from = Math.min(tick, time);
        long until = Math.max(tick, time);
        int sign = time > tick ? 1 : -1;
        tick = time;
        ticks.put(LedgerStores.TICK, time);
        var overdue = new ArrayList<String>();
        StateStores.forEach(accruing, "", (runKey, charge) -> {
            slice(charge, from, until, sign);
            if (charge.getEndTime() <= from - REVERSIBLE_SECONDS) {
                overdue.add(runKey);
            }
        });
        overdue.forEach(runKey -> accruing.put(runKey, null));
    }

    boolean hasBacklog() {
        return lastInBacklog > 0;
    }

    void workOffBacklog() {
        while (hasBacklog() && hoursSliced < MOST_HOURS_AT_ONCE) {
            var first = StateStores.page(backlog, "", 1).get(0);
            backlog.put(first.key, null);
            sliceNow(
                    first.value.getCharge(),
                    first.value.getFromTime(),
                    first.value.getUntilTime(),
                    first.value.getSign());
            if (Long.parseLong(first.key) == lastInBacklog) {
                lastInBacklog = 0;
            }
        }
    }

    /** Sends what has gathered. To be called before each commit. */
    void flush() {
        send();
        hoursSliced = 0;
    }

    private void whole(Charge charge, long until, int sign) {
        corrections.countStart(charge, sign);
        slice(charge, charge.getStartTime(), until, sign);
    }

    private void slice(Charge charge, long earliest, long latest, int sign) {
        long from = Math.max(earliest, charge.getStartTime());
        long until = Math.min(latest, charge.getEndTime());
        if (from >= until) {
            return;
        }
        if (Corrections.hours(from, until) > SHORT_HOURS && (hasBacklog() || hoursSliced >= MOST_HOURS_AT_ONCE)) {
            backlog.put(LedgerStores.sortable(++lastInBacklog), new ChargeSlice(charge, from, until, sign));
        } else {
            sliceNow(charge, from, until, sign);
        }
    }

    private void sliceNow(Charge charge, long from, long until, int sign) {
        hoursSliced += Corrections.hours(from, until);
        corrections.slice(charge, from, until, sign);
        if (corrections.size() > MOST_CELLS_HELD) {
            send();
        }
    }

    private void send() {
        corrections.take().forEach(usage -> output.usage(new Record<>(usage.getUsageKey(), usage, output.now())));
    }
}
