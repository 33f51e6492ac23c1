package weir.schemas.slurm;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;

/** Slurm's host lists, such as c[01-04,7],rack[1-2]n[1-2]. */
public final class HostList {
    private static final int MOST_HOSTS = 500_000;
    private static final Pattern RANGE = Pattern.compile("(\\d{1,18})(?:-(\\d{1,18}))?");

    private HostList() {}

    /** @throws IllegalArgumentException if the list is malformed or absurdly long */
    public static List<String> expand(String list) {
        var hosts = new ArrayList<String>();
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
                    expand(list, "", pattern, hosts);
                }
                from = at + 1;
            }
        }
        if (inBrackets) {
            throw malformed(list, "its brackets do not pair up");
        }
        return hosts;
    }

    private static void expand(String list, String done, String rest, List<String> hosts) {
        int open = rest.indexOf('[');
        if (open < 0) {
            if (hosts.size() == MOST_HOSTS) {
                throw malformed(list, "it names more than " + MOST_HOSTS + " hosts");
            }
            hosts.add(done + rest);
            return;
        }
        int close = rest.indexOf(']');
        for (String range : rest.substring(open + 1, close).split(",", -1)) {
            var match = RANGE.matcher(range);
            if (!match.matches()) {
                throw malformed(list, "\"" + range + "\" is not a number or a range");
            }
            String first = match.group(1);
            long last = Long.parseLong(match.group(2) == null ? first : match.group(2));
            if (last < Long.parseLong(first)) {
                throw malformed(list, "the range " + range + " runs backwards");
            }
            for (long number = Long.parseLong(first); number <= last; number++) {
                String digits = Long.toString(number);
                String padded = "0".repeat(Math.max(0, first.length() - digits.length())) + digits;
                expand(list, done + rest.substring(0, open) + padded, rest.substring(close + 1), hosts);
            }
        }
    }

    private static IllegalArgumentException malformed(String list, String why) {
        return new IllegalArgumentException("\"" + list + "\" is not a host list: " + why);
    }
}
