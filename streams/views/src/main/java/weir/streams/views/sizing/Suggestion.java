package weir.streams.views.sizing;

import java.util.Arrays;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.StringJoiner;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;

/**
 * How much of one resource to ask for. Memory is in bytes for each node, and time in seconds. Null is unknown.
 *
 * @param advised null if there are too few runs to tell
 * @param option for sbatch, such as --mem=9G
 * @param asked by the latest run
 * @param measured the completed runs that have this figure
 * @param fitted those of them that the advice would have been enough for
 * @param text whole sentences that give the reasons
 */
public record Suggestion(
        @Nullable Long advised,
        @Nullable String option,
        @Nullable Long asked,
        long measured,
        long fitted,
        String text) {
    private static final double CORE_QUANTILE = 0.95;
    /** A serial program can measure slightly above one core. */
    private static final double CORE_TOLERANCE = 0.05;
    /** A job that keeps this share of its cores busy gains nothing from giving up the rest. */
    private static final double WELL_USED = 0.8;

    /** @param largestNode the memory of the partition's largest node */
    static Suggestion memory(Needs needs, @Nullable Long asked, long nodes, OptionalLong largestNode) {
        if (!needs.areEnough()) {
            return tooFew(asked, "Too few runs have a figure for memory.");
        }
        double enough = needs.enough();
        long step = enough <= Size.GIB
                ? 100 * Size.MIB
                : enough <= 4 * Size.GIB ? Size.GIB / 4 : enough <= 32 * Size.GIB ? Size.GIB : 4 * Size.GIB;
        long wanted = Math.max(1, (long) Math.ceil(enough / step)) * step;
        // If the latest run had more than any node has now, the poll does not describe the nodes that it ran on.
        long most = largestNode.stream()
                .filter(bytes -> asked == null || asked <= bytes)
                .findAny()
                .orElse(Long.MAX_VALUE);
        long advised = Math.min(wanted, most);
        String written = advised % Size.GIB == 0 ? advised / Size.GIB + "G" : advised / Size.MIB + "M";
        return of(
                needs,
                advised,
                "--mem=" + written,
                asked,
                nodes > 1 ? "The peak on a node was " : "The peak was ",
                Size::readable,
                advised < wanted);
    }

    static Suggestion time(Needs needs, @Nullable Long asked) {
        if (!needs.areEnough()) {
            return tooFew(asked, "Too few runs have a run time.");
        }
        double enough = needs.enough();
        long step = enough <= 3600 ? 300 : enough <= 8 * 3600 ? 900 : 3600;
        long advised = Math.max(1, (long) Math.ceil(enough / step)) * step;
        return of(
                needs,
                advised,
                "--time=" + SlurmTime.formatDuration(advised),
                asked,
                "The run time was ",
                Words::span,
                false);
    }

    /** Only a run with more cores could show that it would use them, so the advice is never above what it had. */
    static Suggestion cores(double[] busy, @Nullable Long asked, boolean severalTasks) {
        if (busy.length < Needs.FEWEST_RUNS || asked == null) {
            return tooFew(asked, "Too few runs of a minute or more have a figure for CPU use.");
        }
        long needed =
                Math.max(1, (long) Math.ceil(busy[(int) Math.ceil(CORE_QUANTILE * busy.length) - 1] - CORE_TOLERANCE));
        long advised = needed >= WELL_USED * asked ? asked : needed;
        long fitted = Arrays.stream(busy)
                .filter(cores -> cores <= advised + CORE_TOLERANCE)
                .count();
        String text = String.format(
                Locale.ROOT,
                "The cores kept busy were %.1f in the median run, and at most %.1f. The latest run had %d. ",
                busy[(busy.length - 1) / 2],
                busy[busy.length - 1],
                asked);
        if (advised == asked) {
            return new Suggestion(advised, null, asked, busy.length, fitted, text + "That request is right as it is.");
        }
        return new Suggestion(
                advised,
                // Each task would get that many.
                severalTasks ? null : "--cpus-per-task=" + advised,
                asked,
                busy.length,
                fitted,
                text + Words.count(advised, "core") + " would have done for " + ofRuns(fitted, busy.length)
                        + " For MPI, lower --ntasks instead. A program that uses many cores only now and then will run longer on fewer.");
    }

    private static Suggestion of(
            Needs needs,
            long advised,
            String option,
            @Nullable Long asked,
            String opening,
            LongFunction<String> words,
            boolean isWholeNode) {
        long[] uses = needs.uses();
        long[] kills = needs.kills();
        long fitted = Arrays.stream(uses).filter(use -> use <= advised).count();
        var text = new StringJoiner(" ");
        if (uses.length > 0) {
            text.add(opening + words.apply(uses[(uses.length - 1) / 2]) + " in the median run, and at most "
                    + words.apply(uses[uses.length - 1]) + ".");
        }
        if (asked != null) {
            text.add("The latest run had " + words.apply(asked) + ".");
        }
        if (uses.length > 0) {
            text.add("The advice would have fitted " + ofRuns(fitted, uses.length));
        }
        if (kills.length > 0) {
            long above = Arrays.stream(kills).filter(kill -> kill >= advised).count();
            text.add(Words.count(kills.length, "run")
                    + (kills.length == 1 ? " was killed at " : " were killed, at up to ")
                    + words.apply(kills[kills.length - 1]) + ", and needed an unknown amount more.");
            text.add(
                    above == 0
                            ? "The advice leaves room above that."
                            : "The advice is too small for " + Words.count(above, "such run")
                                    + (isWholeNode
                                            ? "."
                                            : ". Inputs that rare are better given a request of their own."));
        }
        if (isWholeNode) {
            text.add("The advice would be higher, but no node of the partition has more.");
        } else if (asked != null && advised > asked) {
            text.add("The partition may not allow so much; scontrol show partition gives its limits.");
        }
        return new Suggestion(advised, option, asked, uses.length, fitted, text.toString());
    }

    private static Suggestion tooFew(@Nullable Long asked, String text) {
        return new Suggestion(null, null, asked, 0, 0, text);
    }

    private static String ofRuns(long some, long all) {
        return Words.number(some) + " of " + Words.count(all, "completed run") + ".";
    }
}
