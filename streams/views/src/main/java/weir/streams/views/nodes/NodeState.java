package weir.streams.views.nodes;

import com.google.common.base.CharMatcher;
import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableMap;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Map;

/** A node's state as scontrol shows it: a base, then flags, as in IDLE+DRAIN. */
public record NodeState(List<String> words) {
    /** What a state means for the node's jobs. */
    public enum Kind {
        DOWN,
        /** It takes no new jobs. */
        DRAINED,
        POWER_SAVING,
        OTHER;

        public boolean isOutOfService() {
            return this == DOWN || this == DRAINED;
        }

        public String word() {
            return name().toLowerCase(Locale.ROOT).replace('_', '-');
        }
    }

    private static final List<String> BASES =
            List.of("UNKNOWN", "DOWN", "IDLE", "ALLOCATED", "ERROR", "MIXED", "FUTURE");
    private static final long BASE_BITS = 0xF;
    private static final CharMatcher WORDS = CharMatcher.inRange('A', 'Z').or(CharMatcher.anyOf("_+"));

    private static final Map<Integer, String> FLAG_BITS = ImmutableMap.<Integer, String>builder()
            .put(5, "RESERVED")
            .put(7, "CLOUD")
            .put(9, "DRAIN")
            .put(10, "COMPLETING")
            .put(11, "NOT_RESPONDING")
            .put(12, "POWERED_DOWN")
            .put(13, "FAIL")
            .put(14, "POWERING_UP")
            .put(15, "MAINTENANCE")
            .put(16, "REBOOT_REQUESTED")
            .put(18, "POWERING_DOWN")
            .put(20, "REBOOT_ISSUED")
            .put(22, "INVALID_REG")
            .put(23, "POWER_DOWN")
            .build();

    /** The first that applies is shown. */
    private static final Map<String, String> SIGNS = ImmutableMap.of(
            "MAINTENANCE",
            "$",
            "REBOOT_ISSUED",
            "^",
            "REBOOT_REQUESTED",
            "@",
            "POWERING_UP",
            "#",
            "POWERING_DOWN",
            "%",
            "POWERED_DOWN",
            "~",
            "POWER_DOWN",
            "!",
            "NOT_RESPONDING",
            "*");

    public static NodeState parse(String text) {
        return new NodeState(Splitter.on('+').splitToList(WORDS.retainFrom(text)));
    }

    /** From the number in Slurm's event table. */
    public static NodeState ofCode(long code) {
        int base = (int) (code & BASE_BITS);
        var words = new ArrayList<>(List.of(BASES.get(base < BASES.size() ? base : 0)));
        FLAG_BITS.forEach((bit, word) -> {
            if ((code >> bit & 1) != 0) {
                words.add(word);
            }
        });
        return new NodeState(List.copyOf(words));
    }

    public Kind kind() {
        if (has("DOWN")) {
            return Kind.DOWN;
        }
        if (has("DRAIN", "FAIL", "INVALID_REG")) {
            return Kind.DRAINED;
        }
        return has("POWERED_DOWN", "POWERING_DOWN", "POWERING_UP", "POWER_DOWN") ? Kind.POWER_SAVING : Kind.OTHER;
    }

    /** As {@code sacctmgr show event} shows it, such as DRAIN or DOWN*. */
    public String brief() {
        String word = word();
        String signs = switch (word) {
            case "INVAL" -> "";
            case "MAINT", "FAIL", "FAILG" -> "*";
            case "BOOT" -> "^*";
            default -> "$^@#%~!*";
        };
        return word
                + SIGNS.entrySet().stream()
                        .filter(sign -> has(sign.getKey()) && signs.contains(sign.getValue()))
                        .map(sign -> sign.getValue())
                        .findFirst()
                        .orElse("");
    }

    /** The same without its sign. */
    public String word() {
        boolean inUse = has("ALLOCATED", "MIXED");
        boolean hasJobs = inUse || has("COMPLETING");
        if (has("INVALID_REG")) {
            return "INVAL";
        }
        if (has("MAINTENANCE") && !inUse && !has("DRAIN", "DOWN")) {
            return "MAINT";
        }
        if (has("REBOOT_REQUESTED", "REBOOT_ISSUED") && !inUse) {
            return "BOOT";
        }
        if (has("DRAIN")) {
            return hasJobs ? "DRNG" : "DRAIN";
        }
        if (has("FAIL")) {
            return hasJobs ? "FAILG" : "FAIL";
        }
        return switch (words.get(0)) {
            case "ALLOCATED" -> "ALLOC";
            case "MIXED" -> "MIX";
            case "FUTURE" -> "FUTR";
            case "UNKNOWN" -> "UNK";
            default -> words.get(0);
        };
    }

    @Override
    public String toString() {
        return String.join("+", words);
    }

    private boolean has(String... any) {
        return !Collections.disjoint(words, List.of(any));
    }
}
