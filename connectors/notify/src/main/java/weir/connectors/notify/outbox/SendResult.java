package weir.connectors.notify.outbox;

import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;

/**
 * What became of one try for one recipient.
 *
 * @param address where it went, if that was worked out
 */
public record SendResult(
        Verdict verdict, String detail, @Nullable String address) {
    private static final int LONGEST_DETAIL = 500;

    public enum Verdict {
        ACCEPTED,
        /** For good. */
        REFUSED,
        /** For now, and for this recipient or message only. */
        DEFERRED,
        /** The route is down or set up wrongly, which holds for everybody. */
        UNREACHABLE,
        SKIPPED,
        SHADOW
    }

    public SendResult {
        detail = PlainText.excerpt(detail, LONGEST_DETAIL);
    }

    public SendResult(Verdict verdict, String detail) {
        this(verdict, detail, null);
    }

    public SendResult at(String where) {
        return new SendResult(verdict, detail, where);
    }
}
