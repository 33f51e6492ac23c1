package weir.deploy.api.http;

import io.javalin.http.Context;
import java.io.IOException;

/** An answer of any length, which is made a piece at a time and only as fast as its client reads. */
public interface LongAnswer {
    /** Makes this the answer to the request, in place of a result. */
    default void sendTo(Context request) {
        request.attribute(LongAnswer.class.getName(), this);
    }

    /** Does a moment's work, and returns the text that came of it, which may be none. */
    String next() throws IOException;

    boolean isOver();

    /** About how much of the heap it keeps between pieces. */
    long heldBytes();
}
