package weir.connectors.slurm.accounting;

import org.jspecify.annotations.Nullable;

/** Accounting gave no answer. */
public final class AccountingException extends Exception {
    private static final long serialVersionUID = 1;

    private enum Kind {
        OUTAGE,
        REFUSAL,
        OUTDATED
    }

    private final Kind kind;

    private AccountingException(String message, Kind kind, @Nullable Throwable cause) {
        super(message, cause);
        this.kind = kind;
    }

    /** The same question may be answered later. */
    public static AccountingException outage(String message, @Nullable Throwable cause) {
        return new AccountingException(message, Kind.OUTAGE, cause);
    }

    /** This question will never be answered, as for an unknown cluster, though others are. */
    public static AccountingException refusal(String message) {
        return new AccountingException(message, Kind.REFUSAL, null);
    }

    /** Nothing is wrong, but asking again at once gives a better answer. */
    public static AccountingException outdated(String message) {
        return new AccountingException(message, Kind.OUTDATED, null);
    }

    public boolean isRefusal() {
        return kind == Kind.REFUSAL;
    }

    public boolean isOutdated() {
        return kind == Kind.OUTDATED;
    }
}
