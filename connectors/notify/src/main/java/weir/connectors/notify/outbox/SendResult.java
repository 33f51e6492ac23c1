package weir.connectors.notify.outbox;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;

/**
 * What became of one try for one recipient.
 *
 * @param address where it went, if that was worked out
 * @param rest how long this recipient must get nothing more
 */
public record SendResult(
        Verdict verdict, String detail, @Nullable String address, Blame blame, Duration rest) {
    private static final int LONGEST_DETAIL = 500;

    public enum Verdict {
        ACCEPTED,
        /** For good. */
        REFUSED,
        /** For now. */
        DEFERRED,
        /** The route is down or set up wrongly, which holds for everybody. */
        UNREACHABLE,
        SKIPPED,
        SHADOW
    }

    /** What a refusal is about, by its own words. */
    public enum Blame {
        /** This message, or its recipient. */
        MESSAGE,
        /** Weir or the server, so that any other message would fare the same. */
        ROUTE,
        UNCLEAR
    }

    public SendResult {
        detail = PlainText.excerpt(detail, LONGEST_DETAIL);
    }

    public SendResult(Verdict verdict, String detail) {
        this(verdict, detail, Blame.MESSAGE);
    }

    public SendResult(Verdict verdict, String detail, Blame blame) {
        this(verdict, detail, null, blame, Duration.ZERO);
    }

    public SendResult at(String where) {
        return new SendResult(verdict, detail, where, blame, rest);
    }

    public SendResult thenRest(Duration time) {
        return new SendResult(verdict, detail, address, blame, time);
    }

    SendResult judged(Verdict instead, Blame about) {
        return new SendResult(instead, detail, address, about, rest);
    }
}
