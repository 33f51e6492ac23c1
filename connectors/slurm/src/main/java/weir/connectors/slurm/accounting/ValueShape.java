package weir.connectors.slurm.accounting;

import com.google.common.base.CharMatcher;
import java.util.regex.Pattern;
import weir.schemas.slurm.JobState;

/** What the values of a column look like. sacct escapes nothing, so only their shapes tell fields apart. */
enum ValueShape {
    /** Whatever a user typed, delimiters and newlines included. */
    TEXT("text", ""),
    WORD("one line of text", ""),
    LIST("a list of names", ""),
    /** An expression in which | means "or". */
    FEATURES("node features", "[\\w&|*,.:=!+()\\[\\]-]+"),
    STATE("a job state", ""),
    JOB_ID("a job id", "(\\d{1,10})(?:_(\\d{1,10})|_\\[([^\\]\\s]*)\\]?|\\+(\\d{1,5}))?(?:\\.([\\w+]+))?"),
    RAW_JOB_ID("a raw job id", "(\\d{1,10})(?:\\.([\\w+]+))?"),
    INDEX("a number", "\\d{1,20}(?:\\.0+)?|\\d[.,]?\\d*[Ee]\\+?\\d+"),
    /** Some programs write 3 as 3.0, but 3.000 and 3.600 are how a spreadsheet can write thousands. */
    COUNT("a whole number; write it without separators", "\\d{1,12}(?:\\.00?|(?:\\.\\d+)?[KM])?|INVALID"),
    EXIT("an exit code such as 0:0", "\\d{1,9}(?::\\d{1,9})?"),
    TIME(
            "a time such as 2026-03-01T12:00:00, or epoch seconds",
            "(?i)None|Unknown|0|(\\d{9,10})(?:\\.0+)?"
                    + "|(\\d{4})[-/](\\d\\d)[-/](\\d\\d)[T ](\\d\\d?):(\\d\\d):(\\d\\d)(?:\\.\\d+)?"
                    + " ?(Z|UTC|[+-]\\d\\d(?::?\\d\\d)?)?"),
    DURATION("a duration such as 01:30:00", "(?:\\d{1,6}-)?(?:\\d{1,8}:)?\\d{1,8}:\\d{1,2}(?:\\.\\d{1,6})?|INVALID"),
    LIMIT(
            "a time limit",
            "(?i)\\d{1,10}(?:\\.00?)?|(?:\\d{1,6}-)?(?:\\d{1,8}:)?\\d{1,8}:\\d{1,2}|UNLIMITED|Partition_Limit|INVALID"),
    SIZE("a size such as 512K", "(?i)\\d{1,18}(?:\\.00?|(?:\\.\\d+)?[KMGTP])?|16\\?"),
    MEMORY("a size such as 4G", "(?i)\\d{1,18}(?:\\.00?|(?:\\.\\d+)?[KMGTP?])?[nc]?"),
    TRES("a list such as cpu=1,mem=4G", "[^=,\\s]++=[^=,\\s]*+(?:,[^=,\\s]++=[^=,\\s]*+)*+");

    private static final CharMatcher DIGITS = CharMatcher.inRange('0', '9');

    private final String description;
    private final Pattern pattern;

    ValueShape(String description, String pattern) {
        this.description = description;
        this.pattern = Pattern.compile(pattern);
    }

    String description() {
        return description;
    }

    Pattern pattern() {
        return pattern;
    }

    /** Whether a value that fits says something about which column it stands in. */
    boolean telling() {
        return this != TEXT && this != WORD && this != LIST && this != FEATURES;
    }

    boolean fits(String field) {
        if (this == TEXT) {
            return true;
        }
        if (field.indexOf('\n') >= 0) {
            return false;
        }
        String value = field.strip();
        if (value.isEmpty()) {
            return this != JOB_ID && this != RAW_JOB_ID;
        }
        return switch (this) {
            case WORD, LIST -> true;
            case STATE -> JobState.parse(value).isPresent();
            case TIME -> isSacctsOwnTime(value) || pattern.matcher(value).matches();
            case JOB_ID, RAW_JOB_ID, COUNT, INDEX ->
                isShortNumber(value) || pattern.matcher(value).matches();
            default -> pattern.matcher(value).matches();
        };
    }

    private static boolean isShortNumber(String text) {
        return text.length() < 10 && DIGITS.matchesAllOf(text);
    }

    /** 2026-03-01T12:00:00. A row has four, and the pattern for every spelling is slow. */
    static boolean isSacctsOwnTime(String text) {
        String form = "0000-00-00T00:00:00";
        boolean fits = text.length() == form.length();
        for (int at = 0; fits && at < form.length(); at++) {
            char next = text.charAt(at);
            fits = form.charAt(at) == '0' ? next >= '0' && next <= '9' : next == form.charAt(at);
        }
        return fits;
    }
}
