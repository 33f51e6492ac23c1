package weir.connectors.runtime.text;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.util.JsonGeneratorDelegate;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;

/** The one JSON mapper of the service. Dates and durations are not mapped: give seconds or text. */
public final class Json {
    public static final ObjectMapper MAPPER = new ObjectMapper();

    private Json() {}

    public static String write(Object value) {
        try {
            return MAPPER.writeValueAsString(value);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The same with secrets masked in every string. Masking the finished text could break its quotes. */
    public static String writeMasked(Object value) {
        var text = new StringWriter();
        try (JsonGenerator masking = new JsonGeneratorDelegate(MAPPER.createGenerator(text), false) {
            @Override
            public void writeString(String string) throws IOException {
                super.writeString(Secrets.mask(string));
            }
        }) {
            MAPPER.writeValue(masking, value);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return text.toString();
    }

    public static JsonNode read(String text) {
        try {
            return MAPPER.readTree(text);
        } catch (JsonProcessingException e) {
            throw new UncheckedIOException(e);
        }
    }
}
