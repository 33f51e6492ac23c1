package weir.deploy.tests.testing;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Compares the replies of the stand-ins' route with what the real commands print. */
public final class StandInReplies {
    private static final Pattern TOKEN = Pattern.compile("[0-9:]+|[^0-9:]+");

    private StandInReplies() {}

    /** What a real command left behind, in the form of the route's reply. */
    public static String of(Shell.Result real) {
        return "answered " + real.exitCode() + "\n" + real.err().replace("\n", "\\n") + "\n" + real.out() + "\n.end.";
    }

    /** The clock goes on, so a number such as the time used may lie between those of two real calls. */
    public static boolean liesBetween(String before, String own, String after) {
        if (own.equals(before) || own.equals(after)) {
            return true;
        }
        List<String> first = tokens(before);
        List<String> middle = tokens(own);
        List<String> last = tokens(after);
        if (first.size() != middle.size() || last.size() != middle.size()) {
            return false;
        }
        for (int at = 0; at < middle.size(); at++) {
            String token = middle.get(at);
            if (!token.equals(first.get(at))
                    && !token.equals(last.get(at))
                    && !isNumberBetween(first.get(at), token, last.get(at))) {
                return false;
            }
        }
        return true;
    }

    private static boolean isNumberBetween(String before, String own, String after) {
        return Stream.of(before, own, after).allMatch(token -> token.matches("[0-9:]+"))
                && Integer.signum(compare(before, own)) == Integer.signum(compare(own, after));
    }

    private static int compare(String one, String other) {
        return one.length() == other.length() ? one.compareTo(other) : one.length() - other.length();
    }

    private static List<String> tokens(String text) {
        return TOKEN.matcher(text).results().map(MatchResult::group).toList();
    }
}
