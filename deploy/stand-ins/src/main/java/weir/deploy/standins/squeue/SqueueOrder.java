package weir.deploy.standins.squeue;

import com.google.common.collect.Lists;
import com.google.common.primitives.Longs;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import weir.connectors.slurm.scheduler.ListedJob;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.schemas.slurm.SlurmTime;

/** The order of {@code --sort}. squeue sorts once for each key, the last first, and keeps the order of equals. */
record SqueueOrder(List<Key> keys) {
    static final String USUAL = "P,t,-p";

    /** Not g, by which older releases do not sort at all. */
    private static final String BY_TEXT = "jPtTuv";

    private static final String BY_NUMBER = "CdDeGilLmMpQSUV";
    private static final String WITHOUT_EFFECT = ",+-cfhnO";
    private static final int MOST_KEYS = 16;

    /** Slurm's INFINITE, which sorts after every real value. */
    private static final long LAST = 0xFFFF_FFFFL;

    record Key(SqueueField field, boolean isReversed) {}

    static SqueueOrder parse(String text) {
        var keys = new ArrayList<Key>();
        for (int at = 0; at < text.length(); at++) {
            char letter = text.charAt(at);
            if (WITHOUT_EFFECT.indexOf(letter) >= 0) {
                continue;
            }
            if ((BY_TEXT + BY_NUMBER).indexOf(letter) < 0 || keys.size() == MOST_KEYS) {
                throw new HandOver(Reason.OPTION, "Weir does not sort by " + SqueueRequest.text(text));
            }
            keys.add(new Key(
                    SqueueField.ofLetter(letter == 'p' ? 'Q' : letter).orElseThrow(),
                    at > 0 && text.charAt(at - 1) == '-'));
        }
        return new SqueueOrder(keys);
    }

    List<SqueueField> fields() {
        return keys.stream().map(Key::field).toList();
    }

    List<ListedJob> sort(List<ListedJob> jobs) {
        List<ListedJob> sorted = jobs;
        for (Key key : Lists.reverse(keys)) {
            SqueueField field = key.field();
            if (field == SqueueField.START_TIME) {
                sorted = byStart(sorted, key.isReversed());
            } else if (BY_TEXT.indexOf(field.letter()) >= 0) {
                sorted = by(sorted, job -> text(field, job), key.isReversed());
            } else {
                sorted = by(sorted, job -> number(field, job), key.isReversed());
            }
        }
        return sorted;
    }

    /** Jobs without a start come last in either direction, and squeue's comparison reverses their order. */
    static List<ListedJob> byStart(List<ListedJob> jobs, boolean isReversed) {
        var timed = new ArrayList<ListedJob>();
        var untimed = new ArrayList<ListedJob>();
        jobs.forEach(job -> (number(SqueueField.START_TIME, job) == 0 ? untimed : timed).add(job));
        var sorted = new ArrayList<>(by(timed, job -> number(SqueueField.START_TIME, job), isReversed));
        sorted.addAll(Lists.reverse(untimed));
        return sorted;
    }

    /** Works out each job's key once. */
    private static <K extends Comparable<K>> List<ListedJob> by(
            List<ListedJob> jobs, Function<ListedJob, K> key, boolean isReversed) {
        if (jobs.size() < 2) {
            return jobs;
        }
        Comparator<Map.Entry<K, ListedJob>> order = Map.Entry.comparingByKey();
        return jobs.stream()
                .map(job -> Map.entry(key.apply(job), job))
                .sorted(isReversed ? order.reversed() : order)
                .map(Map.Entry::getValue)
                .toList();
    }

    private static String text(SqueueField field, ListedJob job) {
        String text = SqueueCells.checked(field, job);
        return field == SqueueField.RESERVATION && text.equals(SqueueCells.NULL) ? "" : text;
    }

    private static long number(SqueueField field, ListedJob job) {
        if (field == SqueueField.DISPLAY_ID) {
            return job.leader() << Integer.SIZE | (job.index() < 0 ? LAST : job.index());
        }
        String text = field.of(job);
        Long number = switch (text) {
            case "N/A" -> Long.valueOf(0);
            case "UNLIMITED" -> Long.valueOf(LAST);
            case "NOT_SET" -> Long.valueOf(field == SqueueField.TIME_LIMIT ? LAST - 1 : LAST);
            default ->
                field.kind() == SqueueField.Kind.SPAN
                        ? SlurmTime.parseSeconds(text).stream()
                                .boxed()
                                .findFirst()
                                .orElse(null)
                        : Longs.tryParse(field.kind() == SqueueField.Kind.SIZE ? text.replace("M", "") : text);
        };
        if (number == null) {
            throw new HandOver(Reason.FIELD, "Weir cannot sort by a " + field.column() + " of " + text);
        }
        return number;
    }
}
