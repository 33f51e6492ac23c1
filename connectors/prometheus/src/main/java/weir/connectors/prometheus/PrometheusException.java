package weir.connectors.prometheus;

import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** Prometheus gave no whole answer. That never means that there are no samples. */
public final class PrometheusException extends IOException {
    private static final long serialVersionUID = 1;

    private final int status;

    PrometheusException(int status, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.status = status;
    }

    /** The HTTP status, or 0 if there was no answer. */
    public int status() {
        return status;
    }
}
