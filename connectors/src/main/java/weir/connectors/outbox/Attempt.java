package weir.connectors.outbox;

import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** One try at one message, with an answer for each recipient. */
public record Attempt(@Nullable String subject, Map<String, Answer> answers) {
    public static Attempt of(@Nullable String subject, Collection<String> recipients, Answer answer) {
        var answers = new LinkedHashMap<String, Answer>();
        recipients.forEach(recipient -> answers.put(recipient, answer));
        return new Attempt(subject, answers);
    }
}
