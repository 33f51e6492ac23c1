package weir.connectors.relay.dbd;

/** Bytes that do not fit the layout of their message type. */
public final class MalformedMessageException extends RuntimeException {
    private static final long serialVersionUID = 1;

    public MalformedMessageException(String message) {
        super(message);
    }
}
