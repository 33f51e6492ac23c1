package weir.streams.topology.dispatch;

import java.time.Duration;
import java.util.Set;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.schemas.LookupKeys;
import weir.schemas.Records;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsRequest;
import weir.schemas.avro.WriteBack;
import weir.streams.avro.GroupItem;
import weir.streams.avro.RunMemory;
import weir.streams.topology.store.NamedSink;
import weir.streams.topology.store.StateStores;
import weir.streams.topology.store.StatefulProcessor;
import weir.streams.topology.store.StoreSweep;
import weir.streams.topology.store.Timers;

/** Takes each ended run through accounting, statistics and write-back, each once. */
final class SettleRuns {
    static final String TO_GROUPS = "per-job";
    static final NamedSink<Lookup> TO_LOOKUPS = new NamedSink<>("to-run-lookups");
    static final NamedSink<StatsRequest> TO_STATS = new NamedSink<>("to-stats-requests");
    static final NamedSink<StatsRequest> TO_STATS_BACKLOG = new NamedSink<>("to-stats-backlog");
    static final NamedSink<Outgoing> TO_OUTBOX = new NamedSink<>("to-run-outbox");

    private static final String MEMORY = "run-memory";
    private static final String TIMERS = "run-timers";
    private static final String PLACES = "run-places";

    /** With the default window, the last comes about two days after the end, which outlasts an outage of slurmdbd. */
    private static final int MOST_LOOKUPS = 16;

    /** After these, ten minutes by default, the run is counted and summarised as far as it is known. */
    private static final int PATIENT_LOOKUPS = 8;

    private static final long END_SLACK_SECONDS = 900;

    /** A run that is first seen so long after it was heard comes from an export, and has had its lookups. */
    private static final long LOOKED_UP_MILLIS = Duration.ofDays(7).toMillis();

    private final ProcessorContext<String, GroupItem> context;
    private final DispatchSettings settings;
    private final BatchWindow window;
    private final DispatchTopology.Listener listener;
    private final KeyValueStore<String, RunMemory> memories;
    private final Timers timers;

    private SettleRuns(
            ProcessorContext<String, GroupItem> context,
            DispatchSettings settings,
            BatchWindow window,
            DispatchTopology.Listener listener) {
        this.context = context;
        this.settings = settings;
        this.window = window;
        this.listener = listener;
        memories = context.getStateStore(MEMORY);
        timers = new Timers(
                context,
                TIMERS,
                this::wake,
                count -> listener.waiting("runs", context.taskId().toString(), count));
        StoreSweep.schedule(context, PLACES, memories, this::expire);
    }

    static ProcessorSupplier<String, Run, String, GroupItem> supplier(
            DispatchSettings settings, BatchWindow window, DispatchTopology.Listener listener) {
        return StatefulProcessor.of(
                Set.of(StateStores.onDisk(MEMORY, RunMemory.class), Timers.store(TIMERS), StoreSweep.places(PLACES)),
                context -> new SettleRuns(context, settings, window, listener)::process);
    }

    private void process(Record<String, Run> record) {
        long now = context.currentSystemTimeMs();
        Run run = record.value();
        if (run == null) {
            withdraw(record.key(), now);
            return;
        }
        // The index rejects a run that is under another's key.
        if (run.getRunKey().equals(record.key())) {
            update(run, record.timestamp(), now);
        }
    }

