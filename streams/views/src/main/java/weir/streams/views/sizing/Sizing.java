package weir.streams.views.sizing;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.cluster.NodeSizes;

/**
 * What to ask for, from one user's runs of one name.
 *
 * @param runs all that ended, in whatever way
 * @param completed those that did their whole work, on the number of nodes that the advice is for
 * @param fitted those of them that would have fitted both the memory and the time
 */
public record Sizing(
        Series series,
        long runs,
        long outOfMemory,
        long timedOut,
        long nodes,
        long completed,
        long fitted,
        Suggestion memory,
        Suggestion time,
        Suggestion cores) {
    public static final int FEWEST_RUNS = Needs.FEWEST_RUNS;

    /** Null is unknown. */
    public record Series(
            String cluster, @Nullable String user, @Nullable String name) {
        static Series of(Run run) {
            return new Series(run.getCluster(), Runs.owner(run), run.getJobName());
        }
    }

    /** @param all oldest first; not empty */
    static Sizing of(Series series, List<PastUse> all, NodeSizes sizes) {
        long nodes = usualNodes(all);
        List<PastUse> comparable = all.stream()
                .filter(run -> run.outcome() != PastUse.Outcome.OTHER && run.nodes() == nodes)
                .toList();
        var memory = new Needs();
        var time = new Needs();
        var completed = new ArrayList<PastUse>();
        var peaks = new ArrayList<@Nullable Long>();
        for (PastUse run : comparable) {
            if (run.outcome() == PastUse.Outcome.OUT_OF_MEMORY) {
                memory.addKill(run.memoryBytes(), run.peakBytes());
            } else if (run.outcome() == PastUse.Outcome.TIMED_OUT) {
                time.addKill(run.limitSeconds(), run.limitSeconds() == null ? run.seconds() : null);
            } else {
                completed.add(run);
                peaks.add(run.peakBytes());
                memory.addUse(peaks.get(peaks.size() - 1));
                time.addUse(run.seconds());
            }
        }
        PastUse latest = comparable.isEmpty() ? all.get(all.size() - 1) : comparable.get(comparable.size() - 1);
        var ofMemory = Suggestion.memory(
                memory, latest.memoryBytes(), nodes, sizes.largestMemory(series.cluster(), latest.partition()));
        var ofTime = Suggestion.time(time, latest.limitSeconds());
        double[] busy = comparable.stream()
                .filter(run -> run.outcome() == PastUse.Outcome.COMPLETED)
                .map(PastUse::busyCores)
                .filter(Objects::nonNull)
                .mapToDouble(Double::doubleValue)
                .sorted()
                .toArray();
        long fitted = IntStream.range(0, completed.size())
                .filter(at ->
                        fits(peaks.get(at), ofMemory) && fits(completed.get(at).seconds(), ofTime))
                .count();
        return new Sizing(
                series,
                all.size(),
                count(all, PastUse.Outcome.OUT_OF_MEMORY),
                count(all, PastUse.Outcome.TIMED_OUT),
                nodes,
                completed.size(),
                fitted,
                ofMemory,
                ofTime,
                Suggestion.cores(busy, latest.cores(), comparable.stream().anyMatch(PastUse::severalTasks)));
    }

    /** Memory and time differ with the number of nodes, so only one counts: the latest that has enough runs. */
    private static long usualNodes(List<PastUse> all) {
        Map<Long, Long> runs = all.stream()
                .filter(run -> run.outcome() != PastUse.Outcome.OTHER)
                .collect(groupingBy(PastUse::nodes, counting()));
        return Lists.reverse(all).stream()
                .map(PastUse::nodes)
                .filter(nodes -> runs.getOrDefault(nodes, 0L) >= FEWEST_RUNS)
                .findFirst()
                .orElse(all.get(all.size() - 1).nodes());
    }

    /** A run without the figure is not known to have fitted. */
    private static boolean fits(@Nullable Long used, Suggestion suggestion) {
        Long advised = suggestion.advised();
        return advised == null || (used != null && used <= advised);
    }

    private static long count(List<PastUse> runs, PastUse.Outcome outcome) {
        return runs.stream().filter(run -> run.outcome() == outcome).count();
    }

    public boolean hasAdvice() {
        return memory.advised() != null || time.advised() != null;
    }

    /** Whole lines for the job script. */
    public List<String> sbatch() {
        return Stream.of(memory, time, cores)
                .map(Suggestion::option)
                .filter(Objects::nonNull)
                .map(option -> "#SBATCH " + option)
                .toList();
    }

    /** Whole sentences on how the runs ended, and how many would have fitted. */
    public String summary() {
        var text = new StringJoiner(" ");
        long others = runs - completed - outOfMemory - timedOut;
        text.add("Of " + Words.count(runs, "run") + ", " + Words.number(completed) + " completed"
                + (nodes > 1 ? " on " + nodes + " nodes" : "") + ", " + Words.number(outOfMemory)
                + " ran out of memory and " + Words.number(timedOut) + " timed out.");
        if (others > 0) {
            text.add(Words.number(others) + " ended in other ways or had another number of nodes, and "
                    + (others == 1 ? "is" : "are") + " left out.");
        }
        if (!hasAdvice()) {
            text.add("That is too little history: advice needs " + FEWEST_RUNS
                    + " runs that completed or were killed at the same kind of limit.");
        } else if (completed > 0) {
            text.add(Words.number(fitted) + " of the " + Words.count(completed, "completed run")
                    + " would have fitted this request.");
        }
        return text.toString();
    }
}
