package weir.connectors.outbox;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.log.Log;
import weir.connectors.outbox.Answer.Verdict;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;

/** Hands the pacer's next message to the courier, and records what came of it. */
final class Sender {
    private static final Logger logger = LoggerFactory.getLogger(Sender.class);
    private static final Duration LINGER = Duration.ofSeconds(5);

    private final Log log;
    private final Courier courier;
    private final Pace pace;
    private final Clock clock;
    private final Tally tally;

    private @Nullable Instant lastUsed;

    Sender(Log log, Courier courier, Pace pace, Clock clock, Tally tally) {
        this.log = log;
        this.courier = courier;
        this.pace = pace;
        this.clock = clock;
        this.tally = tally;
    }

    /**
     * Sends the next message, which must be ready and have its turn.
     *
     * @throws IOException if the route is down; the message stays where it is
     */
    void sendNext(Pacer pacer) throws IOException {
        List<Ticket> tickets = pacer.take(clock.instant(), courier.sharesMessages());
        if (tickets.isEmpty()) {
            return;
        }
        Attempt attempt = tickets.get(0) instanceof Ticket.Bundle bundle
                ? sendDigest(pacer, bundle)
                : sendNotice(pacer, ((Ticket.Single) tickets.get(0)).outgoing(), tickets);
        lastUsed = clock.instant();
        var answers = attempt.answers().values();
        if (answers.stream().allMatch(answer -> answer.verdict() == Verdict.DEFERRED)) {
            pace.pushedBack();
        } else {
            pace.answered();
        }
        for (Answer answer : answers) {
            if (answer.verdict() == Verdict.UNREACHABLE) {
                throw new IOException(answer.detail());
            }
        }
    }

    void hangUpIfIdle() {
        if (lastUsed != null && clock.instant().isAfter(lastUsed.plus(LINGER))) {
            lastUsed = null;
            courier.hangUp();
        }
    }

    void skip(Outgoing outgoing, String recipient, String reason) {
        Delivery receipt = receipt(Mention.of(outgoing), recipient);
        receipt.setAttempts(0);
        receipt.setDetail(reason);
        append(receipt, Outcome.SKIPPED);
    }

    private Attempt sendNotice(Pacer pacer, Outgoing outgoing, List<Ticket> tickets) {
        List<String> recipients =
                tickets.stream().map(ticket -> ticket.lane.recipient).toList();
        String messageId = MessageIds.ofOutgoing(outgoing.getId());
        Attempt attempt;
        try {
            attempt = courier.send(messageId, (Notice) outgoing.getBody(), recipients);
        } catch (RuntimeException e) {
            attempt = setAside(messageId, recipients, e);
        }
        conclude(pacer, tickets, attempt, receipt(Mention.of(outgoing), ""));
        return attempt;
    }

    private Attempt sendDigest(Pacer pacer, Ticket.Bundle bundle) {
        String recipient = bundle.lane.recipient;
        if (!bundle.sealed) {
            // Written ahead, so that a crash leads to this digest again and not to another with the same members.
            for (Mention mention : bundle.mentions) {
                Delivery receipt = receipt(mention, recipient);
                receipt.setAttempts(0);
                receipt.setDigestId(bundle.messageId);
                append(receipt, Outcome.DIGESTED);
            }
            log.flush();
            bundle.sealed = true;
        }
        Attempt attempt;
        try {
            attempt = courier.send(bundle.digest());
        } catch (RuntimeException e) {
            attempt = setAside(bundle.messageId, List.of(recipient), e);
        }
        Delivery receipt = receipt(bundle.mentions.get(0), recipient);
        receipt.setMessageId(bundle.messageId);
        receipt.setOutgoingId(bundle.messageId);
        receipt.setJobId(0);
        conclude(pacer, List.of(bundle), attempt, receipt);
        return attempt;
    }

    private Attempt setAside(String messageId, List<String> recipients, RuntimeException fault) {
        if (Thread.currentThread().isInterrupted()) {
            throw fault;
        }
        logger.error("Could not write the {} {}", courier.kind(), messageId, fault);
        return Attempt.of(null, recipients, new Answer(Verdict.REFUSED, "Weir could not write the message: " + fault));
    }

    private void conclude(Pacer pacer, List<Ticket> tickets, Attempt attempt, Delivery blank) {
        // Being asked to stop is no reason to lose the receipt of a message that has just gone.
        boolean interrupted = Thread.interrupted();
        try {
            for (Ticket ticket : tickets) {
                Answer answer = requireNonNull(attempt.answers().get(ticket.lane.recipient));
                Outcome outcome = outcome(pacer, ticket, answer);
                if (outcome == null) {
                    tally.retried();
                    continue;
                }
                Delivery receipt = Delivery.newBuilder(blank)
                        .setRecipient(ticket.lane.recipient)
                        .setAddress(answer.address())
                        .setAttempts(ticket.attempts)
                        .setSubject(attempt.subject())
                        .setDetail((answer.verdict() == Verdict.DEFERRED ? "gave up: " : "") + answer.detail())
                        .build();
                if (outcome == Outcome.FAILED) {
                    String what = ticket instanceof Ticket.Bundle ? "digest" : "about job " + receipt.getJobId();
                    logger.warn(
                            "The {} {} for {} failed: {}",
                            courier.kind(),
                            what,
                            receipt.getRecipient(),
                            receipt.getDetail());
                }
                append(receipt, outcome);
                pacer.settle(ticket, outcome == Outcome.SENT || outcome == Outcome.SHADOW, clock.instant());
            }

            log.flush();
        } finally {
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    /** Null while the message is to be tried again. */
    private @Nullable Outcome outcome(Pacer pacer, Ticket ticket, Answer answer) {
        return switch (answer.verdict()) {
            case ACCEPTED -> Outcome.SENT;
            case REFUSED -> Outcome.FAILED;
            case SKIPPED -> Outcome.SKIPPED;
            case SHADOW -> Outcome.SHADOW;
            case DEFERRED -> pacer.defer(ticket, answer.detail(), clock.instant()) ? null : Outcome.FAILED;
            case UNREACHABLE -> null;
        };
    }

    private Delivery receipt(Mention about, String recipient) {
        return Delivery.newBuilder()
                .setMessageId(MessageIds.ofOutgoing(about.outgoingId()))
                .setOutgoingId(about.outgoingId())
                .setKind(courier.kind())
                .setCluster(about.cluster())
                .setJobId(about.jobId())
                .setOutcome("")
                .setDeliveredTime(clock.instant().getEpochSecond())
                .setRecipient(recipient)
                .build();
    }

    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    private void append(Delivery receipt, Outcome outcome) {
        receipt.setOutcome(outcome.label());
        log.append(log.topics().deliveries(), receipt.getMessageId(), receipt);

        tally.settled(outcome);
    }
}
