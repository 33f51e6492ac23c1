package weir.streams.topology.ledger;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;
import java.util.function.BiConsumer;
import java.util.function.ToIntBiFunction;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.streams.processor.api.ProcessingContext;
import org.apache.kafka.streams.state.KeyValueStore;
import weir.schemas.Events;
import weir.schemas.avro.CopyEvents;
import weir.schemas.avro.Event;
import weir.schemas.avro.LoggedEvent;
import weir.schemas.avro.TakeOver;
import weir.streams.avro.ReplayStage;
import weir.streams.avro.ReplayState;
import weir.streams.avro.StagedEvents;
import weir.streams.topology.ledger.JobPages.Page;
import weir.streams.topology.store.StateStores;

/**
 * One task's part in a replay. It sorts a copy of the log by job while the live jobs go on, and then replaces one page
 * at a time with what its events yield. Usage moves by the difference, so every answer is whole throughout.
 */
final class TaskReplay {
    private static final int PAGES_AT_ONCE = 500;

    /** In events read and records written. New events wait for at most one such step. */
    private static final int WORK_AT_ONCE = 5000;

    private static final int MOST_STAGED_BYTES = 256 * 1024;

    private final KeyValueStore<String, StagedEvents> staged;
    private final LedgerStores stores;
    private final PageUpdate.Parts parts;
    private final JobLedger jobs;
    private final EventReader reader;
    private ReplayState state;

    TaskReplay(
            ProcessingContext context,
            LedgerStores stores,
            PageUpdate.Parts parts,
            JobLedger jobs,
            EventReader reader) {
        staged = context.getStateStore(LedgerStores.STAGED);
        this.stores = stores;
        this.parts = parts;
        this.jobs = jobs;
        this.reader = reader;
        state = Objects.requireNonNullElse(
                stores.state().getReplay(), new ReplayState(0L, ReplayStage.DONE, 0L, 0L, ""));
    }

    void begin(long number) {
        if (number > state.getNumber()) {
            state = new ReplayState(number, ReplayStage.COPYING, 0L, 0L, "");
        }
        saveAndReport();
    }

    /** A page that is yet to be replaced needs the new events too. */
    void hear(List<HeardEvent> events) {
        if (state.getStage() == ReplayStage.COPYING || state.getStage() == ReplayStage.REBUILDING) {
            stage(events);
        }
    }

    /** Takes no copy that would leave a gap. */
    void copy(CopyEvents copy, BiConsumer<LoggedEvent, Event> aboutEveryJob) {
        if (copy.getReplay() == state.getNumber()
                && state.getStage() == ReplayStage.COPYING
                && copy.getFromOffset() <= state.getCopied()) {
            stage(reader.read(copy.getEvents(), aboutEveryJob));
            state.setCopied(Math.max(state.getCopied(), copy.getUntilOffset()));
        }
        saveAndReport();
    }

    void takeOver(TakeOver command) {
        if (command.getReplay() == state.getNumber()) {
            if (state.getStage() == ReplayStage.COPYING && state.getCopied() >= command.getCopied()) {
                state.setLogStart(command.getLogStart());
                state.setStage(ReplayStage.REBUILDING);
            }
            if (state.getStage() == ReplayStage.REBUILDING) {
                step(parts.pages().store(), this::rebuild, ReplayStage.LEFTOVERS);
            }
            if (state.getStage() == ReplayStage.LEFTOVERS) {
                step(staged, this::foldOnTop, ReplayStage.DONE);
            }
        }
        saveAndReport();
    }

    private <V> void step(KeyValueStore<String, V> store, ToIntBiFunction<String, V> visitor, ReplayStage next) {
        // The iterator shows the store as it was, so the visitor may write to it.
        try (var entries = store.range(state.getCursor(), null)) {
            for (int visited = 0, work = 0; entries.hasNext(); visited++) {
                if (visited == PAGES_AT_ONCE || work >= WORK_AT_ONCE) {
                    return;
                }
                var entry = entries.next();
                work += visitor.applyAsInt(entry.key, entry.value);
                state.setCursor(StateStores.after(entry.key));
            }
        }
        state.setStage(next);
        state.setCursor("");
    }

