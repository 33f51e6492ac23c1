package weir.schemas;

import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.Step;

/** Makes events and their keys. */
public final class Events {
    /** Keeps an event far below Kafka's default limit of 1 MB. */
    private static final int STEPS_PER_EVENT = 200;

    /** The same where steps have long names or node lists. */
    private static final int STEP_CHARACTERS_PER_EVENT = 150_000;

    /** Slurm takes a megabyte, which would fill a record of Kafka. */
    private static final int LONGEST_SUBMIT_LINE = 16_384;

    private static final long MICROS_PER_SECOND = 1_000_000;

    private Events() {}

    public static Event of(String cluster, long jobId, long stamp, SpecificRecord body) {
        return new Event(cluster, jobId, stamp, 0L, false, body);
    }

    /** One event for the row, or several that each hold some of its steps. */
    public static List<Event> ofRow(String cluster, long jobId, long stamp, boolean imported, AccountingRow row) {
        var steps = row.getSteps();
        var events = new ArrayList<Event>();
        int from = 0;
        do {
            int to = endOfPart(steps, from);
            var part = Records.copy(row, new AccountingRow());
            part.setStepCount(steps.size());
            part.setSteps(List.copyOf(steps.subList(from, to)));
            events.add(new Event(cluster, jobId, stamp, 0L, imported, part));
            from = to;
        } while (from < steps.size());
        return events;
    }

    private static int endOfPart(List<Step> steps, int from) {
        int last = Math.min(steps.size(), from + STEPS_PER_EVENT);
        long characters = 0;
        for (int at = from; at < last; at++) {
            Step step = steps.get(at);
            characters += length(step.getStepName()) + length(step.getNodeList()) + length(step.getAllocTres());
            characters += length(step.getUsageIn()) + length(step.getUsageOut()) + length(step.getSubmitLine());
            if (characters > STEP_CHARACTERS_PER_EVENT && at > from) {
                return at;
            }
        }
        return last;
    }

    /** Null for one that is too long to keep. */
    public static @Nullable String submitLine(@Nullable String text) {
        return length(text) > LONGEST_SUBMIT_LINE ? null : text;
    }

    private static int length(@Nullable String text) {
        return text == null ? 0 : text.length();
    }

    public static String key(Event event) {
        return RunKey.job(event.getCluster(), event.getJobId());
    }

    public static long stamp(Instant time) {
        return stampOfSecond(time.getEpochSecond()) + time.getNano() / 1000;
    }

    public static long stampOfSecond(long epochSecond) {
        return epochSecond * MICROS_PER_SECOND;
    }

    public static long secondOf(long stamp) {
        return Math.floorDiv(stamp, MICROS_PER_SECOND);
    }
}
