package weir.deploy.api.http;

import io.javalin.http.Context;
import java.util.Collection;
import weir.connectors.runtime.text.Words;
import weir.deploy.cli.protocol.Notices;

/** Sentences about an answer that do not belong in its table or its CSV. Commands print them on standard error. */
public final class AnswerNotes {
    private static final int LONGEST = 2000;

    private AnswerNotes() {}

    public static void add(Context request, Collection<String> notes) {
        if (!notes.isEmpty()) {
            String earlier = request.res().getHeader(Notices.HEADER);
            String all = (earlier == null ? "" : earlier.replaceFirst("\\.?$", ". ")) + String.join(" ", notes);
            request.header(Notices.HEADER, Words.shorten(all, LONGEST).replaceAll("[^ -~]", "?"));
        }
    }
}
