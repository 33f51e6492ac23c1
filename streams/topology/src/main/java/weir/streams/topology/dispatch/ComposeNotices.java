package weir.streams.topology.dispatch;

import java.util.Set;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Outgoing;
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
    static final NamedSink<Outgoing> TO_OUTBOX = new NamedSink<>("to-mail-outbox");

    private static final String RUNS = "group-runs";
    private static final String WAITING = "waiting-mail";
    private static final String SENT = "sent-mail";
    private static final String TIMERS = "mail-timers";

    /** The time that an answer from accounting usually needs to come round through the ledger. */
    private static final long ANSWER_MILLIS = 2000;

    /** A mail about many runs is looked at on a timer, since every one of them changes. */
    private static final long GROUP_PAUSE_MILLIS = 500;

    private static final long TASKS_PER_MILLI = 10;
    private static final long LOOK_BACK_SECONDS = 900;
    private static final long SAME_SUMMARY_SECONDS = 600;
    private static final int WINDOWS_OF_GRACE = 4;

    private final ProcessorContext<String, Void> context;
    private final DispatchSettings settings;
    private final BatchWindow window;
    private final KeyValueStore<String, KnownRun> runs;
    private final KeyValueStore<String, WaitingMail> waiting;
    private final KeyValueStore<String, SentMail> sent;
    private final Timers timers;
    private long started;

    private ComposeNotices(
            ProcessorContext<String, Void> context,
            DispatchSettings settings,
            BatchWindow window,
            DispatchTopology.Listener listener) {
        this.context = context;
        this.settings = settings;
        this.window = window;
        runs = context.getStateStore(RUNS);
        waiting = context.getStateStore(WAITING);
        sent = context.getStateStore(SENT);
        timers = new Timers(
                context,
                TIMERS,
                this::review,
                count -> listener.waiting("mail", context.taskId().toString(), count));
        long retention = settings.retention().toMillis();
        StoreSweep.schedule(context, runs, (run, now) -> {
            if (now - run.value.getHeard() > retention) {
                runs.delete(run.key);
            }
        });
        StoreSweep.schedule(context, sent, (mail, now) -> {
            if (now - mail.value.getSent() > retention) {
                sent.delete(mail.key);
            }
        });
    }

    static ProcessorSupplier<String, GroupItem, String, Void> supplier(
            DispatchSettings settings, BatchWindow window, DispatchTopology.Listener listener) {
        return StatefulProcessor.of(
                Set.of(
                        // Read backwards after deletions, which the cache does not merge reliably.
                        StateStores.onDisk(RUNS, KnownRun.class).withCachingDisabled(),
                        StateStores.onDisk(WAITING, WaitingMail.class),
                        StateStores.onDisk(SENT, SentMail.class),
                        Timers.store(TIMERS)),
                context -> new ComposeNotices(context, settings, window, listener)::process);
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
        runs.put(GroupRuns.key(group, runKey), run == null ? null : new KnownRun(run, now));
        if (run != null) {
            timers.keys(prefix(group, run.getJobId())).forEach(key -> review(key, now));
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
        var request = mail.getRequest();
        long leader = Runs.leader(request.getJobId(), request.getArrayJobId(), request.getHetJobId());
        var group = new GroupRuns(runs, request.getCluster(), leader);
        var draft = NoticeDraft.of(request, group);
        long deadline = deadline(mail, now);
        if (now >= deadline || isReady(draft, mail, now)) {
            waiting.delete(key);
            timers.cancel(key);
            send(draft, leader, now);
            return;
        }
        if (now >= mail.getNextLookup()) {
            if (needsLookup(draft, mail) && !leftToTheWire(request, group, mail, now)) {
                lookUp(draft, leader, mail.getLookups(), now);
            }
            mail.setLookups(mail.getLookups() + 1);
            mail.setNextLookup(now + settings.pauseAfter(mail.getLookups()));
            waiting.put(key, mail);
        }
        timers.set(key, Math.min(deadline, nextReview(draft, mail, now)));
    }

    /** The deadline does not pass while Weir is down: after a start, accounting gets a few windows to answer. */
    private long deadline(WaitingMail mail, long now) {
        if (started == 0) {
            started = now;
        }
        long patience = Math.min(
                settings.mailDeadline().toMillis(),
                WINDOWS_OF_GRACE * settings.window().toMillis() + ANSWER_MILLIS);
        long deadline = Math.max(mail.getDeadline(), started + patience);
        // Other mail has no figures to wait long for.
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

    private boolean leftToTheWire(MailRequest request, GroupRuns group, WaitingMail mail, long now) {
        return now < mail.getWindowCloses() + settings.graceForTheWire()
                && group.attemptsUntil(request.getJobId(), Events.secondOf(request.getStamp())).stream()
                        .anyMatch(run -> run.getRelayed() && !run.getImported());
    }

    private void lookUp(NoticeDraft draft, long leader, int before, long now) {
        var request = draft.request();
        long jobId = draft.spansGroup() ? leader : request.getJobId();
        // A narrow look is enough for one run, unless the call was very late.
        long since = draft.spansGroup() || before >= 2 ? 0 : Events.secondOf(request.getStamp()) - LOOK_BACK_SECONDS;
        var lookup = new Lookup(request.getCluster(), jobId, draft.spansGroup(), since);
        TO_LOOKUPS.send(context, RunKey.job(request.getCluster(), jobId), lookup, now);
    }

    private long nextReview(NoticeDraft draft, WaitingMail mail, long now) {
        boolean inHand = draft.certain() && (draft.complete() || draft.lookedUpAnyway());
        if (settings.accounting() && inHand && !draft.spansGroup()) {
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

    private void send(NoticeDraft draft, long leader, long now) {
        var request = draft.request();
        var receipt = new SentMail(Events.secondOf(request.getStamp()), now);
        sent.put(request.getId(), receipt);
        if (request.getArraySummary()) {
            // Slurm asks twice for the summary of an array that is cancelled with tasks both running and waiting.
            var digest = draft.digest();
            String summary = String.join(
                    "|",
                    RunKey.job(request.getCluster(), leader),
                    MailMatch.isAboutAnEnd(request) && request.getType() != MailType.REQUEUED
                            ? "end"
                            : request.getType().name(),
                    String.valueOf(digest == null ? null : digest.getLastEndTime()),
                    request.getRecipients());
            var earlier = sent.get(summary);
            if (earlier != null && Math.abs(earlier.getCalled() - receipt.getCalled()) <= SAME_SUMMARY_SECONDS) {
                return;
            }
            sent.put(summary, receipt);
        }
        var outgoing = new Outgoing(request.getId(), now / 1000, draft.toNotice(settings.statistics()));
        TO_OUTBOX.send(context, outgoing.getId(), outgoing, now);
    }
}
