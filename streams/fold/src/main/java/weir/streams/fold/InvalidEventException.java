package weir.streams.fold;

/** An event makes no sense, such as one with an unknown job state. Nothing has been changed. */
public final class InvalidEventException extends RuntimeException {
    private static final long serialVersionUID = 1;

    InvalidEventException(IllegalArgumentException cause) {
        super(cause.getMessage(), cause);
    }
}
