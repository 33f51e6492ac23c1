package weir.schemas.slurm;

import com.google.common.base.Ascii;
import java.util.BitSet;
import java.util.StringJoiner;
import java.util.regex.Pattern;

/** Sets of array task ids, in the notation of --array. */
public final class TaskSet {
    /** Slurm's ceiling for MaxArraySize. */
    public static final int LARGEST_ID = 4_000_000;

    private static final Pattern RANGE = Pattern.compile("(\\d{1,7})(?:-(\\d{1,7})(?::([1-9]\\d{0,6}))?)?");

    private TaskSet() {}

    /**
     * Reads 1-5,9,20-30:5%2, with or without brackets, or the wire's bitmap, in which 0x3C is 2-5.
     *
     * @throws IllegalArgumentException if it is neither
     */
    public static BitSet parse(String text) {
        String ids = text.replace("[", "").replace("]", "").split("%", 2)[0].strip();
        if (ids.startsWith("0x")) {
            return ofBitmap(ids);
        }
        var tasks = new BitSet();
        long named = 0;
        for (String range : ids.split(",", -1)) {
            var match = RANGE.matcher(range);
            if (!match.matches()) {
                throw malformed(text);
            }
            int first = Integer.parseInt(match.group(1));
            int last = match.group(2) == null ? first : Integer.parseInt(match.group(2));
            int step = match.group(3) == null ? 1 : Integer.parseInt(match.group(3));
            if (last < first || last > LARGEST_ID) {
                throw malformed(text);
            }
            named += (last - first) / step + 1;
            if (named > LARGEST_ID + 1) {
                throw new IllegalArgumentException(
                        "the ranges name more than the limit of " + (LARGEST_ID + 1) + " tasks, counting repeats");
            }
            if (step == 1) {
                tasks.set(first, last + 1);
            } else {
                for (int task = first; task <= last; task += step) {
                    tasks.set(task);
                }
            }
        }
        return tasks;
    }

    /** Plain ranges: 1-5,9. */
    public static String format(BitSet tasks) {
        var ranges = new StringJoiner(",");
        int first = tasks.nextSetBit(0);
        while (first >= 0) {
            int last = tasks.nextClearBit(first) - 1;
            ranges.add(first == last ? Integer.toString(first) : first + "-" + last);
            first = tasks.nextSetBit(last + 1);
        }
        return ranges.toString();
    }

    /** As sacct shows waiting tasks: evenly spaced ones as 1-9:4, and a limit, unless it is 0, as %2. */
    public static String format(BitSet tasks, long runningLimit) {
        String limit = runningLimit > 0 && (int) runningLimit > 0 ? "%" + runningLimit : "";
        int first = tasks.nextSetBit(0);
        int last = tasks.length() - 1;
        int step = tasks.nextSetBit(first + 1) - first;
        boolean stepped = tasks.cardinality() > 5
                && last - first > 10
                && step > 1
                && tasks.cardinality() == (last - first) / step + 1
                && tasks.stream().allMatch(task -> (task - first) % step == 0);
        return (stepped ? first + "-" + last + ":" + step : format(tasks)) + limit;
    }

    private static BitSet ofBitmap(String hex) {
        var tasks = new BitSet();
        for (int at = 2; at < hex.length(); at++) {
            int digit = Character.digit(hex.charAt(at), 16);
            if (digit < 0) {
                throw malformed(hex);
            }
            for (int bit = 0; bit < 4; bit++) {
                long task = 4L * (hex.length() - 1 - at) + bit;
                if ((digit >> bit & 1) == 1) {
                    if (task > LARGEST_ID) {
                        throw malformed(hex);
                    }
                    tasks.set((int) task);
                }
            }
        }
        return tasks;
    }

    private static IllegalArgumentException malformed(String text) {
        return new IllegalArgumentException("\"" + Ascii.truncate(text, 80, "...")
                + "\" is not a set of array tasks; write it like 1-5,9, with ids up to " + LARGEST_ID);
    }
}
