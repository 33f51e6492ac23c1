package weir.deploy.standins.call;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Reads a command line as glibc's getopt_long does. The command-line library that Weir has does not: it refuses a
 * value that looks like an option, and takes the next word for an optional value.
 */
public final class Getopt {
    /** @param name the first of the option's names in the table, however it was written */
    public record Option(String name, @Nullable String value) {
        /** For an option that must have a value. */
        public String text() {
            return requireNonNull(value, name);
        }
    }

    /** Both lists are in the order given. */
    public record Line(List<Option> options, List<String> operands) {
        public boolean has(String name) {
            return options.stream().anyMatch(option -> option.name().equals(name));
        }

        public List<String> values(String name) {
            return options.stream()
                    .filter(option -> option.name().equals(name))
                    .map(Option::value)
                    .filter(Objects::nonNull)
                    .toList();
        }

        public Optional<String> last(String name) {
            return values(name).stream().reduce((earlier, later) -> later);
        }
    }

    private record Entry(String name, boolean takesValue, boolean needsValue) {}

    private final Map<String, Entry> letters = new HashMap<>();
    private final Map<String, Entry> words = new HashMap<>();

    /**
     * @param table every option of the command, also those that the caller will refuse, since they decide what an
     *     abbreviation means. Entries are separated by white space, and an entry's names by {@code |}. One that ends in
     *     {@code =} needs a value, and one that ends in {@code ?} may have one: {@code jobs|j= allusers|a json?}.
     */
    public Getopt(String table) {
        for (String text : table.strip().split("\\s+", -1)) {
            boolean takesValue = text.endsWith("=") || text.endsWith("?");
            String[] names =
                    text.substring(0, text.length() - (takesValue ? 1 : 0)).split("\\|", -1);
            var entry = new Entry(names[0], takesValue, text.endsWith("="));
            for (String name : names) {
                (name.length() == 1 ? letters : words).put(name, entry);
            }
        }
    }

    /** @throws HandOver for any mistake, which the real command then explains */
    public Line parse(List<String> arguments) {
        var options = new ArrayList<Option>();
        var operands = new ArrayList<String>();
        for (Iterator<String> rest = arguments.iterator(); rest.hasNext(); ) {
            String argument = rest.next();
            if (argument.equals("--")) {
                rest.forEachRemaining(operands::add);
            } else if (argument.startsWith("--")) {
                options.add(word(argument.substring(2), rest));
            } else if (argument.startsWith("-") && argument.length() > 1) {
                addLetters(argument, rest, options);
            } else {
                operands.add(argument);
            }
        }
        return new Line(List.copyOf(options), List.copyOf(operands));
    }

    private Option word(String text, Iterator<String> rest) {
        String[] parts = text.split("=", 2);
        Entry entry = words.containsKey(parts[0]) ? words.get(parts[0]) : abbreviated(parts[0]);
        if (parts.length == 2 && !entry.takesValue()) {
            throw mistake("--" + parts[0] + " takes no value");
        }
        return withValue(entry, parts.length == 2 ? parts[1] : null, rest);
    }

    private Entry abbreviated(String start) {
        List<Entry> meant = words.entrySet().stream()
                .filter(word -> word.getKey().startsWith(start))
                .map(Map.Entry::getValue)
                .distinct()
                .toList();
        if (meant.size() != 1) {
            throw mistake(
                    meant.isEmpty() ? "Weir does not know the option --" + start : "--" + start + " is ambiguous");
        }
        return meant.get(0);
    }

    private void addLetters(String argument, Iterator<String> rest, List<Option> options) {
        for (int at = 1; at < argument.length(); at++) {
            Entry entry = letters.get(argument.substring(at, at + 1));
            if (entry == null) {
                throw mistake("Weir does not know the option -" + argument.charAt(at));
            }
            if (entry.takesValue()) {
                options.add(withValue(entry, at + 1 < argument.length() ? argument.substring(at + 1) : null, rest));
                return;
            }
            options.add(new Option(entry.name(), null));
        }
    }

    private static Option withValue(Entry entry, @Nullable String attached, Iterator<String> rest) {
        if (attached != null || !entry.needsValue()) {
            return new Option(entry.name(), attached);
        }
        if (!rest.hasNext()) {
            throw mistake("the option " + entry.name() + " lacks its value");
        }
        return new Option(entry.name(), rest.next());
    }

    private static HandOver mistake(String detail) {
        return new HandOver(Reason.OPTION, detail);
    }
}
