package weir.connectors.notify.mail;

import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.notify.outbox.SendResult.Blame;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.connectors.runtime.text.Words;

/**
 * A mail server's refusal of a recipient or a whole mail. Servers put off their complaints about the sender until then,
 * so the code alone does not say whether everybody's mail would fare the same.
 */
record SmtpReply(int code, String text) {
    /** The service closes, or wants a login. */
    private static final Set<Integer> CODES_OF_THE_ROUTE = Set.of(421, 432, 454, 521, 530, 534, 535, 538);

    /** The subject and detail of RFC 3463's status. */
    private static final Pattern STATUS = Pattern.compile("^\\d{3}[ -]#?[45]\\.(\\d{1,3}\\.\\d{1,3})\\b");

    /** The sender's address, the system's state, congestion (Gmail's quota), logins, and Exchange's sending limits. */
    private static final Pattern STATUS_OF_THE_ROUTE =
            Pattern.compile("1\\.(7|8|90)|2\\.25[12]|3\\.[125]|4\\.5|7\\.(8|9|25|27|57|60|23[23]|70[058])");

    private static final Pattern STATUS_OF_THE_MESSAGE =
            Pattern.compile("1\\.([1-46]|10)|2\\.[1-4]|3\\.4|5\\.3|6\\.\\d+");

    /** Any status can come with these, as with Postfix's restrictions. */
    private static final Pattern WORDS_OF_THE_ROUTE = Pattern.compile(
            "\\b(helo|ehlo)\\b|\\b(sender|client host)\\b.*\\b(rejected|refused|denied|blocked|verify|not allowed)"
                    + "|\\b(sending|submission|daily|hourly|relay)\\b.*\\b(quota|limit|paused|suspended)"
                    + "|submissionquota|sendasdenied|authentication (is )?required");

    private static final Pattern WORDS_OF_THE_MESSAGE =
            Pattern.compile("\\b(user|mailbox|recipient|address|account|domain|size|too (large|big))\\b");

    /** Users choose their addresses, which a reply may quote. */
    private static final Pattern QUOTED = Pattern.compile("<[^<>]*+>|(?<!\\S)[^\\s@]*+@\\S*+");

    private static final int LONGEST = 1000;

    SendResult result() {
        return new SendResult(code >= 500 ? Verdict.REFUSED : Verdict.DEFERRED, text, blame());
    }

    Blame blame() {
        Matcher found = STATUS.matcher(text);
        String status = found.find() ? found.group(1) : "";
        String words =
                QUOTED.matcher(Words.shorten(text, LONGEST)).replaceAll(" ").toLowerCase(Locale.ROOT);
        if (STATUS_OF_THE_MESSAGE.matcher(status).matches() && !words.contains("sender")) {
            return Blame.MESSAGE;
        }
        // Postfix says 454 of each address for which it does not relay.
        if (words.contains("relay access denied")) {
            return Blame.UNCLEAR;
        }
        if (CODES_OF_THE_ROUTE.contains(code)
                || STATUS_OF_THE_ROUTE.matcher(status).matches()
                || WORDS_OF_THE_ROUTE.matcher(words).find()) {
            return Blame.ROUTE;
        }
        return WORDS_OF_THE_MESSAGE.matcher(words).find() ? Blame.MESSAGE : Blame.UNCLEAR;
    }
}
