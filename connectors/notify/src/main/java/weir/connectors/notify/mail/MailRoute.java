package weir.connectors.notify.mail;

import jakarta.mail.internet.MimeMessage;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import weir.connectors.notify.outbox.SendResult;

/** The way by which mail leaves, for one thread. */
public interface MailRoute {
    /** For shadow mode. */
    MailRoute NOWHERE = new MailRoute() {
        @Override
        public Map<String, SendResult> deliver(MimeMessage message, List<String> addresses) {
            return forAll(addresses, new SendResult(SendResult.Verdict.SHADOW, "shadow is on, so nothing was sent"));
        }

        @Override
        public String describe() {
            return "nowhere, because shadow is on";
        }
    };

    /** Tries once, and answers for each address. */
    Map<String, SendResult> deliver(MimeMessage message, List<String> addresses);

    String describe();

    default void hangUp() {}

    static Map<String, SendResult> forAll(List<String> addresses, SendResult answer) {
        return addresses.stream().collect(Collectors.toMap(Function.identity(), address -> answer));
    }
}
