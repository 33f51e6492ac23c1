package weir.deploy.tests.bench;

import java.util.List;
import java.util.Locale;

/** A benchmark's arguments, which are all optional. A wrong one ends the program with its usage. */
record Arguments(String usage, List<String> words) {
    /** @param usage such as {@code ledger [RUNS [ROUNDS]]}, with a bracket for each argument */
    static Arguments of(String usage, String[] args) {
        var arguments = new Arguments(usage, List.of(args));
        if (!usage.contains("...")
                && args.length > usage.chars().filter(c -> c == '[').count()) {
            throw arguments.refuse("too many arguments");
        }
        return arguments;
    }

    String word(int place, String otherwise) {
        return place < words.size() ? words.get(place) : otherwise;
    }

    int number(int place, int otherwise) {
        return number(place, otherwise, 1);
    }

    int number(int place, int otherwise, int least) {
        String word = word(place, Integer.toString(otherwise));
        if (!word.matches("\\d{1,9}") || Integer.parseInt(word) < least) {
            throw refuse(word + " is not a number from " + least + " on");
        }
        return Integer.parseInt(word);
    }

    <E extends Enum<E>> E choice(int place, E otherwise) {
        String word = word(place, otherwise.name());
        try {
            return Enum.valueOf(otherwise.getDeclaringClass(), word.toUpperCase(Locale.ROOT));
        } catch (IllegalArgumentException e) {
            var choices = List.of(otherwise.getDeclaringClass().getEnumConstants());
            throw refuse(word + " is not one of " + choices.toString().toLowerCase(Locale.ROOT));
        }
    }

    /** Exits. The result is only for the caller to throw. */
    IllegalArgumentException refuse(String problem) {
        System.err.println("bench: " + problem + "\nusage: deploy/bin/bench " + usage);
        System.exit(2);
        return new IllegalArgumentException(problem);
    }
}
