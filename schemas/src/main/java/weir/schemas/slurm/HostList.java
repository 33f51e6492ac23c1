package weir.schemas.slurm;

import com.google.common.base.Ascii;
import com.google.common.base.Strings;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Slurm's host lists, such as c[01-04,7],rack[1-2]n[1-2]. */
public final class HostList {
    private static final int MOST_HOSTS = 500_000;
    /** As in DNS. */
    private static final int LONGEST_NAME = 255;

    private static final int MOST_CHARACTERS = 16_000_000;
    private static final int LONGEST_QUOTE = 80;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,18})(?:-(\\d{1,18}))?");
    private static final Pattern NUMBERED = Pattern.compile("(.*?)(\\d{1,18})");
    private static final Comparator<String> SHORTER_FIRST =
            Comparator.comparingInt(String::length).thenComparing(Comparator.naturalOrder());

    /** @param characters of all the names together, or a little more */
    public record Extent(long hosts, long characters) {}

    /** @param width the least number of digits */
    private record Range(long first, long last, int width) {}

    /** Text, and the brackets that follow it. The last part of a name has no ranges. */
    private record Part(String text, List<Range> ranges) {}

    private HostList() {}

    /** @throws IllegalArgumentException if the list is malformed or beyond a limit */
    public static List<String> expand(String list) {
        var hosts = new ArrayList<String>((int) measure(list).hosts());
        forEachPattern(list, parts -> expand("", parts, hosts));
        return hosts;
    }

    /** The same, but empty if there is no list or it cannot be read, as when sacct has cut it short. */
    public static List<String> expandOrEmpty(@Nullable String list) {
        try {
            return list == null ? List.of() : expand(list);
        } catch (IllegalArgumentException unreadable) {
            return List.of();
        }
    }

    /** A list that expands to these hosts, with ranges of the numbers in which their names end. */
    public static String compress(Collection<String> hosts) {
        var lists = new TreeSet<String>();
        var numbers = new TreeMap<String, TreeSet<String>>();
        for (String host : hosts) {
            Matcher numbered = NUMBERED.matcher(host);
            if (numbered.matches()) {
                numbers.computeIfAbsent(numbered.group(1), prefix -> new TreeSet<>(SHORTER_FIRST))
                        .add(numbered.group(2));
            } else {
                lists.add(host);
            }
        }
        numbers.forEach(
                (prefix, all) -> lists.add(prefix + (all.size() == 1 ? all.first() : ranges(List.copyOf(all)))));
        return String.join(",", lists);
    }

    private static String ranges(List<String> numbers) {
        var ranges = new StringJoiner(",", "[", "]");
        int from = 0;
        for (int at = 0; at < numbers.size(); at++) {
            String first = numbers.get(from);
            String next = Strings.padStart(Long.toString(Long.parseLong(numbers.get(at)) + 1), first.length(), '0');
            if (at + 1 == numbers.size() || !numbers.get(at + 1).equals(next)) {
                ranges.add(at == from ? first : first + "-" + numbers.get(at));
                from = at + 1;
            }
        }
        return ranges.toString();
    }

    /** What {@link #expand} would make or throw, at a cost that depends only on the length of the text. */
    public static Extent measure(String list) {
        Extent[] total = {new Extent(0, 0)};
        forEachPattern(list, parts -> {
            Extent more = measure(list, parts);
            total[0] = new Extent(total[0].hosts() + more.hosts(), total[0].characters() + more.characters());
            requireFew(list, total[0].hosts());
            if (total[0].characters() > MOST_CHARACTERS) {
                throw malformed(
                        list, "its names have more than the limit of " + MOST_CHARACTERS + " characters in all");
            }
        });
        return total[0];
    }

    private static Extent measure(String list, List<Part> parts) {
        long hosts = 1;
        long longest = 0;
        for (Part part : parts) {
            long numbers = 0;
            int digits = 0;
            for (Range range : part.ranges()) {
                numbers = requireFew(list, numbers + range.last() - range.first() + 1);
                digits = Math.max(
                        digits,
                        Math.max(range.width(), Long.toString(range.last()).length()));
            }
            hosts = requireFew(list, hosts * Math.max(1, numbers));
            longest += part.text().length() + digits;
        }
        if (longest > LONGEST_NAME) {
            throw malformed(list, "a name is longer than the limit of " + LONGEST_NAME + " characters");
        }
        return new Extent(hosts, hosts * longest);
    }

    private static long requireFew(String list, long hosts) {
        if (hosts > MOST_HOSTS) {
            throw malformed(list, "it names more than the limit of " + MOST_HOSTS + " hosts");
        }
        return hosts;
    }

    private static void forEachPattern(String list, Consumer<List<Part>> action) {
        int from = 0;
        boolean inBrackets = false;
        for (int at = 0; at <= list.length(); at++) {
            char next = at < list.length() ? list.charAt(at) : ',';
            if (next == '[' || next == ']') {
                if (inBrackets == (next == '[')) {
                    throw malformed(list, "its brackets do not pair up");
                }
                inBrackets = !inBrackets;
            } else if (next == ',' && !inBrackets) {
                String pattern = list.substring(from, at).strip();
                if (!pattern.isEmpty()) {
                    action.accept(parts(list, pattern));
                }
                from = at + 1;
            }
        }
        if (inBrackets) {
            throw malformed(list, "its brackets do not pair up");
        }
    }

    private static List<Part> parts(String list, String pattern) {
        var parts = new ArrayList<Part>();
        int from = 0;
        for (int open = pattern.indexOf('['); open >= 0; open = pattern.indexOf('[', from)) {
            int close = pattern.indexOf(']', open);
            var ranges = new ArrayList<Range>();
            for (String range : pattern.substring(open + 1, close).split(",", -1)) {
                ranges.add(range(list, range));
            }
            parts.add(new Part(pattern.substring(from, open), ranges));
            from = close + 1;
        }
        parts.add(new Part(pattern.substring(from), List.of()));
        return parts;
    }

    private static Range range(String list, String text) {
        var match = RANGE.matcher(text);
        if (!match.matches()) {
            throw malformed(list, quoted(text) + " is not a number or a range");
        }
        String first = match.group(1);
        var range = new Range(
                Long.parseLong(first), Long.parseLong(match.group(2) == null ? first : match.group(2)), first.length());
        if (range.last() < range.first()) {
            throw malformed(list, "the range " + text + " runs backwards");
        }
        return range;
    }

    private static void expand(String done, List<Part> rest, List<String> hosts) {
        String start = done + rest.get(0).text();
        if (rest.size() == 1) {
            hosts.add(start);
            return;
        }
        List<Part> later = rest.subList(1, rest.size());
        for (Range range : rest.get(0).ranges()) {
            for (long number = range.first(); number <= range.last(); number++) {
                expand(start + Strings.padStart(Long.toString(number), range.width(), '0'), later, hosts);
            }
        }
    }

    private static IllegalArgumentException malformed(String list, String why) {
        return new IllegalArgumentException(quoted(list) + " is not a host list: " + why);
    }

    private static String quoted(String text) {
        return '"' + Ascii.truncate(text, LONGEST_QUOTE, "...") + '"';
    }
}
