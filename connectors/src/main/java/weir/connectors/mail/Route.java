package weir.connectors.mail;

import jakarta.mail.internet.MimeMessage;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import weir.connectors.outbox.Answer;

/** The way by which mail leaves, for one thread. */
public interface Route {
    /** For shadow mode. */
    Route NOWHERE = new Route() {
        @Override
        public Map<String, Answer> deliver(MimeMessage message, List<String> addresses) {
            return forAll(addresses, new Answer(Answer.Verdict.SHADOW, "shadow is on, so nothing was sent"));
        }

        @Override
        public String describe() {
            return "nowhere, because shadow is on";
        }
    };

    /** Tries once, and answers for each address. */
    Map<String, Answer> deliver(MimeMessage message, List<String> addresses);

    String describe();

    default void hangUp() {}

    static Map<String, Answer> forAll(List<String> addresses, Answer answer) {
        return addresses.stream().collect(Collectors.toMap(Function.identity(), address -> answer));
    }
}
