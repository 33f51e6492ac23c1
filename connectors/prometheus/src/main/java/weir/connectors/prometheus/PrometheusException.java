package weir.connectors.prometheus;

import java.io.IOException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Prometheus gave no whole answer. That never means that there are no samples. */
public final class PrometheusException extends IOException {
    private static final long serialVersionUID = 1;

    private static final int UNPROCESSABLE = 422;
    private static final Pattern TIMED_OUT = Pattern.compile("query timed out|did not answer within");

    private final int status;

    PrometheusException(int status, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.status = status;
    }

    /** The HTTP status, or 0 if there was no answer. */
    public int status() {
        return status;
    }

    /** Whether a smaller query might be answered: the server met one of its limits, or time ran out. */
    boolean isTooHeavy() {
        return status == UNPROCESSABLE
                || TIMED_OUT.matcher(String.valueOf(getMessage())).find();
    }
}
