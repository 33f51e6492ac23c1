package weir.deploy.api.query;

import java.io.IOException;
import java.io.StringWriter;
import java.util.Collections;
import java.util.Iterator;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.LongAnswer;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.streams.views.index.EncodedSteps;
import weir.streams.views.index.RunScan;

/** The answer to a job query. */
final class RunListing implements LongAnswer {
    private static final int PIECE_CHARACTERS = 24_000;
    /** The JSON generator's own buffers. */
    private static final int WRITER_BYTES = 16_384;

    /** @param counted whether the caller may know how many entries were examined */
    record Options(int limit, boolean explain, boolean counted, long now) {}

    private final Selection selection;
    private final RunScan scan;
    private final RunWriter writer;
    private final StringWriter text;
    private final Options options;
    private final long selectionBytes;
    private final Runnable whenOver;
    private int count;
    private @Nullable String bookmark;
    /** The run whose steps are being written. */
    private @Nullable Run run;

    /** The rows that are still to come of it, where it stands for several tasks. */
    private Iterator<Run> rows = Collections.emptyIterator();

    private Iterator<Step> steps = Collections.emptyIterator();
    private long stepBytes;
    private boolean over;

    /** @param text what the writer writes to */
    RunListing(
            Selection selection,
            RunScan scan,
            RunWriter writer,
            StringWriter text,
            Options options,
            long selectionBytes,
            Runnable whenOver) {
        this.selection = selection;
        this.scan = scan;
        this.writer = writer;
        this.text = text;
        this.options = options;
        this.selectionBytes = selectionBytes;
        this.whenOver = whenOver;
    }

    @Override
    public String next() throws IOException {
        StringBuffer piece = text.getBuffer();
        while (!over && piece.length() < PIECE_CHARACTERS && (run != null || scan.prepare())) {
            if (run != null) {
                continueRun(run);
            } else if (count < options.limit() && scan.hasNext()) {
                beginRun(scan.next());
            } else {
                end();
            }
        }
        String written = piece.toString();
        piece.setLength(0);
        piece.trimToSize();
        return written;
    }

    @Override
    public boolean isOver() {
        return over;
    }

    @Override
    public long heldBytes() {
        return WRITER_BYTES + selectionBytes + scan.heldBytes() + stepBytes;
    }

    private void beginRun(Run next) throws IOException {
        bookmark = ++count == options.limit() ? RunScan.bookmark(next) : null;
        rows = selection.shown(next, options.now());
        writer.beginRun(rows.next(), selection.showsRun(next), selection.withSteps());
        run = next;
        if (selection.withSteps()) {
            EncodedSteps all = scan.steps(next);
            steps = all.iterator();
            stepBytes = all.heldBytes();
        }
    }

    private void continueRun(Run current) throws IOException {
        if (rows.hasNext()) {
            writer.endRun(selection.withSteps());
            writer.beginRun(rows.next(), selection.showsRun(current), selection.withSteps());
        } else if (steps.hasNext()) {
            Step step = steps.next();
            if (selection.prepare(current, step, options.now())) {
                writer.addStep(current, step);
            }
        } else {
            writer.endRun(selection.withSteps());
            run = null;
            steps = Collections.emptyIterator();
            stepBytes = 0;
        }
    }

    private void end() throws IOException {
        writer.end(scan.hasNext() ? bookmark : null, options.counted() ? scan.examined() : null);
        if (options.explain()) {
            // The count is known only now, too late for a header. No answer holds a NUL of its own.
            text.write("\0examined " + scan.examined() + "\n");
        }
        over = true;
        whenOver.run();
    }
}
