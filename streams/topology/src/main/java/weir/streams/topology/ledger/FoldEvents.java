package weir.streams.topology.ledger;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import weir.schemas.Events;
import weir.schemas.Runs;
import weir.schemas.avro.DbdFlushJobs;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.avro.Tick;
import weir.schemas.serde.StateSerde;
import weir.streams.avro.JobHistory;
import weir.streams.avro.LedgerState;
import weir.streams.avro.StepHistory;
import weir.streams.fold.JobFold;
import weir.streams.fold.StepListener;
import weir.streams.topology.ledger.JobPages.Page;
import weir.streams.topology.store.NamedSink;
import weir.streams.topology.store.StateStores;
import weir.streams.topology.store.StatefulProcessor;
import weir.streams.topology.store.StoreSweep;

/** Folds each event into its job's history, and passes on only what visibly changed. */
final class FoldEvents {
    static final NamedSink<Run> TO_JOBS = new NamedSink<>("to-jobs");
    static final NamedSink<Step> TO_STEPS = new NamedSink<>("to-steps");

    private static final String HISTORIES = "job-histories";
    private static final String STEPS = "step-histories";
    private static final String STATE = "ledger-state";
    private static final int PAGES_AT_ONCE = 1000;

    private final ProcessorContext<String, UsageInput> context;
    private final LedgerTopology.Settings settings;
    private final LedgerTopology.Listener listener;
    private final KeyValueStore<String, JobHistory> histories;
    private final KeyValueStore<String, LedgerState> states;
    private final JobPages pages;
    private final StoredSteps steps;
    private final LedgerState state;
    private Cancellable publishing = () -> {};

    private FoldEvents(
            ProcessorContext<String, UsageInput> context,
            LedgerTopology.Settings settings,
            LedgerTopology.Listener listener) {
        this.context = context;
        this.settings = settings;
        this.listener = listener;
        histories = context.getStateStore(HISTORIES);
        states = context.getStateStore(STATE);
        steps = new StoredSteps(context.getStateStore(STEPS));
        pages = new JobPages(histories, steps, this::flushes);
        var stored = states.get(STATE);
        state = stored != null ? stored : new LedgerState(0L, new HashMap<>(), null);
        if (state.getWithheldFrom() != null) {
            beginPublishing();
        }
        StoreSweep.schedule(context, histories, this::expire);
    }

    static ProcessorSupplier<String, Event, String, UsageInput> supplier(
            LedgerTopology.Settings settings, LedgerTopology.Listener listener) {
        return StatefulProcessor.of(
                Set.of(
                        StateStores.onDisk(HISTORIES, JobHistory.class),
                        StateStores.onDisk(STEPS, StepHistory.class),
                        StateStores.inMemory(STATE, StateSerde.of(LedgerState.class))),
                context -> new FoldEvents(context, settings, listener)::process);
    }

    private void process(Record<String, Event> record) {
        Event event = record.value();
        if (event == null) {
            return;
        }
        if (event.getBody() instanceof Tick) {
            tick(event.getStamp(), record.timestamp());
        } else if (event.getBody() instanceof DbdFlushJobs flush) {
            flush(event.getCluster(), flush.getEventTime());
        } else {
            listener.folded(event.getBody().getClass().getSimpleName(), fold(event, record.timestamp()));
        }
    }

    private boolean fold(Event event, long heard) {
        var reading = new JobFold.Reading(event);
        var page = pages.at(event.getCluster(), event.getJobId(), reading.time());
        var history = page.history();
        var fold = page.fold();
        history.setHeard(Math.max(history.getHeard(), heard));
        boolean changed = true;
        if (replaying() || history.getWithheld()) {
            fold.add(reading, (key, step) -> {});
            history.setWithheld(true);
            if (!replaying()) {
                release(page);
            }
        } else {
            var before = fold.runs();
            fold.add(reading, stepPublisher(heard));
            changed = publish(page, before, fold.runs());
        }
        pages.save(page);
        return changed;
    }

