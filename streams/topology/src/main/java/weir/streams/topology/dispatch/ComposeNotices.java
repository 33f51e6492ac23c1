package weir.streams.topology.dispatch;

import java.time.DateTimeException;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.Causes;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Run;
import weir.streams.avro.GroupItem;
import weir.streams.avro.KnownRun;
import weir.streams.avro.SentMail;
import weir.streams.avro.WaitingMail;
import weir.streams.topology.store.NamedSink;
import weir.streams.topology.store.StateStores;
import weir.streams.topology.store.StatefulProcessor;
import weir.streams.topology.store.StoreSweep;
import weir.streams.topology.store.Timers;

/** Holds each mail request until its figures are in or its deadline passes, and then puts it on the outbox, once. */
final class ComposeNotices {
    static final NamedSink<Lookup> TO_LOOKUPS = new NamedSink<>("to-mail-lookups");

    private static final Logger log = LoggerFactory.getLogger(ComposeNotices.class);
    private static final String RUNS = "group-runs";
    private static final String WAITING = "waiting-mail";
    private static final String SENT = "sent-mail";
    private static final String TIMERS = "mail-timers";
    private static final String PLACES = "mail-places";

    /** The time that an answer from accounting usually needs to come round through the ledger. */
    private static final long ANSWER_MILLIS = 2000;

    /** A mail about many runs is looked at on a timer, since every one of them changes. */
    private static final long GROUP_PAUSE_MILLIS = 500;

    private static final long TASKS_PER_MILLI = 10;

    /** The runs that the mails of one step may read together. Each may read a few even then, so that none starves. */
    private static final int RUNS_PER_STEP = 2000;

    private static final int LEAST_RUNS = 50;
    private static final int DROPS_PER_LINE = 50_000;
    private static final long LOOK_BACK_SECONDS = 900;
    private static final long SAME_SUMMARY_SECONDS = 600;
    private static final int WINDOWS_OF_GRACE = 4;

    private final ProcessorContext<String, Void> context;
    private final DispatchSettings settings;
    private final BatchWindow window;
    private final PastRuns past;
    private final NoticeWriter writer;
    private final KeyValueStore<String, KnownRun> runs;
    private final KeyValueStore<String, WaitingMail> waiting;
    private final KeyValueStore<String, SentMail> sent;
    private final Timers timers;
    private final Map<String, GroupScan> scans = new HashMap<>();
    private long started = Long.MAX_VALUE;
    private long stepTime;
    private int readInStep;
    private long dropped;

    private ComposeNotices(
            ProcessorContext<String, Void> context,
            DispatchSettings settings,
            BatchWindow window,
            PastRuns past,
            NoticeWriter writer,
            DispatchTopology.Listener listener) {
        this.context = context;
        this.settings = settings;
        this.window = window;
        this.past = past;
        this.writer = writer;
        runs = context.getStateStore(RUNS);
        waiting = context.getStateStore(WAITING);
        sent = context.getStateStore(SENT);
        timers = new Timers(
                context,
                TIMERS,
                this::review,
                count -> listener.waiting("mail", context.taskId().toString(), count));
        long retention = settings.retention().toMillis();
        // Release 0.1.0 held every run, and the first round takes those out.
        StoreSweep.schedule(context, PLACES, runs, this::expire).hurry(context);
        StoreSweep.schedule(context, PLACES, sent, (mail, now) -> {
            if (now - mail.value.getSent() > retention) {
                sent.delete(mail.key);
            }
        });
    }

    static ProcessorSupplier<String, GroupItem, String, Void> supplier(
            DispatchSettings settings,
            BatchWindow window,
            PastRuns past,
            NoticeWriter writer,
            DispatchTopology.Listener listener) {
        return StatefulProcessor.of(
                Set.of(
                        // Read backwards after deletions, which the cache does not merge reliably.
                        StateStores.onDisk(RUNS, KnownRun.class).withCachingDisabled(),
                        StateStores.onDisk(WAITING, WaitingMail.class),
                        StateStores.onDisk(SENT, SentMail.class),
                        Timers.store(TIMERS),
                        StoreSweep.places(PLACES)),
                context -> new ComposeNotices(context, settings, window, past, writer, listener)::process);
    }

    private void process(Record<String, GroupItem> record) {
        long now = context.currentSystemTimeMs();
        var request = record.value().getRequest();
        String runKey = record.value().getRunKey();
        if (request != null) {
            accept(record.key(), request, now);
        } else if (runKey != null) {
            update(record.key(), runKey, record.value().getRun(), now);
        }
    }

