package weir.connectors.slurm.accounting;

import org.jspecify.annotations.Nullable;

/** Accounting gave no answer. */
public final class AccountingException extends Exception {
    private static final long serialVersionUID = 1;

    private final boolean refusal;

    private AccountingException(String message, boolean refusal, @Nullable Throwable cause) {
        super(message, cause);
        this.refusal = refusal;
    }

    /** The same question may be answered later. */
    public static AccountingException outage(String message, @Nullable Throwable cause) {
        return new AccountingException(message, false, cause);
    }

    /** This question will never be answered, as for an unknown cluster, though others are. */
    public static AccountingException refusal(String message) {
        return new AccountingException(message, true, null);
    }

    public boolean isRefusal() {
        return refusal;
    }
}
