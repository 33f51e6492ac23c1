package weir.schemas;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.hash.Hashing;
import weir.schemas.avro.Delivery;

/** The key of one message's receipts for one kind and recipient. It is a hash, so that it fits any table's index. */
public final class ReceiptKeys {
    private static final int LENGTH = 32;

    private ReceiptKeys() {}

    /** Also of a receipt from release 0.1.0, which lacks the field. */
    public static String of(Delivery receipt) {
        String identity = String.join(
                "\n", receipt.getMessageId(), receipt.getKind(), requireNonNullElse(receipt.getRecipient(), ""));
        return Hashing.sha256().hashString(identity, UTF_8).toString().substring(0, LENGTH);
    }
}
