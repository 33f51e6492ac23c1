package weir.connectors.runtime.text;

/**
 * The one rule for showing text that came from outside. A tab or a line break becomes a space. Any other control
 * character, half a surrogate pair, and a mark that changes the direction of text become {@code ?}. So the text cannot
 * steer a terminal, start a line in a log or a mail's header, or make one job's name read as another's.
 */
public final class PlainText {
    private PlainText() {}

    /** On one line, and as long as it was. */
    public static String line(String text) {
        return replace(text, false);
    }

    /** For formats in which line feeds and tabs are data. */
    public static String keepingLines(String text) {
        return replace(text, true);
    }

    /** What a server or a program said, to quote in a message: one line, with single spaces, cut to a length. */
    public static String excerpt(String text, int longest) {
        return Words.shorten(line(text).replaceAll(" +", " ").strip(), longest);
    }

    // A loop, because a client command would wait for a regular expression or a stream to load.
    private static String replace(String text, boolean keepLines) {
        char[] replaced = null;
        for (int at = 0; at < text.length(); ) {
            int c = text.codePointAt(at);
            if (isControl(c) && !(keepLines && (c == '\n' || c == '\t'))) {
                replaced = replaced == null ? text.toCharArray() : replaced;
                replaced[at] = Character.isWhitespace(c) || c == 0x85 ? ' ' : '?';
            }
            at += Character.charCount(c);
        }
        return replaced == null ? text : new String(replaced);
    }

    private static boolean isControl(int c) {
        return Character.isISOControl(c)
                || (c >= 0x2028 && c <= 0x202E) // line and paragraph separators, embeddings and overrides
                || (c >= 0x2066 && c <= 0x2069) // isolates
                || (c >= Character.MIN_SURROGATE && c <= Character.MAX_SURROGATE);
    }
}
