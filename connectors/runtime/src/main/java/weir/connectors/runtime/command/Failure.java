package weir.connectors.runtime.command;

import org.jspecify.annotations.Nullable;

/** Ends a command with one line on standard error and no stack trace. The message says what to do next. */
public class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final int exitCode;

    public Failure(String message) {
        this(1, message, null);
    }

    public Failure(String message, Throwable cause) {
        this(1, message, cause);
    }

    public Failure(int exitCode, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.exitCode = exitCode;
    }

    /** The command was used wrongly: exit 2. */
    public static Failure usage(String message) {
        return new Failure(2, message, null);
    }

    public int exitCode() {
        return exitCode;
    }
}
