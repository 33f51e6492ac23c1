package weir.streams.topology.ledger;

import java.util.ArrayList;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Charge;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.Charges;
import weir.streams.fold.usage.Corrections;
import weir.streams.topology.store.StateStores;
import weir.streams.topology.store.StatefulProcessor;

/**
 * Turns each change of a run into new minus old, hour by hour. What has been charged for a run follows from the run and
 * the latest tick alone, so nothing need be stored for one that has ended.
 */
final class SliceByHour {
    private static final String ACCRUING = "usage-accruing";
    private static final String TICK = "usage-tick";

    private final ProcessorContext<String, Usage> context;
    private final KeyValueStore<String, Charge> accruing;
    private final KeyValueStore<String, Long> ticks;
    private long tick;

    private SliceByHour(ProcessorContext<String, Usage> context) {
        this.context = context;
        accruing = context.getStateStore(ACCRUING);
        ticks = context.getStateStore(TICK);
        tick = Objects.requireNonNullElse(ticks.get(TICK), 0L);
    }

    static StatefulProcessor<UsageInput, Usage> supplier() {
        return StatefulProcessor.of(
                Set.of(StateStores.onDisk(ACCRUING, Charge.class), StateStores.inMemory(TICK, Serdes.Long())),
                context -> new SliceByHour(context)::process);
    }

    private void process(Record<String, UsageInput> record) {
        if (record.value() instanceof UsageInput.OfRun run) {
            correct(run.key(), Charges.of(run.before()), Charges.of(run.after()), record.timestamp());
        } else if (record.value() instanceof UsageInput.OfTick later && later.time() > tick) {
            accrue(later.time(), record.timestamp());
        }
    }

    private void correct(String runKey, @Nullable Charge before, @Nullable Charge after, long heard) {
        if (Objects.equals(before, after)) {
            return;
        }
        var corrections = new Corrections();
        corrections.withdraw(before, tick);
        corrections.add(after, tick);
        if (accrues(after)) {
            accruing.put(runKey, after);
        } else if (accrues(before)) {
            accruing.put(runKey, null);
        }
        forward(corrections, heard);
    }

    private void accrue(long time, long heard) {
        long earlier = tick;
        tick = time;
        ticks.put(TICK, time);
        var corrections = new Corrections();
        var overdue = new ArrayList<String>();
        StateStores.forEach(accruing, "", (runKey, charge) -> {
            corrections.accrue(charge, earlier, time);
            if (!accrues(charge)) {
                overdue.add(runKey);
            }
        });
        overdue.forEach(runKey -> accruing.put(runKey, null));
        forward(corrections, heard);
    }

    private boolean accrues(@Nullable Charge charge) {
        return charge != null && charge.getRunning() && charge.getEndTime() > tick;
    }

    private void forward(Corrections corrections, long heard) {
        corrections.nonZero().forEach(usage -> context.forward(new Record<>(usage.getUsageKey(), usage, heard)));
    }
}
