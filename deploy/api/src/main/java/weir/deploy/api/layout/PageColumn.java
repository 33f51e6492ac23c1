package weir.deploy.api.layout;

import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import weir.schemas.slurm.Size;

/** One column of a {@link PageTable}: how its values are shown and sorted. Null is unknown, and sorts last. */
final class PageColumn<T> {
    enum Kind {
        TEXT,
        COUNT,
        HOURS,
        BYTES,
        DURATION,
        TIME,
        RATED,
        SHARE
    }

    /** @param kind classes of the style sheet */
    record Cell(
            String label,
            String kind,
            boolean first,
            String text,
            @Nullable String link,
            @Nullable String tone,
            @Nullable Meter meter,
            @Nullable String note,
            @Nullable String noteLink) {
        /** The text, cut between the words of a long name such as DependencyNeverSatisfied, where a line may break. */
        List<Piece> pieces() {
            List<String> words = kind.equals("long") ? List.of(BETWEEN_WORDS.split(text, -1)) : List.of(text);
            return IntStream.range(0, words.size())
                    .mapToObj(at -> new Piece(words.get(at), at > 0))
                    .toList();
        }
    }

    record Piece(String text, boolean mayBreakBefore) {}

    private static final Pattern BETWEEN_WORDS = Pattern.compile("(?<=[a-z])(?=[A-Z])");

    /** Longer text may break anywhere, and on a phone has a line to itself. */
    private static final int LONGEST_WORD = 18;

    final String key;
    final String heading;
    final Kind kind;
    final Function<T, ? extends @Nullable Object> value;

    Function<T, ? extends @Nullable Object> rank;
    Function<T, @Nullable String> text = row -> null;
    Function<T, ? extends @Nullable Object> link = row -> null;
    Function<T, @Nullable String> tone = row -> null;
    Function<T, @Nullable String> note = row -> null;
    Function<T, ? extends @Nullable Object> noteLink = row -> null;
    boolean shown = true;
    boolean offered;

    PageColumn(String key, String heading, Kind kind, Function<T, ? extends @Nullable Object> value) {
        this.key = key;
        this.heading = heading;
        this.kind = kind;
        this.value = value;
        this.rank = value;
    }

    String style() {
        return kind == Kind.TEXT || kind == Kind.TIME
                ? ""
                : kind == Kind.RATED || kind == Kind.SHARE ? "gauge" : "number";
    }

    Comparator<T> order(boolean descending) {
        return (one, other) -> {
            Object a = rank.apply(one);
            Object b = rank.apply(other);
            if (a == null || b == null) {
                return Boolean.compare(a == null, b == null);
            }
            int order = a instanceof Number x && b instanceof Number y
                    ? Double.compare(x.doubleValue(), y.doubleValue())
                    : a.toString().compareToIgnoreCase(b.toString());
            return descending ? -order : order;
        };
    }

    Cell cell(T row, boolean first, Formats formats) {
        Object known = value.apply(row);
        Number number = known instanceof Number figure ? figure : null;
        String colour = tone.apply(row);
        Meter meter = meter(number, colour);
        String own = text.apply(row);
        String words = own != null
                ? Formats.name(own)
                : number == null ? Formats.name(Objects.toString(known, "")) : format(number, formats);
        String remark = note.apply(row);
        boolean wraps =
                kind == Kind.TEXT && Math.max(words.length(), remark == null ? 0 : remark.length()) > LONGEST_WORD;
        return new Cell(
                heading,
                wraps ? "long" : style(),
                first,
                words,
                address(link.apply(row)),
                colour,
                meter,
                remark == null ? null : Formats.name(remark),
                address(noteLink.apply(row)));
    }

    private @Nullable Meter meter(@Nullable Number percent, @Nullable String colour) {
        if (kind != Kind.RATED && kind != Kind.SHARE) {
            return null;
        }
        return colour == null && kind == Kind.RATED
                ? Meter.rated(percent)
                : Meter.of(percent, Objects.requireNonNullElse(colour, "plain"));
    }

    private String format(Number number, Formats formats) {
        return switch (kind) {
            case HOURS -> Formats.hours(number);
            case BYTES -> Size.readable(number.longValue());
            case DURATION -> Formats.duration(Math.round(number.doubleValue()));
            case TIME -> formats.brief(number.longValue());
            default -> Formats.count(number);
        };
    }

    private static @Nullable String address(@Nullable Object link) {
        return link == null ? null : link.toString();
    }
}
