package weir.connectors.relay.dbd;

import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** The fields of one message or record in wire order, across all releases. */
final class Layout {
    static final int ABSENT = -1;
    private static final int VARIES = 0;
    private static final int ONE_TEXT = -2;

    /** The one secret that a site can choose to keep. */
    static final String SUBMIT_LINE = "submit_line";

    enum Kind {
        U8(1),
        U16(2),
        U32(4),
        U64(8),
        U32_ARRAY(4),
        U64_ARRAY(8),
        TEXT(0),
        TEXT_LIST(0),
        BITMAP(0),
        /** A count, then that many records. */
        LIST(0),
        /** A flag, then one record if it is set. */
        OPTIONAL(0);

        final int width;

        Kind(int width) {
            this.width = width;
        }
    }

    /**
     * @param first the release that added the field, or null if all have it
     * @param last the last release to have it, or null if it is still there
     * @param secret it can hold what a user typed on a command line, so it is not stored
     */
    record Field(
            String name,
            Kind kind,
            @Nullable Layout items,
            @Nullable Release first,
            @Nullable Release last,
            boolean secret) {
        Field since(Release release) {
            return new Field(name, kind, items, release, last, secret);
        }

        Field until(Release release) {
            return new Field(name, kind, items, first, release, secret);
        }

        boolean isIn(Release release) {
            return (first == null || !release.isBefore(first)) && (last == null || !last.isBefore(release));
        }

        /** On the wire: so many bytes, or else ABSENT, ONE_TEXT or VARIES. */
        int width(Release release) {
            return !isIn(release)
                    ? ABSENT
                    : switch (kind) {
                        case U8, U16, U32, U64 -> kind.width;
                        case TEXT -> ONE_TEXT;
                        default -> VARIES;
                    };
        }

        int itemCount(Cursor in) {
            return kind == Kind.LIST ? in.count(16) : (int) Math.min(1, in.unsigned(1));
        }

        PackedRecord readItem(Cursor in, Release release) {
            return Objects.requireNonNull(items).read(in, release);
        }
    }

    private final Field[] fields;
    private final Map<String, Integer> indexes = new HashMap<>();
    private final Map<Release, int[]> widths = new EnumMap<>(Release.class);
    private final int[] secrets;

    Layout(Field... fields) {
        this.fields = fields;
        for (int index = 0; index < fields.length; index++) {
            indexes.put(fields[index].name(), index);
        }
        for (var release : Release.values()) {
            widths.put(
                    release,
                    Arrays.stream(fields)
                            .mapToInt(field -> field.width(release))
                            .toArray());
        }
        secrets = IntStream.range(0, fields.length)
                .filter(index -> fields[index].secret())
                .toArray();
    }

    List<Field> fields() {
        return Arrays.asList(fields);
    }

    Field field(int index) {
        return fields[index];
    }

    /** The indexes of the secret fields, in order. Not to be changed. */
    int[] secrets() {
        return secrets;
    }

    int indexOf(String name) {
        return indexes.getOrDefault(name, ABSENT);
    }

    /** Finds where each field begins. Nothing is copied or converted until it is asked for. */
    PackedRecord read(Cursor in, Release release) {
        int start = in.position();
        int[] offsets = new int[fields.length];
        int[] known = Objects.requireNonNull(widths.get(release));
        int index = 0;
        try {
            for (; index < known.length; index++) {
                int width = known[index];
                offsets[index] = width == ABSENT ? ABSENT : in.position();
                if (width > 0) {
                    in.skip(width);
                } else if (width == ONE_TEXT) {
                    // Nearly every field that varies is one, so it is spared the switch.
                    in.skipText();
                } else if (width == VARIES) {
                    skip(fields[index], in, release);
                }
            }
        } catch (MalformedMessageException e) {
            throw new MalformedMessageException(fields[index].name() + ": " + e.getMessage());
        }
        return new PackedRecord(this, release, in.bytes(), start, in.position(), offsets);
    }

    private static void skip(Field field, Cursor in, Release release) {
        int width = field.kind().width;
        switch (field.kind()) {
            case U8, U16, U32, U64 -> in.skip(width);
            case U32_ARRAY, U64_ARRAY -> in.skip((long) in.count(width) * width);
            case TEXT -> in.skipText();
            case TEXT_LIST -> {
                for (int left = in.count(4); left > 0; left--) {
                    in.skipText();
                }
            }
            case BITMAP -> {
                if (in.u32() != Message.NOT_SET) {
                    in.skipText();
                }
            }
            case LIST, OPTIONAL -> {
                for (int left = field.itemCount(in); left > 0; left--) {
                    field.readItem(in, release);
                }
            }
        }
    }
}
