package weir.deploy.api.query;

import org.jspecify.annotations.Nullable;

/** @param width negative to align left */
public record JobColumn(String name, int width, Overflow overflow, Cell cell) {

    /** What sacct does with a value that is wider than its column. */
    public enum Overflow {
        END_WITH_PLUS,
        SPILL,
        CUT
    }

    public interface Cell {
        @Nullable
        Object of(Row row, Notation notation);
    }

    static JobColumn text(String name, int width, Cell cell) {
        return new JobColumn(name, width, Overflow.END_WITH_PLUS, cell);
    }

    public JobColumn withWidth(int newWidth) {
        return new JobColumn(name, newWidth, overflow, cell);
    }

    String fit(String value) {
        int room = Math.abs(width);
        int length = value.codePointCount(0, value.length());
        if (length <= room) {
            String padding = " ".repeat(room - length);
            return width < 0 ? value + padding : padding + value;
        }
        return switch (overflow) {
            case END_WITH_PLUS -> value.substring(0, value.offsetByCodePoints(0, room - 1)) + "+";
            case SPILL -> value;
            case CUT -> value.substring(0, value.offsetByCodePoints(0, room));
        };
    }
}