    private void accept(String group, MailRequest request, long now) {
        // In the order of the calls, so that "began" goes before "ended".
        String key = prefix(group, request.getArraySummary() ? 0 : request.getJobId()) + request.getStamp() + "|"
                + request.getId();
        if (sent.get(request.getId()) == null && waiting.get(key) == null) {
            long closes = window.join(now);
            waiting.put(
                    key,
                    new WaitingMail(
                            request, closes, now + settings.mailDeadline().toMillis(), closes, 0));
            review(key, now);
        }
    }

    private void update(String group, String runKey, @Nullable Run run, long now) {
        String key = GroupRuns.key(group, runKey);
        if (run != null) {
            runs.put(key, new KnownRun(run, now));
            timers.keys(prefix(group, run.getJobId())).forEach(mail -> review(mail, now));
        } else if (runs.get(key) != null) {
            runs.put(key, null);
        }
    }

    private void expire(KeyValue<String, KnownRun> entry, long now) {
        long heard = entry.value.getHeard();
        if (now - heard > settings.retention().toMillis() || !Recency.isHeld(entry.value.getRun(), heard, now)) {
            runs.put(entry.key, null);
            if (++dropped % DROPS_PER_LINE == 0) {
                log.info("The dispatcher's task {} has dropped its copies of {} old runs", context.taskId(), dropped);
            }
        }
    }

    private static String prefix(String group, long jobId) {
        return group + "|" + jobId + "|";
    }

    private void review(String key, long now) {
        var mail = waiting.get(key);
        if (mail == null) {
            return;
        }
        try {
            review(key, mail, now);
        } catch (IllegalArgumentException | IndexOutOfBoundsException | ArithmeticException | DateTimeException e) {
            // These come of what a record says, and would come again. A fault of a store or of Kafka is tried again.
            forget(key);
            writer.reject(context, mail.getRequest(), Causes.of(e), now);
        }
    }

    private void review(String key, WaitingMail mail, long now) {
        followStepBack(key, mail, now);
        var request = mail.getRequest();
        long leader = Runs.leader(request.getJobId(), request.getArrayJobId(), request.getHetJobId());
        var group = new GroupRuns(runs, past, request.getCluster(), leader);
        GroupScan scan = scans.computeIfAbsent(key, absent -> new GroupScan(request, group, now));
        if (!finishes(scan, now)) {
            timers.set(key, now + 1);
            return;
        }
        scans.remove(key);
        var draft = NoticeDraft.of(request, group, scan);
        long deadline = deadline(mail, now);
        // MailProg is not told whether a requeued job is held. Only the next poll of the queue can say, if there is
        // one.
        boolean isRequeue = request.getType() == MailType.REQUEUED
                && !request.getArraySummary()
                && !draft.runs().isEmpty();
        String nextReason =
                isRequeue ? group.reasonAfter(draft.runs().get(0), Events.secondOf(request.getStamp())) : null;
        long polled = mail.getWindowCloses() + 2 * settings.pauseAfter(1) + ANSWER_MILLIS;
        boolean awaitsPoll = isRequeue && nextReason == null && now < polled;
        // With no accounting source to ask, the figures can still come by the relay.
        boolean awaitsRelay = !settings.accounting() && !draft.complete() && waitsForRelay(request, group, mail, now);
        if (now >= deadline || (!awaitsPoll && !awaitsRelay && isReady(draft, mail, scan.began()))) {
            forget(key);
            send(draft, nextReason, leader, now);
            return;
        }
        if (now >= mail.getNextLookup()) {
            if (needsLookup(draft, mail) && !waitsForRelay(request, group, mail, now)) {
                lookUp(draft, leader, mail.getLookups(), now);
            }
            mail.setLookups(mail.getLookups() + 1);
            mail.setNextLookup(now + settings.pauseAfter(mail.getLookups()));
            waiting.put(key, mail);
        }
        timers.set(key, Math.min(awaitsPoll ? Math.min(deadline, polled) : deadline, nextReview(draft, mail, now)));
    }

    private void forget(String key) {
        waiting.delete(key);
        timers.cancel(key);
        scans.remove(key);
    }

    private boolean finishes(GroupScan scan, long now) {
        if (now != stepTime) {
            stepTime = now;
            readInStep = 0;
        }
        readInStep += scan.advance(Math.max(LEAST_RUNS, RUNS_PER_STEP - readInStep));
        return scan.isDone();
    }

    /** A time that is further off than it was when it was set shows that the clock has gone back. */
    private void followStepBack(String key, WaitingMail mail, long now) {
        long step = Math.max(
                mail.getWindowCloses() - settings.window().toMillis() - now,
                mail.getNextLookup() - settings.pauseAfter(mail.getLookups()) - now);
        if (step > 0) {
            mail.setWindowCloses(mail.getWindowCloses() - step);
            mail.setDeadline(mail.getDeadline() - step);
            mail.setNextLookup(mail.getNextLookup() - step);
            waiting.put(key, mail);
        }
    }

