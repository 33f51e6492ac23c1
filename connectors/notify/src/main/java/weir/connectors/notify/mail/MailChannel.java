package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.notify.outbox.DeliveryChannel;
import weir.connectors.notify.outbox.Digest;
import weir.connectors.notify.outbox.SendAttempt;
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.schemas.avro.Notice;

/**
 * Writes the mail for a notice, works out its addresses and hands it to a route.
 *
 * @param routes one for each connection
 */
public record MailChannel(
        MailComposer composer, Mime mime, AddressBook addresses, List<MailRoute> routes, int mostRecipients)
        implements DeliveryChannel {
    public static final String KIND = "mail";

    /** Stands for the entries of a list that is too long, so that their fate has a receipt too. */
    private static final String THE_REST = "(the rest)";

    @Override
    public String kind() {
        return KIND;
    }

    @Override
    public List<String> recipients(Notice notice) {
        return recipients(notice, mostRecipients);
    }

    /** Those who each get a receipt. */
    public static List<String> recipients(Notice notice, int mostRecipients) {
        List<String> entries = Recipients.split(notice.getRequest().getRecipients());
        if (entries.size() <= mostRecipients) {
            return entries;
        }
        var first = new ArrayList<>(entries.subList(0, mostRecipients));
        first.add(THE_REST);
        return first;
    }

    @Override
    public Optional<String> objection(String recipient) {
        return recipient.equals(THE_REST)
                ? Optional.of("--mail-user names more than " + mostRecipients
                        + " recipients, the limit of mail.max-recipients")
                : addresses.objection(recipient);
    }

    @Override
    public boolean takesDigests(String recipient) {
        return true;
    }

    @Override
    public boolean hasOneServer() {
        return true;
    }

    @Override
    public int connections() {
        return routes.size();
    }

    @Override
    public Draft write(String messageId, Notice notice) {
        return draft(composer.compose(messageId, notice), recipients(notice));
    }

    @Override
    public Draft write(Digest digest) {
        return draft(composer.compose(digest), List.of());
    }

    /** @param named everybody whom the mail is for, also those who have had it or will get it later */
    public Draft draft(ComposedMail mail, List<String> named) {
        return (connection, recipients) -> send(routes.get(connection), mail, named, recipients);
    }

    public String describe() {
        return routes.get(0).describe() + (routes.size() > 1 ? " over " + routes.size() + " connections" : "");
    }

    private SendAttempt send(MailRoute route, ComposedMail mail, List<String> named, List<String> recipients) {
        var answers = new HashMap<String, SendResult>();
        var envelope = new LinkedHashMap<String, String>();
        for (String recipient : recipients) {
            try {
                Optional<String> objection = objection(recipient);
                String address = objection.isPresent() ? recipient : addresses.address(recipient);
                objection
                        .or(() -> objection(address))
                        .ifPresentOrElse(
                                reason -> answers.put(recipient, new SendResult(Verdict.SKIPPED, reason)),
                                () -> envelope.put(recipient, address));
            } catch (IOException e) {
                answers.put(
                        recipient,
                        new SendResult(Verdict.DEFERRED, String.valueOf(e.getMessage()), SendResult.Blame.UNCLEAR));
            }
        }
        if (!envelope.isEmpty()) {
            var to = new LinkedHashSet<String>();
            for (String entry : named) {
                if (envelope.containsKey(entry)
                        || (Recipients.isAddress(entry) && objection(entry).isEmpty())) {
                    to.add(envelope.getOrDefault(entry, entry));
                }
            }
            to.addAll(envelope.values());
            Map<String, SendResult> byAddress = route.deliver(
                    mime.message(mail, List.copyOf(to)),
                    envelope.values().stream().distinct().toList());
            envelope.forEach((recipient, address) -> answers.put(
                    recipient, requireNonNull(byAddress.get(address)).at(address)));
        }
        return new SendAttempt(mail.subject(), answers);
    }

    @Override
    public void hangUp(int connection) {
        routes.get(connection).hangUp();
    }
}
