package weir.streams.topology.ledger;

import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.Cancellable;
import org.apache.kafka.streams.processor.PunctuationType;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.AdoptRun;
import weir.schemas.avro.BeginReplay;
import weir.schemas.avro.CopyEvents;
import weir.schemas.avro.DbdFlushJobs;
import weir.schemas.avro.EndMigration;
import weir.schemas.avro.Event;
import weir.schemas.avro.InheritUsage;
import weir.schemas.avro.LedgerCommand;
import weir.schemas.avro.LoggedEvent;
import weir.schemas.avro.TakeOver;
import weir.schemas.avro.Tick;
import weir.schemas.avro.Usage;
import weir.schemas.serde.TopicSerdes;
import weir.streams.topology.store.StatefulProcessor;
import weir.streams.topology.store.StoreSweep;

/**
 * Gathers events by job, and folds each job once before the commit. Slurm tells of a job in bursts, so that spares most
 * of the loading, matching, publishing and storing.
 */
final class FoldEvents {
    // These keep one transaction short, and what waits for it small.
    private static final int MOST_PENDING = 4000;
    private static final int MOST_PENDING_BYTES = 2 << 20;
    private static final int PAGES_AT_ONCE = 2000;

    /** Over all clusters. Each is a line of one record, and a site sees a few in its life. */
    private static final int MOST_COLD_STARTS = 1000;

    private static final Duration BETWEEN_CHORES = Duration.ofMillis(250);

    private final ProcessorContext<String, Usage> context;
    private final Topic<LedgerCommand> commands;
    private final TopicSerdes serdes;
    private final LedgerTopology.Listener listener;
    private final LedgerStores stores;
    private final LedgerOutput output;
    private final EventReader reader;
    private final JobPages pages;
    private final SliceByHour usage;
    private final JobLedger jobs;
    private final TaskReplay replay;
    private final BooleanSupplier isCurrent;

    /** By key, still undecoded, which takes a tenth of the memory. */
    private final Map<String, List<LoggedEvent>> pending = new LinkedHashMap<>();

    private int pendingEvents;
    private int pendingBytes;

    /** Every punctuation costs a transaction, so there is one only while there is work left. */
    private @Nullable Cancellable chores;

    private FoldEvents(
            ProcessorContext<String, Usage> context,
            Topics topics,
            TopicSerdes serdes,
            Duration retention,
            LedgerTopology.Listener listener) {
        this.context = context;
        this.commands = topics.ledgerCommands();
        this.serdes = serdes;
        this.listener = listener;
        stores = new LedgerStores(context);
        output = new LedgerOutput(context, topics, serdes);
        reader = new EventReader(topics.events(), serdes, output);
        pages = new JobPages(context, stores.state());
        usage = new SliceByHour(context, output);
        var parts = new PageUpdate.Parts(pages, new ExpiredCharges(context, stores), usage, output, retention);
        jobs = new JobLedger(parts, stores.state());
        replay = new TaskReplay(context, stores, parts, jobs, reader);
        isCurrent = BeforeCommit.run(context, LedgerStores.BEFORE_COMMIT, this::beforeCommit);
        StoreSweep.schedule(context, LedgerStores.PLACES, pages.store(), this::expire);
        scheduleChores();
    }

    static ProcessorSupplier<String, byte[], String, Usage> supplier(
            Topics topics, TopicSerdes serdes, Duration retention, LedgerTopology.Listener listener) {
        return StatefulProcessor.of(
                LedgerStores.all(), context -> new FoldEvents(context, topics, serdes, retention, listener)::process);
    }

    private void process(Record<String, byte[]> record) {
        if (record.value() == null) {
            return;
        }
        var source = context.recordMetadata().orElseThrow();
        long heard = record.timestamp() > 0 ? record.timestamp() : output.now();
        var logged = new LoggedEvent(source.offset(), heard, ByteBuffer.wrap(record.value()));
        if (commands.name().equals(source.topic())) {
            drain();
            obey(logged);
            return;
        }
        pending.computeIfAbsent(record.key(), key -> new ArrayList<>(4)).add(logged);
        pendingEvents++;
        pendingBytes += record.value().length;
        if (pendingEvents >= MOST_PENDING || pendingBytes >= MOST_PENDING_BYTES) {
            drain();
            context.commit();
        }
    }