    private void update(Run run, long heard, long now) {
        boolean held = Recency.isHeld(run, heard, now);
        var stored = memories.get(run.getRunKey());
        if (stored == null && !held && asksForNothing(run, heard, now)) {
            return;
        }
        long leader = Runs.leader(run);
        boolean wasHeld = stored != null && (!stored.getEnded() || Recency.isRecent(stored.getHeard(), now));
        if (stored != null && wasHeld && (!held || stored.getLeader() != leader)) {
            regroup(run.getCluster(), stored.getLeader(), run.getRunKey(), null, now);
        }
        if (held) {
            regroup(run.getCluster(), leader, run.getRunKey(), run, now);
        }
        var memory = stored != null
                ? Records.copy(stored, new RunMemory())
                : new RunMemory(leader, heard, false, 0L, 0, false, false, false, null);
        memory.setLeader(leader);
        memory.setHeard(Math.max(memory.getHeard(), heard));
        memory.setEnded(Runs.ended(run));
        if (memory.getEnded() && heard < settings.logBegan()) {
            memory.setCounted(true);
        }
        if (memory.getEnded() && stored == null && now - heard > LOOKED_UP_MILLIS) {
            memory.setLookups(MOST_LOOKUPS);
        }
        settle(run, memory, now);
        // A replay changes nothing, and so writes nothing.
        if (!memory.equals(stored)) {
            memories.put(run.getRunKey(), memory);
        }
    }

    /**
     * Such a run is not stored either, which keeps a load cheap. A run past its retention asks for nothing, because the
     * record of what was done for it has expired.
     */
    private boolean asksForNothing(Run run, long heard, long now) {
        return now - heard > settings.retention().toMillis() || (run.getImported() && !lacksStatistics(run));
    }

    /** A provisional run has been identified, and comes again under its own key. */
    private void withdraw(@Nullable String key, long now) {
        var memory = key == null ? null : memories.delete(key);
        if (key != null && memory != null) {
            timers.cancel(key);
            regroup(RunKey.parse(key).cluster(), memory.getLeader(), key, null, now);
        }
    }

    private void wake(String key, long now) {
        var memory = memories.get(key);
        var run = memory == null ? null : memory.getRun();
        if (memory != null && run != null) {
            settle(run, memory, now);
            memories.put(key, memory);
        }
    }

    private void settle(Run run, RunMemory memory, long now) {
        boolean waits = memory.getEnded() && advance(run, memory, now);
        memory.setRun(waits ? run : null);
        if (waits) {
            timers.set(run.getRunKey(), memory.getNextLookup());
        } else {
            timers.cancel(run.getRunKey());
        }
    }

    /** Does what is due, and returns whether more will be. */
    private boolean advance(Run run, RunMemory memory, long now) {
        if (memory.getNextLookup() == 0) {
            memory.setNextLookup(isFinalHistory(run) ? now : window.join(now));
        }
        // It is further off only if the clock has been set back.
        memory.setNextLookup(Math.min(memory.getNextLookup(), now + longestPause(memory)));
        boolean windowClosed = memory.getLookups() > 0 || now >= memory.getNextLookup();
        boolean asking =
                settings.accounting() && !run.getComplete() && !run.getImported() && memory.getLookups() < MOST_LOOKUPS;
        if (asking && now >= memory.getNextLookup()) {
            lookUp(run, memory, now);
        }
        boolean patient = !windowClosed || (asking && memory.getLookups() < PATIENT_LOOKUPS);
        // A provisional run is counted once it is identified, if there is an accounting to identify it.
        boolean countable = !run.getImported() && !(run.getProvisional() && settings.accounting());
        if (countable && !memory.getCounted() && (run.getComplete() || !patient)) {
            memory.setCounted(true);
            listener.finished(run);
        }
        boolean needsStatistics = !memory.getStatsAsked() && lacksStatistics(run);
        if (needsStatistics && (run.getComplete() ? windowClosed || isOld(run, now) : !patient)) {
            memory.setStatsAsked(true);
            var sink = canWait(run, memory, now) ? TO_STATS_BACKLOG : TO_STATS;
            sink.send(context, run.getRunKey(), new StatsRequest(run), now);
            needsStatistics = false;
        }
        writeBack(run, memory, now);
        return asking || (!windowClosed && (needsStatistics || (countable && !memory.getCounted())));
    }

