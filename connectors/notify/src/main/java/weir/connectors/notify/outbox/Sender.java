package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.connectors.runtime.log.TopicLog;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;

/** Hands the scheduler's next message to the channel, and records what came of it. */
final class Sender {
    private static final Logger logger = LoggerFactory.getLogger(Sender.class);
    private static final Duration LINGER = Duration.ofSeconds(5);

    private final TopicLog log;
    private final DeliveryChannel channel;
    private final RouteLimiter limiter;
    private final Clock clock;
    private final DeliveryCounters tally;

    private @Nullable Instant lastUsed;

    Sender(TopicLog log, DeliveryChannel channel, RouteLimiter limiter, Clock clock, DeliveryCounters tally) {
        this.log = log;
        this.channel = channel;
        this.limiter = limiter;
        this.clock = clock;
        this.tally = tally;
    }

    /**
     * Sends the next message, which must be ready and have its turn.
     *
     * @throws IOException if the route is down; the message stays where it is
     */
    void sendNext(RecipientScheduler scheduler) throws IOException {
        List<QueuedMessage> messages = scheduler.take(clock.instant(), channel.sharesMessages());
        if (messages.isEmpty()) {
            return;
        }
        SendAttempt attempt = messages.get(0) instanceof QueuedMessage.Bundle bundle
                ? sendDigest(scheduler, bundle)
                : sendNotice(scheduler, ((QueuedMessage.Single) messages.get(0)).outgoing(), messages);
        lastUsed = clock.instant();
        var answers = attempt.answers().values();
        if (answers.stream().allMatch(answer -> answer.verdict() == Verdict.DEFERRED)) {
            limiter.pushedBack();
        } else {
            limiter.answered();
        }
        for (SendResult answer : answers) {
            if (answer.verdict() == Verdict.UNREACHABLE) {
                throw new IOException(answer.detail());
            }
        }
    }

    void hangUpIfIdle() {
        if (lastUsed != null && clock.instant().isAfter(lastUsed.plus(LINGER))) {
            lastUsed = null;
            channel.hangUp();
        }
    }

    void skip(Outgoing outgoing, String recipient, String reason) {
        Delivery receipt = receipt(DigestEntry.of(outgoing), recipient);
        receipt.setAttempts(0);
        receipt.setDetail(reason);
        append(receipt, DeliveryOutcome.SKIPPED);
    }

    private SendAttempt sendNotice(RecipientScheduler scheduler, Outgoing outgoing, List<QueuedMessage> messages) {
        List<String> recipients =
                messages.stream().map(queued -> queued.queue.recipient).toList();
        String messageId = MessageIds.ofOutgoing(outgoing.getId());
        SendAttempt attempt;
        try {
            attempt = channel.send(messageId, (Notice) outgoing.getBody(), recipients);
        } catch (RuntimeException e) {
            attempt = setAside(messageId, recipients, e);
        }
        conclude(scheduler, messages, attempt, receipt(DigestEntry.of(outgoing), ""));
        return attempt;
    }

    private SendAttempt sendDigest(RecipientScheduler scheduler, QueuedMessage.Bundle bundle) {
        String recipient = bundle.queue.recipient;
        if (!bundle.sealed) {
            // Written ahead, so that a crash leads to this digest again and not to another with the same members.
            for (DigestEntry mention : bundle.mentions) {
                Delivery receipt = receipt(mention, recipient);
                receipt.setAttempts(0);
                receipt.setDigestId(bundle.messageId);
                append(receipt, DeliveryOutcome.DIGESTED);
            }
            log.flush();
            bundle.sealed = true;
        }
        SendAttempt attempt;
        try {
            attempt = channel.send(bundle.digest());
        } catch (RuntimeException e) {
            attempt = setAside(bundle.messageId, List.of(recipient), e);
        }
        Delivery receipt = receipt(bundle.mentions.get(0), recipient);
        receipt.setMessageId(bundle.messageId);
        receipt.setOutgoingId(bundle.messageId);
        receipt.setJobId(0);
        conclude(scheduler, List.of(bundle), attempt, receipt);
        return attempt;
    }

    private SendAttempt setAside(String messageId, List<String> recipients, RuntimeException fault) {
        if (Thread.currentThread().isInterrupted()) {
            throw fault;
        }
        logger.error("Could not write the {} {}", channel.kind(), messageId, fault);
        return SendAttempt.of(
                null, recipients, new SendResult(Verdict.REFUSED, "Weir could not write the message: " + fault));
    }

    private void conclude(
            RecipientScheduler scheduler, List<QueuedMessage> messages, SendAttempt attempt, Delivery blank) {
        // Being asked to stop is no reason to lose the receipt of a message that has just gone.
        boolean interrupted = Thread.interrupted();
        try {
            for (QueuedMessage queued : messages) {
                SendResult answer = requireNonNull(attempt.answers().get(queued.queue.recipient));
                DeliveryOutcome outcome = outcome(scheduler, queued, answer);
                if (outcome == null) {
                    tally.retried();
                    continue;
                }
                Delivery receipt = Delivery.newBuilder(blank)
                        .setRecipient(queued.queue.recipient)
                        .setAddress(answer.address())
                        .setAttempts(queued.attempts)
                        .setSubject(attempt.subject())
                        .setDetail((answer.verdict() == Verdict.DEFERRED ? "gave up: " : "") + answer.detail())
                        .build();
                if (outcome == DeliveryOutcome.FAILED) {
                    String what = queued instanceof QueuedMessage.Bundle ? "digest" : "about job " + receipt.getJobId();
                    logger.warn(
                            "The {} {} for {} failed: {}",
                            channel.kind(),
                            what,
                            receipt.getRecipient(),
                            receipt.getDetail());
                }
                append(receipt, outcome);
                scheduler.settle(
                        queued, outcome == DeliveryOutcome.SENT || outcome == DeliveryOutcome.SHADOW, clock.instant());
            }

            log.flush();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Null while the message is to be tried again. */
    private @Nullable DeliveryOutcome outcome(RecipientScheduler scheduler, QueuedMessage queued, SendResult answer) {
        return switch (answer.verdict()) {
            case ACCEPTED -> DeliveryOutcome.SENT;
            case REFUSED -> DeliveryOutcome.FAILED;
            case SKIPPED -> DeliveryOutcome.SKIPPED;
            case SHADOW -> DeliveryOutcome.SHADOW;
            case DEFERRED -> scheduler.defer(queued, answer.detail(), clock.instant()) ? null : DeliveryOutcome.FAILED;
            case UNREACHABLE -> null;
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
        log.append(log.topics().deliveries(), receipt.getMessageId(), receipt);

        tally.settled(outcome);
    }
}
