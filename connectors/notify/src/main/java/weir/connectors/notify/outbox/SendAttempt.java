package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One try at one message, with an answer for each recipient. */
public record SendAttempt(@Nullable String subject, Map<String, SendResult> answers) {
    public static SendAttempt of(@Nullable String subject, Collection<String> recipients, SendResult answer) {
        var answers = new LinkedHashMap<String, SendResult>();
        recipients.forEach(recipient -> answers.put(recipient, answer));
        return new SendAttempt(subject, answers);
    }

    public SendResult answer(String recipient) {
        return requireNonNull(answers.get(recipient), recipient);
    }
}