    private int rebuild(String key, byte[] stored) {
        var history = JobPages.decode(stored);
        if (history.getReplay() == state.getNumber()) {
            return 1;
        }
        history.setReplay(state.getNumber());
        Page page = jobs.opened(key, history);
        // A page that has outlived its first events holds facts that are nowhere else.
        if (page != null && page.fold().firstOffset() >= state.getLogStart()) {
            int work = replace(page);
            if (work > 0) {
                return work;
            }
        }
        return jobs.republish(key, history);
    }

    /** Returns a measure of the work, or 0 if the page stays as it is and its events are left over. */
    private int replace(Page page) {
        long firstOffset = page.fold().firstOffset();
        long earliest = page.fold().earliestTime();
        var used = new ArrayList<String>();
        int events = 0;
        PageUpdate update;
        try (var entries = staged.range(
                prefix(page.job(), parts.pages().since(page)),
                prefix(page.job(), page.until() - 1) + Character.MAX_VALUE)) {
            update = PageUpdate.replacing(parts, page);
            var batch = new ArrayList<HeardEvent>();
            while (entries.hasNext()) {
                var entry = entries.next();
                used.add(entry.key);
                for (var event : read(entry.value.getEvents())) {
                    // The log outlasts the runs, and so holds the last few events of some that have expired.
                    if (isKept(event.logged())
                            || (event.logged().getOffset() >= firstOffset
                                    && event.reading().time() >= earliest)) {
                        batch.add(event);
                    }
                }
                if (batch.size() >= WORK_AT_ONCE || !entries.hasNext()) {
                    events += batch.size();
                    update.add(batch);
                    batch.clear();
                }
            }
            update.prepare(PageUpdate.Scope.EVERYTHING);
        } catch (KafkaException outage) {
            throw outage;
        } catch (RuntimeException e) {
            // As leftovers its events are folded apart, and the one at fault is rejected.
            return 0;
        }
        if (events == 0) {
            return 0;
        }
        update.apply();
        used.forEach(key -> staged.put(key, null));
        return events + update.size();
    }

    /** For events that no page took: those that an earlier fold rejected, or of a page that could not be replaced. */
    private int foldOnTop(String key, StagedEvents leftovers) {
        staged.put(key, null);
        jobs.fold(read(leftovers.getEvents().stream().filter(this::isKept).toList()), (kind, changed) -> {});
        return leftovers.getEvents().size();
    }

    private List<HeardEvent> read(List<LoggedEvent> events) {
        return reader.read(events, (logged, event) -> {});
    }

    private boolean isKept(LoggedEvent event) {
        return parts.output().now() - event.getHeard() < parts.retention().toMillis();
    }

    private void stage(List<HeardEvent> events) {
        var groups = new HashMap<String, List<LoggedEvent>>();
        events.forEach(event -> groups.computeIfAbsent(
                        prefix(Events.key(event.event()), event.reading().time()), key -> new ArrayList<>())
                .add(event.logged()));
        groups.forEach((prefix, group) -> {
            for (var part : LoggedEvents.inParts(group, MOST_STAGED_BYTES)) {
                String offsets = part.get(0).getOffset() + "-"
                        + part.get(part.size() - 1).getOffset();
                staged.put(prefix + offsets, new StagedEvents(part));
            }
        });
    }

    private void saveAndReport() {
        stores.state().setReplay(state);
        stores.saveState();
        parts.output()
                .report(new TaskReport(
                        parts.output().partition(),
                        state.getNumber(),
                        state.getCopied(),
                        state.getStage() != ReplayStage.COPYING,
                        state.getStage() == ReplayStage.DONE));
    }

    private static String prefix(String job, long time) {
        return job + "#" + LedgerStores.sortable(time) + "#";
    }
}