    private boolean publish(Page page, Map<String, Run> before, Map<String, Run> after) {
        var changes = new ArrayList<UsageInput.OfRun>();
        after.forEach((key, run) -> {
            if (!Objects.equals(before.get(key), run)) {
                changes.add(new UsageInput.OfRun(key, before.get(key), run));
            }
        });
        before.forEach((key, run) -> {
            if (!after.containsKey(key)) {
                changes.add(new UsageInput.OfRun(key, run, null));
            }
        });
        long heard = page.history().getHeard();
        for (var change : changes) {
            TO_JOBS.send(context, change.key(), change.after(), heard);
            charge(change, heard);
        }
        return !changes.isEmpty();
    }

    private void tick(long stamp, long heard) {
        if (stamp > state.getTick()) {
            boolean wasReplaying = replaying();
            state.setTick(stamp);
            if (wasReplaying && !replaying()) {
                state.setWithheldFrom("");
                beginPublishing();
            }
            states.put(STATE, state);
        }
        if (!replaying()) {
            charge(new UsageInput.OfTick(Events.secondOf(stamp)), heard);
        }
    }

    /** slurmctld has lost its jobs. That is rare enough to go through the cluster's whole history for the open ones. */
    private void flush(String cluster, long time) {
        var earlier = List.copyOf(flushes(cluster));
        if (earlier.contains(time)) {
            return;
        }
        var all = new ArrayList<>(earlier);
        all.add(time);
        Collections.sort(all);
        state.getFlushes().put(cluster, all);
        states.put(STATE, state);
        pages.closeAll();
        StateStores.forEach(histories, cluster + "/", (key, history) -> {
            var page = pages.of(key, history);
            if (!history.getWithheld() && page.fold().wouldBeOpenButForFlushes()) {
                publish(
                        page,
                        new JobFold(cluster, page.jobId(), history, steps, earlier).runs(),
                        page.fold().runs());
            }
        });
    }

    private boolean replaying() {
        return state.getTick() < settings.replayUntil();
    }

    private void beginPublishing() {
        publishing =
                context.schedule(Duration.ofMillis(100), PunctuationType.WALL_CLOCK_TIME, now -> publishWithheld());
    }

    private void publishWithheld() {
        String from = state.getWithheldFrom();
        if (from == null) {
            publishing.cancel();
            return;
        }
        var slice = StateStores.page(histories, from, PAGES_AT_ONCE);
        for (var entry : slice) {
            if (entry.value.getWithheld()) {
                var page = pages.of(entry.key, entry.value);
                release(page);
                pages.save(page);
            }
        }
        state.setWithheldFrom(
                slice.size() < PAGES_AT_ONCE ? null : StateStores.after(slice.get(PAGES_AT_ONCE - 1).key));
        states.put(STATE, state);
    }

    private void release(Page page) {
        page.history().setWithheld(false);
        page.fold().publishSteps(stepPublisher(page.history().getHeard()));
        publish(page, Map.of(), page.fold().runs());
    }

    /** Writes no tombstone, so that expiry deletes nothing from a sink. */
    private void expire(KeyValue<String, JobHistory> entry, long now) {
        if (entry.value.getWithheld()
                || now - entry.value.getHeard() < settings.retention().toMillis()) {
            return;
        }
        var page = pages.of(entry.key, entry.value);
        if (page.fold().runs().values().stream().allMatch(Runs::ended) && pages.remove(page)) {
            for (String runKey : entry.value.getStepTotals().keySet()) {
                steps.ofRun(runKey).keySet().forEach(stepId -> steps.put(runKey, stepId, null));
            }
        }
    }

    private List<Long> flushes(String cluster) {
        return state.getFlushes().getOrDefault(cluster, List.of());
    }

    private StepListener stepPublisher(long heard) {
        return (key, step) -> TO_STEPS.send(context, key, step, heard);
    }

    private void charge(UsageInput input, long heard) {
        context.forward(new Record<>("", input, heard), UsageSteps.FIRST_NODE);
    }
}
