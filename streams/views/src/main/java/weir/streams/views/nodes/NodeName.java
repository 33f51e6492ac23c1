package weir.streams.views.nodes;

import com.google.common.base.Strings;
import java.util.regex.Pattern;

/** One node of one cluster. */
public record NodeName(String cluster, String node) {
    private static final Pattern NUMBER = Pattern.compile("\\d+");

    /** Text by which c2 sorts before c10. */
    public String sortKey() {
        return cluster + " " + NUMBER.matcher(node).replaceAll(digits -> Strings.padStart(digits.group(), 20, '0'));
    }
}
