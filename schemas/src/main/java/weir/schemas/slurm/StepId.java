package weir.schemas.slurm;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Longs;
import java.util.Comparator;

/** Step ids as sacct shows them after the dot. */
public final class StepId {
    /** sacct's order: interactive, batch, extern, then by number. */
    public static final Comparator<String> ORDER =
            Comparator.comparingLong(StepId::number).thenComparing(id -> id);

    private static final int EXTERN = -4;
    private static final int BATCH = -5;
    private static final int INTERACTIVE = -6;

    private StepId() {}

    /** Takes the numbers signed, as in the step table, or unsigned, as on the wire. */
    public static String of(long step, long hetComponent) {
        String name = switch ((int) step) {
            case EXTERN -> "extern";
            case BATCH -> "batch";
            case INTERACTIVE -> "interactive";
            default -> Integer.toUnsignedString((int) step);
        };
        return (int) hetComponent < 0 ? name : name + "+" + hetComponent;
    }

    private static long number(String id) {
        int plus = id.indexOf('+');
        String name = plus < 0 ? id : id.substring(0, plus);
        return switch (name) {
            case "extern" -> EXTERN;
            case "batch" -> BATCH;
            case "interactive" -> INTERACTIVE;
            default -> requireNonNullElse(name.startsWith("-") ? null : Longs.tryParse(name), Long.MAX_VALUE);
        };
    }
}