    private void beforeCommit() {
        drain();
        usage.flush();
        scheduleChores();
    }

    private void drain() {
        pages.lookUpTogether(pending.keySet());
        for (var ofKey : pending.values()) {
            var events = reader.read(ofKey, this::hearAboutEveryJob);
            jobs.fold(events, listener);
            replay.hear(events);
        }
        pending.clear();
        pendingEvents = 0;
        pendingBytes = 0;
    }

    private void hearAboutEveryJob(LoggedEvent logged, Event event) {
        if (event.getBody() instanceof Tick) {
            usage.tick(Math.max(0, Events.secondOf(event.getStamp())));
        } else {
            hearColdStart(logged, event);
        }
    }

    /** slurmctld has lost its jobs. That is rare enough to go through all history for the open ones, a part at a time. */
    private void hearColdStart(LoggedEvent logged, Event event) {
        if (!(event.getBody() instanceof DbdFlushJobs flush)) {
            return;
        }
        var flushes = stores.state().getFlushes();
        var times = new TreeSet<>(flushes.getOrDefault(event.getCluster(), List.of()));
        if (!times.add(flush.getEventTime())) {
            return;
        }
        if (flushes.values().stream().mapToInt(List::size).sum() >= MOST_COLD_STARTS) {
            output.reject(
                    logged,
                    "the ledger knows of " + MOST_COLD_STARTS + " cold starts of slurmctld, and can take no more");
            return;
        }
        flushes.put(event.getCluster(), List.copyOf(times));
        boolean closing = stores.state().getClosingFrom() != null;
        stores.state().setClosingFrom("");
        stores.saveState();
        if (!closing) {
            closeSome();
        }
    }

    private void closeSome() {
        String from = stores.state().getClosingFrom();
        if (from == null) {
            return;
        }
        String next = null;
        // The iterator shows the store as it was, so closing may write to it.
        try (var entries = pages.store().range(from, null)) {
            for (int visited = 0; entries.hasNext() && next == null; visited++) {
                var entry = entries.next();
                if (visited == PAGES_AT_ONCE) {
                    next = entry.key;
                } else {
                    jobs.close(entry.key, JobPages.decode(entry.value));
                }
            }
        }
        stores.state().setClosingFrom(next);
        stores.saveState();
    }

    private void expire(KeyValue<String, byte[]> entry, long now) {
        if (isCurrent.getAsBoolean()) {
            jobs.expire(entry, now);
        }
    }

    private void doChores() {
        if (isCurrent.getAsBoolean()) {
            closeSome();
            usage.workOffBacklog();
        } else if (chores != null) {
            chores.cancel();
        }
    }

    private void scheduleChores() {
        boolean workLeft = stores.state().getClosingFrom() != null || usage.hasBacklog();
        if (workLeft && chores == null) {
            chores = context.schedule(BETWEEN_CHORES, PunctuationType.WALL_CLOCK_TIME, now -> doChores());
        } else if (!workLeft && chores != null) {
            chores.cancel();
            chores = null;
        }
    }

    private void obey(LoggedEvent logged) {
        Object command;
        try {
            command = serdes.of(commands)
                    .deserializer()
                    .deserialize(commands.name(), LoggedEvents.content(logged))
                    .getBody();
        } catch (SerializationException | IllegalArgumentException e) {
            output.reject(commands, logged, String.valueOf(e.getMessage()));
            return;
        }
        if (command instanceof AdoptRun run) {
            adopt(logged, run);
        } else if (command instanceof InheritUsage total) {
            output.usage(SumUsage.inheritance(total, logged.getHeard()));
        } else if (command instanceof EndMigration) {
            stores.state().setMigrated(true);
            stores.saveState();
        } else if (command instanceof BeginReplay begin) {
            replay.begin(begin.getReplay());
        } else if (command instanceof CopyEvents copy) {
            replay.copy(copy, this::hearColdStart);
        } else if (command instanceof TakeOver takeOver) {
            replay.takeOver(takeOver);
        }
    }

    private void adopt(LoggedEvent logged, AdoptRun run) {
        try {
            pages.adopt(run);
        } catch (RuntimeException e) {
            output.reject(commands, logged, LedgerOutput.reasonOf(e));
        }
    }
}
