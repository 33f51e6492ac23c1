package weir.connectors.notify.outbox;

import com.google.common.base.Throwables;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.connectors.runtime.log.TopicLog;
import weir.schemas.ReceiptKeys;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Outgoing;

/** Hands a message to the channel, and records what came of it. Thread-safe. */
final class Sender {
    private static final Logger logger = LoggerFactory.getLogger(Sender.class);

    private final TopicLog log;
    private final DeliveryChannel channel;
    private final RecipientScheduler scheduler;
    private final RouteState route;
    private final Clock clock;
    private final DeliveryCounters tally;

    Sender(
            TopicLog log,
            DeliveryChannel channel,
            RecipientScheduler scheduler,
            RouteState route,
            Clock clock,
            DeliveryCounters tally) {
        this.log = log;
        this.channel = channel;
        this.scheduler = scheduler;
        this.route = route;
        this.clock = clock;
        this.tally = tally;
    }

    /** Sends what the scheduler gave, which must have its turn. Returns once Kafka has the receipts. */
    void send(int connection, List<QueuedMessage> messages, Supplier<DeliveryChannel.Draft> draft) {
        Instant began = clock.instant();
        Delivery template = messages.get(0) instanceof QueuedMessage.PendingDigest pending
                ? recordMembers(pending)
                : receipt(DigestEntry.of(((QueuedMessage.Single) messages.get(0)).outgoing()), "");
        List<String> recipients =
                messages.stream().map(queued -> queued.queue.recipient).toList();
        SendAttempt attempt;
        try {
            attempt = draft.get().send(connection, recipients);
        } catch (RuntimeException e) {
            attempt = setAside(template.getMessageId(), recipients, e);
        }
        conclude(messages, route.judge(connection, messages, attempt), template);
        route.observe(Duration.between(began, clock.instant()).abs());
    }

    void skip(Outgoing outgoing, String recipient, String reason) {
        Delivery receipt = receipt(DigestEntry.of(outgoing), recipient);
        receipt.setAttempts(0);
        receipt.setDetail(reason);
        append(receipt, DeliveryOutcome.SKIPPED);
    }

    /** Gives each member its receipt, once. Returns the template of the digest's own. */
    private Delivery recordMembers(QueuedMessage.PendingDigest pending) {
        String recipient = pending.queue.recipient;
        if (!pending.recorded) {
            // Written ahead, so that a crash leads to this digest again and not to another with the same members.
            for (DigestEntry member : pending.entries) {
                Delivery receipt = receipt(member, recipient);
                receipt.setAttempts(0);
                receipt.setDigestId(pending.messageId);
                append(receipt, DeliveryOutcome.DIGESTED);
            }
            log.flush();
            pending.recorded = true;
        }

        Delivery receipt = receipt(pending.entries.get(0), recipient);
        receipt.setMessageId(pending.messageId);
        receipt.setOutgoingId(pending.messageId);
        receipt.setJobId(0);
        return receipt;
    }

    private SendAttempt setAside(String messageId, List<String> recipients, RuntimeException fault) {
        if (Thread.currentThread().isInterrupted()) {
            throw fault;
        }
        logger.error("Could not write the {} {}", channel.kind(), messageId, fault);
        return SendAttempt.of(
                null,
                recipients,
                new SendResult(Verdict.REFUSED, "Weir could not write the message: " + Throwables.getRootCause(fault)));
    }

    private void conclude(List<QueuedMessage> messages, SendAttempt attempt, Delivery template) {
        // Being asked to stop is no reason to lose the receipt of a message that has just gone.
        boolean interrupted = Thread.interrupted();
        try {
            var done = new ArrayList<QueuedMessage>();
            for (QueuedMessage queued : messages) {
                SendResult answer = attempt.answer(queued.queue.recipient);
                DeliveryOutcome outcome = outcome(queued, answer);
                if (outcome == null) {
                    tally.retried();
                    continue;
                }
                Delivery receipt = Delivery.newBuilder(template)
                        .setRecipient(queued.queue.recipient)
                        .setAddress(answer.address())
                        .setDeliveredTime(clock.instant().getEpochSecond())
                        .setAttempts(queued.attempts)
                        .setSubject(attempt.subject())
                        .setDetail((answer.verdict() == Verdict.DEFERRED ? "gave up: " : "") + answer.detail())
                        .build();
                if (outcome == DeliveryOutcome.FAILED) {
                    String what = queued instanceof QueuedMessage.PendingDigest
                            ? "digest"
                            : "about job " + receipt.getJobId();
                    logger.warn(
                            "The {} {} for {} failed: {}",
                            channel.kind(),
                            what,
                            receipt.getRecipient(),
                            receipt.getDetail());
                }
                append(receipt, outcome);
                done.add(queued);
            }
            log.flush();
            // Only now may the outbox be committed past them, and their recipients get the next.
            done.forEach(queued -> scheduler.settle(queued, attempt.answer(queued.queue.recipient), clock.instant()));
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Null while the message is to be tried again. */
    private @Nullable DeliveryOutcome outcome(QueuedMessage queued, SendResult answer) {
        return switch (answer.verdict()) {
            case ACCEPTED -> DeliveryOutcome.SENT;
            case REFUSED -> DeliveryOutcome.FAILED;
            case SKIPPED -> DeliveryOutcome.SKIPPED;
            case SHADOW -> DeliveryOutcome.SHADOW;
            case DEFERRED -> scheduler.defer(queued, answer, clock.instant()) ? null : DeliveryOutcome.FAILED;
            case UNREACHABLE -> {
                scheduler.putBack(queued);
                yield null;
            }
        };
    }

    private Delivery receipt(DigestEntry about, String recipient) {
        return Delivery.newBuilder()
                .setMessageId(MessageIds.ofOutgoing(about.outgoingId()))
                .setOutgoingId(about.outgoingId())
                .setKind(channel.kind())
                .setCluster(about.cluster())
                .setJobId(about.jobId())
                .setOutcome("")
                .setDeliveredTime(clock.instant().getEpochSecond())
                .setRecipient(recipient)
                .build();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    private void append(Delivery receipt, DeliveryOutcome outcome) {
        receipt.setOutcome(outcome.label());
        receipt.setReceiptKey(ReceiptKeys.of(receipt));
        log.append(log.topics().deliveries(), receipt.getMessageId(), receipt);

        tally.settled(outcome);
    }
}
