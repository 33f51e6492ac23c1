package weir.deploy.api.http;

import static java.util.Objects.requireNonNull;

import io.javalin.http.Context;
import weir.schemas.slurm.Size;

/**
 * What a handler has gathered in the heap. One that needs more than a little is stopped and run again in the queue for
 * large answers, where it is alone. So a handler that reserves memory must change nothing.
 */
public final class RequestMemory {
    private static final long USUAL_BYTES = 8 * Size.MIB;
    private static final long MOST_BYTES = 256 * Size.MIB;

    /** Asks for the handler to be run again. */
    static final class NeedsMore extends RuntimeException {
        private static final long serialVersionUID = 1;

        NeedsMore() {
            super("needs the queue for large answers", null, false, false);
        }
    }

    private final boolean alone;
    private long reserved;

    public RequestMemory(boolean alone) {
        this.alone = alone;
    }

    public static RequestMemory of(Context request) {
        return requireNonNull(request.attribute(RequestMemory.class.getName()));
    }

    /** @param advice how to ask for less */
    public void reserve(long bytes, String advice) {
        reserved += bytes;
        if (reserved > MOST_BYTES) {
            throw ApiException.badRequest("this needs more than " + MOST_BYTES / Size.MIB
                    + " MiB, which is the limit on one request's memory; " + advice);
        }
        if (reserved > USUAL_BYTES && !alone) {
            throw new NeedsMore();
        }
    }

    public long reserved() {
        return reserved;
    }
}
