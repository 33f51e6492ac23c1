package weir.deploy.cli.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.Collection;
import java.util.List;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/** A path with its query string. */
public final class RequestTarget {
    private final StringBuilder text;
    private char separator = '?';

    private RequestTarget(String path) {
        text = new StringBuilder(path);
    }

    public static RequestTarget of(String path) {
        return new RequestTarget(path);
    }

    /** Escapes one segment of a path or one value of a query. */
    public static String encode(String value) {
        return URLEncoder.encode(value, UTF_8).replace("+", "%20");
    }

    /** Adds a parameter. Null, false and an empty collection are left out; a collection is joined by commas. */
    public RequestTarget with(String name, @Nullable Object value) {
        if (value == null || Boolean.FALSE.equals(value) || (value instanceof Collection<?> items && items.isEmpty())) {
            return this;
        }
        var joined = new StringJoiner(",");
        for (Object item : value instanceof Collection<?> items ? items : List.of(value)) {
            joined.add(encode(item.toString()));
        }
        text.append(separator).append(name).append('=').append(joined);
        separator = '&';
        return this;
    }

    @Override
    public String toString() {
        return text.toString();
    }
}
