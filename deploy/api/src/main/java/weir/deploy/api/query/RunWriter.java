package weir.deploy.api.query;

import java.io.IOException;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;

/** Writes runs as they are found. Nothing is written before {@link #begin}. */
interface RunWriter {
    String contentType();

    void begin() throws IOException;

    /** @param itself false where only some steps of the run were asked for */
    void beginRun(Run run, boolean itself, boolean withSteps) throws IOException;

    void addStep(Run run, Step step) throws IOException;

    void endRun(boolean withSteps) throws IOException;

    /**
     * @param next where the next page begins, if the limit cut this one short
     * @param examined null if the caller may not know it
     */
    void end(@Nullable String next, @Nullable Long examined) throws IOException;
}
