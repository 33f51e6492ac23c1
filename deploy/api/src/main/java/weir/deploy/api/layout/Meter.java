package weir.deploy.api.layout;

import org.jspecify.annotations.Nullable;

/**
 * A bar with its percentage.
 *
 * @param tone a class of the style sheet
 */
public record Meter(String text, String width, String tone) {
    private static final double POOR = 25;
    private static final double FAIR = 60;

    public static Meter share(@Nullable Number part, double whole) {
        return of(part != null && whole > 0 ? 100 * part.doubleValue() / whole : null, "plain");
    }

    /** Coloured by how well the resource was used. */
    public static Meter rated(@Nullable Number percent) {
        double value = percent == null ? 0 : percent.doubleValue();
        return of(percent, value < POOR ? "poor" : value < FAIR ? "fair" : "good");
    }

    public static Meter of(@Nullable Number percent, String tone) {
        if (percent == null) {
            return new Meter(Formats.UNKNOWN, "0", "unknown");
        }
        double value = percent.doubleValue();
        boolean tiny = value > 0 && value < 1;
        return new Meter(
                tiny ? "<1%" : Formats.count(value) + "%",
                Formats.place(tiny ? 1 : Math.max(0, Math.min(100, value))),
                tone);
    }
}
