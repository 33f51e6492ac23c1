package weir.deploy.tests.bench;

import java.util.List;
import java.util.function.Consumer;

/**
 * Prints the table of Weir's limits. Arguments choose among the parts history, exit, drain and giants; a number is the
 * count of runs of history, and scales the other sizes with it.
 */
public final class LimitsBenchmark {
    private static final List<String> PARTS = List.of("history", "exit", "drain", "giants");

    private LimitsBenchmark() {}

    public static void main(String[] args) throws Exception {
        var words = List.of(args);
        var unknown = words.stream()
                .filter(word -> !PARTS.contains(word) && !word.matches("\\d{5,9}"))
                .toList();
        if (!unknown.isEmpty()) {
            System.err.println(
                    "bench limits: " + unknown.get(0) + " is neither one of " + PARTS + " nor a number from 10000 on");
            System.exit(2);
        }
        int runs = words.stream()
                .filter(word -> !PARTS.contains(word))
                .mapToInt(Integer::parseInt)
                .findFirst()
                .orElse(1_000_000);
        var chosen = words.stream().anyMatch(PARTS::contains) ? words : PARTS;
        Consumer<Limit> table = System.out::println;

        System.out.println(Limit.HEADER);
        if (chosen.contains("history")) {
            new LongHistory(runs, table).measure();
        }
        if (chosen.contains("exit")) {
            MassExit.measure(runs / 100, table);
        }
        if (chosen.contains("drain")) {
            LabDrain.measure(table);
        }
        if (chosen.contains("giants")) {
            Giants.measure(runs / 100, runs / 10, table);
        }
        System.exit(0);
    }
}
