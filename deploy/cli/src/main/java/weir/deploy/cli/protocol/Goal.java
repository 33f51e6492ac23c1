package weir.deploy.cli.protocol;

import java.util.Locale;

/** What a waiter waits for. */
public enum Goal {
    STARTED,
    FINISHED;

    public static Goal parse(String text) {
        for (Goal goal : values()) {
            if (goal.name().equalsIgnoreCase(text)) {
                return goal;
            }
        }
        throw new IllegalArgumentException("cannot wait until \"" + text + "\"; write started or finished");
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
