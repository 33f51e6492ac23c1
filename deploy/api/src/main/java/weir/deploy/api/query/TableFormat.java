package weir.deploy.api.query;

import io.javalin.http.Context;
import java.util.Locale;
import java.util.function.Supplier;
import weir.deploy.api.http.Parameters;

/** The parameter {@code format} of a route that answers with a table. */
public enum TableFormat {
    JSON,
    CSV,
    TEXT;

    public static TableFormat of(Parameters given) {
        return valueOf(given.choice("format", "json", "csv", "text").toUpperCase(Locale.ROOT));
    }

    /** Only the form that was asked for is made. */
    public void send(Context request, Supplier<String> json, Supplier<String> csv, Supplier<String> text) {
        switch (this) {
            case JSON -> request.contentType("application/json").result(json.get());
            case CSV -> request.contentType("text/csv; charset=utf-8").result(csv.get());
            case TEXT -> request.result(text.get());
        }
    }
}