    /** The deadline does not pass while Weir is down: after a start, accounting gets a few windows to answer. */
    private long deadline(WaitingMail mail, long now) {
        started = Math.min(started, now);
        long patience = Math.min(
                settings.mailDeadline().toMillis(),
                WINDOWS_OF_GRACE * settings.window().toMillis() + ANSWER_MILLIS);
        long deadline = Math.max(mail.getDeadline(), started + patience);
        // A mail that is not about an end has no figures, so it waits for two lookups at most.
        return MailMatch.isAboutAnEnd(mail.getRequest())
                ? deadline
                : Math.min(deadline, mail.getWindowCloses() + settings.pauseAfter(1) + ANSWER_MILLIS);
    }

    private boolean isReady(NoticeDraft draft, WaitingMail mail, long now) {
        if (settings.statistics() && !draft.summarised()) {
            return false;
        }
        if (draft.complete() && draft.certain()) {
            // A heterogeneous job does not say how many components it has, so its mail waits for the window.
            return draft.request().getHetJobId() == null || now >= mail.getWindowCloses();
        }
        return settings.accounting()
                ? draft.complete() && now >= mail.getWindowCloses() + ANSWER_MILLIS
                : now >= mail.getWindowCloses();
    }

    private boolean needsLookup(NoticeDraft draft, WaitingMail mail) {
        boolean satisfied = draft.complete() && (draft.certain() || mail.getLookups() > 0);
        return settings.accounting() && !satisfied && !draft.lookedUpAnyway();
    }

    private boolean waitsForRelay(MailRequest request, GroupRuns group, WaitingMail mail, long now) {
        return now < mail.getWindowCloses() + settings.relayGrace()
                && group.attemptsUntil(request.getJobId(), Events.secondOf(request.getStamp())).stream()
                        .anyMatch(run -> run.getRelayed() && !run.getImported());
    }

    private void lookUp(NoticeDraft draft, long leader, int before, long now) {
        var request = draft.request();
        long jobId = draft.spansGroup() ? leader : request.getJobId();
        // The first two lookups of one run cover a short period, which is enough unless the call was very late.
        long since = draft.spansGroup() || before >= 2 ? 0 : Events.secondOf(request.getStamp()) - LOOK_BACK_SECONDS;
        var lookup = new Lookup(request.getCluster(), jobId, draft.spansGroup(), since);
        TO_LOOKUPS.send(context, RunKey.job(request.getCluster(), jobId), lookup, now);
    }

    private long nextReview(NoticeDraft draft, WaitingMail mail, long now) {
        boolean inHand = draft.certain() && (draft.complete() || draft.lookedUpAnyway());
        // Changes to a loaded run may not reach this processor, so a mail about one needs its timer.
        boolean heard = draft.runs().stream().noneMatch(Run::getImported);
        if (settings.accounting() && inHand && heard && !draft.spansGroup()) {
            // Only news of its run can change anything, and that brings a review.
            return Long.MAX_VALUE;
        }
        long next = mail.getNextLookup();
        long answered = mail.getWindowCloses() + ANSWER_MILLIS;
        if (now < answered && draft.complete()) {
            next = Math.min(next, answered);
        }
        if (draft.spansGroup()) {
            var digest = draft.digest();
            next = Math.min(
                    next, now + GROUP_PAUSE_MILLIS + (digest == null ? 0 : digest.getTaskCount() / TASKS_PER_MILLI));
        }
        return next;
    }

    private void send(NoticeDraft draft, @Nullable String nextReason, long leader, long now) {
        var request = draft.request();
        var receipt = new SentMail(Events.secondOf(request.getStamp()), now);
        // Slurm asks twice for the summary of an array that is cancelled with tasks both running and waiting.
        String summary = request.getArraySummary() ? summaryKey(draft, leader) : null;
        var earlier = summary == null ? null : sent.get(summary);
        if (earlier != null && Math.abs(earlier.getCalled() - receipt.getCalled()) <= SAME_SUMMARY_SECONDS) {
            sent.put(request.getId(), receipt);
        } else if (writer.write(context, draft.toNotice(settings.statistics(), nextReason), now)) {
            sent.put(request.getId(), receipt);
            if (summary != null) {
                sent.put(summary, receipt);
            }
        }
    }

    private static String summaryKey(NoticeDraft draft, long leader) {
        var request = draft.request();
        var digest = draft.digest();
        return String.join(
                "|",
                RunKey.job(request.getCluster(), leader),
                MailMatch.isAboutAnEnd(request) && request.getType() != MailType.REQUEUED
                        ? "end"
                        : request.getType().name(),
                String.valueOf(digest == null ? null : digest.getLastEndTime()),
                request.getRecipients());
    }
}
