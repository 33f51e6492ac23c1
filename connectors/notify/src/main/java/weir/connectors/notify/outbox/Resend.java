package weir.connectors.notify.outbox;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The id of an outbox record that repeats an earlier one, for the one recipient whom that failed to reach. */
public record Resend(String original, int round, String kind, String recipient) {
    private static final Pattern FORM = Pattern.compile("(.*?)~retry~(\\d{1,9})~([a-z]+)~(.*)", Pattern.DOTALL);

    public static Optional<Resend> parse(String outgoingId) {
        Matcher form = FORM.matcher(outgoingId);
        if (!form.matches()) {
            return Optional.empty();
        }
        return Optional.of(new Resend(form.group(1), Integer.parseInt(form.group(2)), form.group(3), form.group(4)));
    }

    /** The same for the same failure, so that asking twice sends once. */
    public static Resend after(String failedId, String kind, String recipient) {
        return new Resend(original(failedId), parse(failedId).map(Resend::round).orElse(0) + 1, kind, recipient);
    }

    public static String original(String outgoingId) {
        return parse(outgoingId).map(Resend::original).orElse(outgoingId);
    }

    public String id() {
        return original + "~retry~" + round + "~" + kind + "~" + recipient;
    }
}
