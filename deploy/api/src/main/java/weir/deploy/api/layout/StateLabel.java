package weir.deploy.api.layout;

import java.util.Locale;

/** How the pages show the state of a run or a step. */
public final class StateLabel {
    private StateLabel() {}

    public static String text(String state) {
        return state.toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    /** A class of the style sheet. */
    public static String tone(String state) {
        return switch (state) {
            case "COMPLETED" -> "good";
            case "RUNNING" -> "plain";
            case "PENDING", "SUSPENDED", "REQUEUED", "PREEMPTED" -> "fair";
            case "CANCELLED", "COMPLETING", "RESIZING", "REVOKED" -> "unknown";
            default -> "poor";
        };
    }
}
