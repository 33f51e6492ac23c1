package weir.deploy.api.why;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.mail.MailChannel;
import weir.connectors.notify.outbox.AlertNotices;
import weir.connectors.notify.outbox.DeliveryOutcome;
import weir.connectors.notify.outbox.OutboxWorker;
import weir.connectors.notify.outbox.QueuePosition;
import weir.connectors.notify.outbox.Resend;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.schemas.Runs;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;

/**
 * Answers "why did I get no mail?" in sentences.
 *
 * @param worker null if mail is sent by another process
 * @param hookHeard whether any MailProg call has ever reached Weir
 */
record MailVerdicts(
        JobScope scope,
        JobRecords records,
        @Nullable OutboxWorker worker,
        boolean hookHeard,
        Instant now,
        Function<Instant, String> time) {

    List<String> sentences() {
        var sentences = new ArrayList<String>();
        List<MailRequest> requests =
                JobRecords.values(records.requests()).distinct().toList();
        List<QueuePosition> waiting = worker == null
                ? List.of()
                : worker.waiting(
                        JobRecords.values(records.outbox()).map(Outgoing::getId).collect(toSet()));
        for (MailRequest request : requests) {
            String task = request.getArraySummary()
                            || request.getArrayTaskId() == null
                            || scope.jobIds().size() == 1
                    ? ""
                    : " (task " + request.getArrayTaskId() + ")";
            outcomes(request, requests, waiting)
                    .forEach(outcome -> sentences.add(
                            PlainText.line(EventTimeline.request(request) + " mail" + task + ": " + outcome)));
        }
        JobRecords.values(records.alerts())
                .filter(alert -> !alert.getRecipients().isEmpty())
                .forEach(alert -> outcomesOnOutbox(AlertNotices.of(alert).getRequest(), waiting)
                        .forEach(outcome -> sentences.add(PlainText.line(
                                StringUtils.capitalize(AlertWords.message(alert)) + " mail: " + outcome))));
        if (requests.isEmpty()) {
            sentences.add(neverAsked());
        } else if (requests.stream().noneMatch(MailVerdicts::isAboutTheEnd)
                && !scope.runs().isEmpty()) {
            sentences.add(
                    isOver()
                            ? "Slurm asked for no mail about the end. That takes END or FAIL in --mail-type, and for an array, the end of its last task."
                            : "The job has not ended yet.");
        }
        if (hookHeard && hasFailed() && requests.stream().noneMatch(MailVerdicts::isAboutTheEnd)) {
            sentences.add("This job failed, and for END alone some releases, 22.05 among them, then send nothing.");
        }
        return sentences;
    }

    private String neverAsked() {
        if (!scope.runs().isEmpty() && scope.runs().stream().allMatch(Run::getImported)) {
            return "Weir knows this job only from loaded history, for which it sends no mail.";
        }
        if (!hookHeard) {
            return "No MailProg call has reached Weir, about this job or any other. MailProg in slurm.conf must name weir-hook; \"weir doctor\" checks that.";
        }
        return "Slurm has asked for no mail about this job"
                + (scope.runs().isEmpty() || isOver() ? "" : ", which has not ended yet")
                + ". It asks only for the events in --mail-type, such as --mail-type=END,FAIL.";
    }

    private boolean hasFailed() {
        return isOver()
                && scope.runs().stream()
                        .filter(run -> !run.getImported())
                        .map(Runs::state)
                        .anyMatch(state -> state.ended()
                                && !state.continues()
                                && state != JobState.COMPLETED
                                && state != JobState.CANCELLED);
    }

    private boolean isOver() {
        return scope.runs().stream().allMatch(Runs::ended);
    }

    private List<String> outcomes(MailRequest request, List<MailRequest> all, List<QueuePosition> waiting) {
        if (!isOnOutbox(request)) {
            boolean repeat = request.getArraySummary()
                    && all.stream()
                            .anyMatch(other -> other.getArraySummary()
                                    && (other.getType() == request.getType()
                                            || (isAboutTheEnd(other) && isAboutTheEnd(request)))
                                    && isOnOutbox(other));
            return List.of(
                    repeat
                            ? "Slurm asked twice for the same summary, and one is enough."
                            : "not written yet. It waits for the job's figures, for at most mail.deadline; if that has passed, see \"weir status\".");
        }
        return outcomesOnOutbox(request, waiting);
    }

    private List<String> outcomesOnOutbox(MailRequest request, List<QueuePosition> waiting) {
        Map<String, String> byRecipient = new LinkedHashMap<>();
        JobRecords.values(records.receipts())
                .filter(receipt ->
                        receipt.getKind().equals(MailChannel.KIND) && isFor(request, receipt.getOutgoingId()))
                .forEach(receipt -> byRecipient.put(String.valueOf(receipt.getRecipient()), outcome(receipt)));
        waiting.stream()
                .filter(item -> isFor(request, item.outgoingId()))
                .forEach(item -> byRecipient.put(item.recipient(), outcome(item)));
        if (byRecipient.isEmpty()) {
            return List.of("in the outbox, and not sent yet. "
                    + outage().orElse("\"weir status\" on the host that sends mail shows its queue."));
        }
        return List.copyOf(byRecipient.values());
    }

    private String outcome(Delivery receipt) {
        String to = requireNonNullElse(receipt.getAddress(), String.valueOf(receipt.getRecipient()));
        String when = time.apply(Instant.ofEpochSecond(receipt.getDeliveredTime()));
        if (DeliveryOutcome.DIGESTED.isOf(receipt)) {
            return "gathered into a digest, because " + to + " had had many mails. The digest "
                    + JobRecords.values(records.receipts())
                            .filter(digest -> digest.getMessageId().equals(receipt.getDigestId()))
                            .findFirst()
                            .map(digest -> (DeliveryOutcome.SENT.isOf(digest) ? "was " : "") + outcome(digest))
                            .orElse("has not gone yet.");
        }
        if (DeliveryOutcome.SENT.isOf(receipt)) {
            return "sent to " + to + " at " + when + " (" + receipt.getDetail() + "), with Message-ID "
                    + receipt.getMessageId() + ".";
        }
        if (DeliveryOutcome.SHADOW.isOf(receipt)) {
            return "would have gone to " + to + " at " + when + ", but Weir is in shadow mode.";
        }
        return DeliveryOutcome.SKIPPED.isOf(receipt)
                ? "not sent, because " + receipt.getDetail() + "."
                : "refused for " + to + " at " + when + " (" + receipt.getDetail()
                        + "). An administrator can send it again with \"weir mail retry\".";
    }

    private String outcome(QueuePosition item) {
        String next = item.notBefore() == null ? "" : " not before " + time.apply(item.notBefore());
        String behind = item.aheadInAll() == 0 ? "" : ", behind " + Words.count(item.aheadInAll(), "other mail");
        String place = item.inDigest()
                ? "waits in a digest for " + item.recipient() + ", who has had many mails"
                        + (next.isEmpty() ? "" : "; it goes" + next)
                : "queued for " + item.recipient() + behind + (next.isEmpty() ? "" : "; the next try is" + next);
        return place + "." + estimate(item)
                + (item.lastAnswer() == null ? "" : " The last answer was: " + item.lastAnswer() + ".")
                + outage().map(" "::concat).orElse("");
    }

    /** None while the recipient is refused, since nobody knows for how long. */
    private String estimate(QueuePosition item) {
        if (worker == null || item.lastAnswer() != null) {
            return "";
        }
        Duration wait = worker.timeFor(item);
        if (item.notBefore() != null && item.notBefore().isAfter(now.plus(wait))) {
            return "";
        }
        String span = Words.span(Math.max(1, wait.toSeconds()));
        return outage().isPresent()
                ? " It should go about " + span + " after mail goes again."
                : " It should go in about " + span + ", at " + time.apply(now.plus(wait)) + ".";
    }

    private Optional<String> outage() {
        return Optional.ofNullable(worker)
                .flatMap(OutboxWorker::outage)
                .map(reason -> "All mail is held up: " + reason + ".");
    }

    private boolean isOnOutbox(MailRequest request) {
        return JobRecords.values(records.outbox()).anyMatch(outgoing -> isFor(request, outgoing.getId()));
    }

    private static boolean isFor(MailRequest request, String outgoingId) {
        return Resend.original(outgoingId).equals(request.getId());
    }

    private static boolean isAboutTheEnd(MailRequest request) {
        return request.getType() == MailType.ENDED || request.getType() == MailType.FAILED;
    }
}
