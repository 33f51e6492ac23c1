package weir.connectors.notify.outbox;

import java.util.Locale;
import weir.schemas.avro.Delivery;

/** How a message ended for one recipient. */
public enum DeliveryOutcome {
    SENT,
    /** Named in a digest instead, which has a receipt of its own. */
    DIGESTED,
    FAILED,
    /** Never tried, because the recipient is not acceptable. */
    SKIPPED,
    /** It would have been sent. */
    SHADOW;

    /** The word in a {@link Delivery}. */
    public String label() {
        return name().toLowerCase(Locale.ROOT);
    }

    public boolean isOf(Delivery receipt) {
        return label().equals(receipt.getOutcome());
    }
}
