package weir.connectors.slurm.accounting.worker;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.prometheus.metrics.core.metrics.Counter;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import weir.connectors.runtime.log.GroupConsumer;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Words;
import weir.connectors.runtime.worker.BatchHandler;
import weir.connectors.runtime.worker.BatchQueue;
import weir.connectors.runtime.worker.BatchWorker;
import weir.connectors.runtime.worker.Lease;
import weir.connectors.slurm.accounting.Accounting;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.worker.AccountingGate.Purpose;
import weir.connectors.slurm.accounting.worker.WaitingLookups.Item;
import weir.schemas.LookupKeys;
import weir.schemas.avro.Lookup;

/**
 * Answers the topic accounting-requests in batches. It has one partition, so one instance at a time holds it. The
 * backlog gets a batch only while no live lookup waits.
 */
public final class LookupWorker {
    /** Its consumer group, without the prefix of the topics. */
    public static final String GROUP = "accounting";

    private static final int MOST_JOBS = 10_000;
    // Repeats pile up behind a long outage, and each is held until its job is answered.
    private static final int MOST_REQUESTS = 200_000;

    private final Accounting accounting;
    private final AccountingGate gate;
    private final AnswerWriter answers;
    private final TopicLog log;
    private final Clock clock;
    private final int batchSize;
    private final MassExitDetector burst;
    private final BatchWorker<Lookup> worker;
    private final Counter asked;
    private final Counter answered;
    private final Counter refused;
    private volatile int inHand;

    /** @param linger how long, during a burst, a batch that is not full waits for more */
    public LookupWorker(
            Accounting accounting,
            AccountingGate gate,
            AnswerWriter answers,
            int batchSize,
            Duration linger,
            TopicLog log,
            Clock clock,
            Monitoring monitoring) {
        this.accounting = accounting;
        this.gate = gate;
        this.answers = answers;
        this.log = log;
        this.clock = clock;
        this.batchSize = batchSize;
        this.burst = new MassExitDetector(linger);
        worker = new BatchWorker<>(
                () -> log.join(log.topics().accountingRequests(), GROUP), Handler::new, gate.upstream(), clock);
        asked = monitoring.newCounter(
                "weir_accounting_lookups_total", "Lookups that were asked for, repeats included.");
        answered = monitoring.newCounter(
                "weir_accounting_lookups_answered_total", "Jobs looked up, after repeats were removed.");
        refused = monitoring.newCounter(
                "weir_accounting_lookups_refused_total",
                "Lookups that can never be answered, as for an unknown cluster.");
        monitoring.gauge("weir_accounting_lookups_waiting", "Jobs that the worker has in hand.", () -> inHand);
        monitoring.status(
                "accounting lookups",
                () -> "%d asked for, %s made, %d waiting"
                        .formatted(
                                asked.getLongValue(),
                                Words.count(gate.queries(Purpose.LOOKUP), "query", "queries"),
                                inHand));
    }

    public void run() {
        worker.run();
    }

    /** Held by the one instance that talks to accounting. */
    public Lease lease() {
        return worker.lease();
    }

    private final class Handler implements BatchHandler<Lookup> {
        private final GroupConsumer<Lookup> consumer;
        private final WaitingLookups waiting = new WaitingLookups();
        private final WaitingLookups backlog = new WaitingLookups();
        private final BatchQueue<Item> batches = new BatchQueue<>();
        private boolean servesBacklog;

        Handler(GroupConsumer<Lookup> consumer) {
            this.consumer = consumer;
        }

        @Override
        public int room() {
            return Math.min(MOST_JOBS - waiting.jobs(), MOST_REQUESTS - waiting.requests() - backlog.requests());
        }

        @Override
        public void add(List<TopicRecord<Lookup>> entries) {
            asked.inc(entries.size());
            for (TopicRecord<Lookup> entry : entries) {
                Lookup lookup = entry.value();
                if (lookup == null) {
                    consumer.done(entry.position());
                } else {
                    (LookupKeys.isBacklog(entry.key()) ? backlog : waiting).add(lookup, List.of(entry.position()));
                }
            }
        }

        @Override
        public boolean isReady() {
            Instant now = clock.instant();
            finish(waiting.take(lookup -> burst.hasAnswered(lookup, now), Integer.MAX_VALUE));
            inHand = waiting.jobs() + backlog.jobs() + batches.items();
            return !batches.isEmpty()
                    || waiting.jobs() >= batchSize
                    || (waiting.jobs() > 0 ? !burst.isFilling(now) : backlog.jobs() > 0);
        }

        @Override
        public boolean serve() throws IOException, InterruptedException {
            if (batches.isEmpty()) {
                servesBacklog = waiting.jobs() == 0;
                batches.add((servesBacklog ? backlog : waiting).takeBatch(batchSize));
            }
            // A job that fails alone lets the others go first, in case the fault is its own.
            batches.serveFirst(this::lookUp, item -> {
                (servesBacklog ? backlog : waiting).add(item.lookup(), item.requests());
                return true;
            });
            return true;
        }

        private void lookUp(List<Item> batch) throws IOException, InterruptedException {
            List<Lookup> lookups = batch.stream().map(Item::lookup).toList();
            try {
                gate.inTurn(Purpose.LOOKUP, now -> {
                    burst.beginBatch(now);
                    accounting.lookUp(lookups.get(0).getCluster(), lookups, row -> {
                        if (servesBacklog) {
                            answers.lookedUpForBacklog(row, now);
                        } else {
                            answers.lookedUp(row, now);
                            burst.saw(row);
                        }
                    });
                    return lookups;
                });
                answered.inc(batch.size());
            } catch (AccountingException e) {
                if (!e.isRefusal()) {
                    throw new IOException(e.getMessage(), e);
                }
                refused.inc(batch.size());
                log.reject(
                        log.topics().accountingRequests().name(),
                        String.valueOf(e.getMessage()),
                        lookups.toString().getBytes(UTF_8));
            }
            answers.flush();
            if (!servesBacklog) {
                burst.endBatch(batch.size(), clock.instant());
            }
            finish(batch);
        }

        private void finish(List<Item> items) {
            items.forEach(item -> item.requests().forEach(consumer::done));
        }
    }
}
