package weir.connectors.notify.mail;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;

/**
 * Reads --mail-user, which Slurm passes on unchecked. Only plain addresses and user names get through: nothing that a
 * header, a command line or a local mailer would read as more, such as a leading hyphen, a pipe, a path or a route.
 */
public final class Recipients {
    private static final String WORD = "[A-Za-z0-9_][A-Za-z0-9_+='-]*(?:\\.[A-Za-z0-9_+='-]+)*";
    private static final String LABEL = "[A-Za-z0-9](?:[A-Za-z0-9_-]*[A-Za-z0-9])?";
    private static final Pattern NAME = Pattern.compile(WORD);
    private static final Pattern DOMAIN = Pattern.compile(LABEL + "(?:\\." + LABEL + ")*");
    private static final Pattern WITH_DISPLAY_NAME =
            Pattern.compile("(?<=^|[,;]) *+(?:\"[^\"\\r\\n]*+\" *+|[^,;<>@\\r\\n]*+)<([^<>,;]*+)>");
    private static final int LONGEST = 254;
    private static final int LONGEST_LIST = 8192;

    private Recipients() {}

    /** Each entry once, in the order given, whether acceptable or not. Text with no entry gives one empty entry. */
    public static List<String> split(String mailUser) {
        String bare =
                WITH_DISPLAY_NAME.matcher(Words.shorten(mailUser, LONGEST_LIST)).replaceAll(",$1,");
        var entries = new LinkedHashMap<String, String>();
        for (String piece : bare.split("[,;]", -1)) {
            // Words are separate entries only if each is an address, or "Ada Lovelace" would become two strangers.
            List<String> words = List.of(piece.strip().split(" +", -1));
            for (String word : words.stream().allMatch(Recipients::isAddress) ? words : List.of(piece.strip())) {
                String entry = Words.shorten(PlainText.line(word), LONGEST + 1);
                entry = isAddress(entry) ? withLowerCaseDomain(entry) : entry;
                if (!entry.isEmpty()) {
                    entries.putIfAbsent(entry.toLowerCase(Locale.ROOT), entry);
                }
            }
        }
        return entries.isEmpty() ? List.of("") : List.copyOf(entries.values());
    }

    public static boolean isAddress(String text) {
        int at = text.indexOf('@');
        return at > 0
                && text.length() <= LONGEST
                && isUserName(text.substring(0, at))
                && isDomain(text.substring(at + 1));
    }

    public static boolean isUserName(String text) {
        return text.length() <= LONGEST && NAME.matcher(text).matches();
    }

    public static boolean isDomain(String text) {
        return text.length() <= LONGEST && DOMAIN.matcher(text).matches();
    }

    public static String domain(String address) {
        return address.substring(address.indexOf('@') + 1).toLowerCase(Locale.ROOT);
    }

    private static String withLowerCaseDomain(String address) {
        return address.substring(0, address.indexOf('@') + 1) + domain(address);
    }
}
