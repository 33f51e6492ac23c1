package weir.streams.views.nodes;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Why a node is down or drained.
 *
 * @param user who gave the reason
 * @param time when they gave it
 */
public record NodeReason(
        @Nullable String text,
        @Nullable String user,
        @Nullable Long time) {
    private static final Pattern SIGNED = Pattern.compile("(.*) \\[([^\\s@]+)@(\\d{1,11})]");

    /** As the poll has it from scontrol: {@code bad DIMM [root@1798275503]}. */
    public static NodeReason parse(@Nullable String shown) {
        Matcher signed = SIGNED.matcher(String.valueOf(shown));
        return signed.matches()
                ? new NodeReason(signed.group(1), signed.group(2), Long.valueOf(signed.group(3)))
                : new NodeReason(shown, null, null);
    }
}
