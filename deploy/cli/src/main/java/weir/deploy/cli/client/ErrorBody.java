package weir.deploy.cli.client;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import java.io.IOException;
import java.io.InputStream;
import org.jspecify.annotations.Nullable;

/** Reads the service's {@code {"error": "..."}}. A class of its own, so that a command that succeeds loads no JSON parser. */
final class ErrorBody {
    private ErrorBody() {}

    static @Nullable String reason(@Nullable InputStream body) {
        if (body == null) {
            return null;
        }
        try (JsonParser json = new JsonFactory().createParser(body)) {
            boolean ours = json.nextToken() == JsonToken.START_OBJECT && "error".equals(json.nextFieldName());
            return ours ? json.nextTextValue() : null;
        } catch (IOException e) {
            return null;
        }
    }
}