    /** Whether no more is to come of a loaded run. A row of accounting is whole, but a DBD capture comes in pieces. */
    private static boolean isFinalHistory(Run run) {
        return run.getImported() && !run.getProvisional() && (run.getComplete() || !run.getRelayed());
    }

    private long longestPause(RunMemory memory) {
        return memory.getLookups() == 0
                ? settings.window().toMillis()
                : Math.max(settings.pauseAfter(memory.getLookups()), settings.relayGrace());
    }

    /** What a load, an export or a replay asks for goes after all live work. */
    private static boolean canWait(Run run, RunMemory memory, long now) {
        return run.getImported() || !Recency.isRecent(memory.getHeard(), now);
    }

    /** Whether a live run ended at least a window ago, as when it has waited under its provisional key. */
    private boolean isOld(Run run, long now) {
        Long end = run.getEndTime();
        return !run.getImported()
                && end != null
                && now - end * 1000 >= settings.window().toMillis();
    }

    private boolean lacksStatistics(Run run) {
        return settings.statistics()
                && !Runs.hasStatistics(run)
                && run.getStartTime() != null
                && run.getEndTime() != null
                && (Runs.state(run).ended() || run.getImported() || !settings.accounting());
    }

    private void lookUp(Run run, RunMemory memory, long now) {
        if (run.getRelayed() && memory.getLookups() == 0) {
            // The relay will probably bring the rest, so the first lookup is skipped.
            memory.setLookups(1);
            memory.setNextLookup(now + settings.relayGrace());
            return;
        }
        Long end = run.getEndTime();
        // The first two lookups cover a short period, which is enough unless the hook was very late.
        long since = end == null || memory.getLookups() >= 2 ? 0 : Math.min(end - END_SLACK_SECONDS, Runs.since(run));
        String key = canWait(run, memory, now) ? LookupKeys.ofBacklog(run.getRunKey()) : run.getRunKey();
        TO_LOOKUPS.send(context, key, new Lookup(run.getCluster(), run.getJobId(), false, since), now);
        memory.setLookups(memory.getLookups() + 1);
        memory.setNextLookup(now + settings.pauseAfter(memory.getLookups()));
    }

    private void writeBack(Run run, RunMemory memory, long now) {
        String summary = run.getStatsSummary();
        if (!Runs.hasStatistics(run) || !memory.getStatsAsked() || memory.getWrittenBack()) {
            return;
        }
        memory.setWrittenBack(true);
        if (!run.getImported()) {
            listener.summarised(run);
        }
        if (settings.writeBack() && summary != null && !summary.equals(run.getAdminComment())) {
            var outgoing = new Outgoing("writeback/" + run.getRunKey(), now / 1000, new WriteBack(run));
            TO_OUTBOX.send(context, outgoing.getId(), outgoing, now);
        }
    }

    /** Kafka deletes by age alone, so an unfinished run's facts are fetched again, as new events, before they age out. */
    private void expire(KeyValue<String, RunMemory> entry, long now) {
        long age = now - entry.value.getHeard();
        long retention = settings.retention().toMillis();
        // A little longer than the ledger, which may still publish the run until its own sweep comes by.
        if (entry.value.getEnded() && age > retention + retention / 50) {
            memories.delete(entry.key);
            timers.cancel(entry.key);
        } else if (!entry.value.getEnded() && age > retention / 2 && settings.accounting()) {
            var key = RunKey.parse(entry.key);
            TO_LOOKUPS.send(
                    context,
                    LookupKeys.ofBacklog(entry.key),
                    new Lookup(key.cluster(), key.jobId(), false, key.time()),
                    now);
            entry.value.setHeard(now);
            memories.put(entry.key, entry.value);
        }
    }

    private void regroup(String cluster, long leader, String runKey, @Nullable Run run, long now) {
        context.forward(new Record<>(RunKey.job(cluster, leader), new GroupItem(runKey, run, null), now), TO_GROUPS);
    }
}
