package weir.deploy.api.query;

import com.fasterxml.jackson.core.JsonGenerator;
import java.io.IOException;
import java.io.Writer;
import org.apache.avro.generic.IndexedRecord;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Json;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

/** Runs and steps with the fields of their topics. */
final class JsonRunWriter implements RunWriter {
    /** Escaping from here up keeps the C1 controls from a terminal, as JSON itself does for the others. */
    private static final int LAST_PLAIN_CHARACTER = 0x7F;

    private final JsonGenerator json;
    private final long now;

    JsonRunWriter(Writer out, long now) throws IOException {
        this.now = now;
        json = Json.MAPPER
                .createGenerator(out)
                .disable(JsonGenerator.Feature.FLUSH_PASSED_TO_STREAM)
                .setHighestNonEscapedChar(LAST_PLAIN_CHARACTER);
    }

    @Override
    public String contentType() {
        return "application/json";
    }

    @Override
    public void begin() throws IOException {
        json.writeStartObject();
        json.writeArrayFieldStart("jobs");
    }

    @Override
    public void beginRun(Run run, boolean itself, boolean withSteps) throws IOException {
        // The topic is not rewritten each second, but an answer can say how long a job has run so far.
        run.setElapsedSeconds(Runs.elapsedSeconds(run, now));
        run.setSuspendedSeconds(Runs.suspendedSeconds(run, now));
        json.writeStartObject();
        fields(run);
        if (withSteps) {
            json.writeArrayFieldStart("steps");
        }
    }

    @Override
    public void addStep(Run run, Step step) throws IOException {
        json.writeStartObject();
        fields(step);
        json.writeEndObject();
    }

    @Override
    public void endRun(boolean withSteps) throws IOException {
        if (withSteps) {
            json.writeEndArray();
        }
        json.writeEndObject();
    }

    @Override
    public void end(@Nullable String next, @Nullable Long examined) throws IOException {
        json.writeEndArray();
        json.writeStringField("next", next);
        json.writeObjectField("examined", examined);
        json.writeEndObject();
        json.writeRaw('\n');
        json.flush();
    }

    private void fields(IndexedRecord record) throws IOException {
        for (var field : record.getSchema().getFields()) {
            json.writeFieldName(field.name());
            Object value = record.get(field.pos());
            if (value == null) {
                json.writeNull();
            } else if (value instanceof String text) {
                json.writeString(text);
            } else if (value instanceof Long number) {
                json.writeNumber(number);
            } else {
                json.writeObject(value);
            }
        }
    }
}
