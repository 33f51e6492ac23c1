package weir.deploy.standins.squeue;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Ascii;
import com.google.common.base.Splitter;
import com.google.common.primitives.Longs;
import java.util.function.LongFunction;
import weir.connectors.slurm.scheduler.ListedJob;
import weir.connectors.slurm.scheduler.QueueListing;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.schemas.slurm.Size;

/** Writes squeue's lines. Widths count bytes, so all text here has one character for each byte. */
final class SqueueCells {
    /** What the C library prints for a missing value, unless the column is too narrow for all of it. */
    static final String NULL = "(null)";

    private static final int LONGEST_ID = 31;
    private static final long NOBODY = 65_534;

    private final SqueueRequest request;
    private final LongFunction<String> times;
    private final StringBuilder output;

    SqueueCells(SqueueRequest request, LongFunction<String> times, StringBuilder output) {
        this.request = request;
        this.times = times;
        this.output = output;
    }

    void header(QueueListing listing) {
        for (SqueueLayout.Column column : request.layout().columns()) {
            SqueueField field = column.field();
            if (field != null) {
                boolean overflows = field == SqueueField.NODE_LIST
                        || field == SqueueField.SCHED_NODES
                        || field == SqueueField.REASON_LIST;
                cell(listing.title(field.column()), column, overflows);
            }
            output.append(column.suffix());
        }
        output.append('\n');
    }

    void line(ListedJob job) {
        for (SqueueLayout.Column column : request.layout().columns()) {
            SqueueField field = column.field();
            if (field != null) {
                value(field, job, column);
            }
            output.append(column.suffix());
        }
        output.append('\n');
        if (output.length() > Answer.MAX_OUTPUT) {
            throw new HandOver(Reason.TOO_LARGE, "the output would be too long");
        }
    }

    /** Names come from the directory as Weir's host sees it, which may know fewer than the caller's does. */
    static String checked(SqueueField field, ListedJob job) {
        String text = field.of(job);
        if ((field == SqueueField.USER_NAME || field == SqueueField.GROUP_NAME)
                && (Longs.tryParse(text) != null || (text.equals("nobody") && job.uid() != NOBODY))) {
            throw new HandOver(Reason.FIELD, "Weir's host has no name for a job's user or group");
        }
        return text;
    }

    private void value(SqueueField field, ListedJob job, SqueueLayout.Column column) {
        String text = switch (field) {
            case DISPLAY_ID -> displayId(job);
            case ARRAY_TASK_ID ->
                job.form() == ListedJob.Form.TASKS
                        ? job.tasks()
                        : job.isOfArray() ? Integer.toString(job.index()) : "N/A";
            default -> converted(field, checked(field, job));
        };
        if (text.isEmpty() && field.kind() == SqueueField.Kind.CODE) {
            return;
        }
        if (text.equals(NULL)
                && field != SqueueField.NAME
                && !column.isRight()
                && column.width() > 0
                && column.width() < NULL.length()) {
            if (field == SqueueField.COMMENT) {
                throw new HandOver(Reason.FIELD, "Weir cannot tell a missing comment from one that says " + NULL);
            }
            text = "";
        }
        boolean overflows = switch (field.kind()) {
            case SPAN -> !text.equals("UNLIMITED") && !text.equals("NOT_SET");
            case NODES -> field != SqueueField.REASON_LIST || !text.startsWith("(");
            default ->
                field == SqueueField.DISPLAY_ID && job.form() == ListedJob.Form.TASKS && request.hasWholeTaskLists();
        };
        cell(text, column, overflows);
    }

    private String displayId(ListedJob job) {
        return switch (job.form()) {
            case PLAIN -> Long.toString(job.id());
            case TASK -> job.leader() + "_" + job.index();
            case COMPONENT -> job.leader() + "+" + job.index();
            case TASKS ->
                Ascii.truncate(
                        job.leader() + "_[" + job.tasks() + "]",
                        request.hasWholeTaskLists() ? Integer.MAX_VALUE : LONGEST_ID,
                        "");
        };
    }

    private String converted(SqueueField field, String text) {
        return switch (field.kind()) {
            case TIME -> Longs.tryParse(text) == null ? text : times.apply(Long.parseLong(text));
            case SIZE -> request.convertsUnits() ? Size.format(Size.parse(text, Size.MIB)) : text;
            case COUNT ->
                request.convertsUnits() && text.length() > 3
                        ? Splitter.on(':')
                                .splitToStream(text)
                                .map(count -> count.equals("*") ? count : Size.format(Long.parseLong(count)))
                                .collect(joining(":"))
                        : text;
            default -> text;
        };
    }

    /** @param overflows a long text is not cut if it is right-justified */
    private void cell(String text, SqueueLayout.Column column, boolean overflows) {
        int spare = column.width() - text.length();
        if (column.width() == 0 || (spare < 0 && column.isRight() && overflows)) {
            output.append(text);
        } else if (spare < 0) {
            output.append(text, 0, column.width());
        } else if (column.isRight()) {
            output.append(" ".repeat(spare)).append(text);
        } else {
            output.append(text).append(" ".repeat(spare));
        }
    }
}
