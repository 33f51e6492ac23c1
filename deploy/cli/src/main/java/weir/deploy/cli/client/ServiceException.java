package weir.deploy.cli.client;

import java.net.HttpURLConnection;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.command.Failure;

/** The service refused a request, or did not answer. A request that it called malformed exits 2. */
public final class ServiceException extends Failure {
    private static final long serialVersionUID = 1;

    private final int status;
    private final boolean mayHaveActed;

    ServiceException(int status, String message, @Nullable Throwable cause) {
        this(status, message, status == HttpURLConnection.HTTP_INTERNAL_ERROR, cause);
    }

    ServiceException(int status, String message, boolean mayHaveActed, @Nullable Throwable cause) {
        super(status == HttpURLConnection.HTTP_BAD_REQUEST ? 2 : 1, message, cause);
        this.status = status;
        this.mayHaveActed = mayHaveActed;
    }

    /** The HTTP status, or 0 if there was no answer. */
    public int status() {
        return status;
    }

    /** Whether the service failed or went away after it had the request, so that it may have done a part. */
    public boolean mayHaveActed() {
        return mayHaveActed;
    }
}
