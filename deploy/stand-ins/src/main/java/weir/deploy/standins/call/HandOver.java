package weir.deploy.standins.call;

/** Leaves a call to the real command, from wherever that turns out to be necessary. */
public final class HandOver extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final Reason reason;
    private final String detail;

    public HandOver(Reason reason, String detail) {
        super(detail, null, false, false);
        this.reason = reason;
        this.detail = detail;
    }

    public Answer.HandedOver answer() {
        return new Answer.HandedOver(reason, detail);
    }
}
