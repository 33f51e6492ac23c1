package weir.connectors.relay.dbd;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A view of one packed record, by the names that Slurm gives its fields. */
public final class PackedRecord {
    private final Layout layout;
    private final Release release;
    private final byte[] bytes;
    private final int start;
    private final int end;
    private final int[] offsets;

    PackedRecord(Layout layout, Release release, byte[] bytes, int start, int end, int[] offsets) {
        this.layout = layout;
        this.release = release;
        this.bytes = bytes;
        this.start = start;
        this.end = end;
        this.offsets = offsets;
    }

    public Release release() {
        return release;
    }

    public boolean has(String name) {
        int index = layout.indexOf(name);
        return index != Layout.ABSENT && offsets[index] != Layout.ABSENT;
    }

    /** A 64-bit number keeps its bits, so it can be negative. */
    public long number(String name) {
        int index = index(name);
        return Cursor.unsigned(bytes, offset(index), layout.field(index).kind().width);
    }

    /** Null also where this release lacks the field. */
    public @Nullable String text(String name) {
        int index = index(name);
        return offsets[index] == Layout.ABSENT || textLength(index) == 0
                ? null
                : at(index).text();
    }

    /** A text or a number, whichever the field is. */
    @Nullable
    Object value(String name) {
        return layout.field(index(name)).kind() == Layout.Kind.TEXT ? text(name) : Long.valueOf(number(name));
    }

    public List<Long> numbers(String name) {
        int index = index(name);
        int width = layout.field(index).kind().width;
        var in = at(index);
        var numbers = new ArrayList<Long>();
        for (int left = in.count(width); left > 0; left--) {
            numbers.add(in.unsigned(width));
        }
        return numbers;
    }

    /** The items of a list, or an optional record as a list of none or one. */
    public List<PackedRecord> records(String name) {
        int index = index(name);
        var field = layout.field(index);
        var in = at(index);
        var records = new ArrayList<PackedRecord>();
        for (int left = field.itemCount(in); left > 0; left--) {
            records.add(field.readItem(in, release));
        }
        return records;
    }

    Layout layout() {
        return layout;
    }

    int size() {
        return end - start;
    }

    int sizeWithoutSecrets(boolean keepsSubmitLine) {
        int size = size();
        for (int index : layout.secrets()) {
            if (isLeftOut(index, keepsSubmitLine)) {
                size -= textLength(index);
            }
        }
        return size;
    }

    /** Writes a record of the same layout in which the secret strings are null. */
    void writeWithoutSecrets(ByteBuffer out, boolean keepsSubmitLine) {
        int from = start;
        for (int index : layout.secrets()) {
            int length = isLeftOut(index, keepsSubmitLine) ? textLength(index) : 0;
            if (length > 0) {
                out.put(bytes, from, offsets[index] - from).putInt(0);
                from = offsets[index] + 4 + length;
            }
        }
        out.put(bytes, from, end - from);
    }

    private boolean isLeftOut(int secret, boolean keepsSubmitLine) {
        return offsets[secret] != Layout.ABSENT
                && !(keepsSubmitLine && layout.field(secret).name().equals(Layout.SUBMIT_LINE));
    }

    /** A copy, which also lets go of the frame that this record came in. */
    PackedRecord with(String name, long value) {
        byte[] copy = Arrays.copyOfRange(bytes, start, end);
        int[] moved = new int[offsets.length];
        Arrays.setAll(moved, index -> offsets[index] == Layout.ABSENT ? Layout.ABSENT : offsets[index] - start);
        int index = index(name);
        int width = layout.field(index).kind().width;
        for (int at = 0; at < width; at++) {
            copy[moved[index] + at] = (byte) (value >>> 8 * (width - 1 - at));
        }
        return new PackedRecord(layout, release, copy, 0, copy.length, moved);
    }

    /** Whether another packed record differs from this one in nothing but the number of that name. */
    boolean equalsApartFrom(String name, byte[] other) {
        int index = index(name);
        int from = offset(index);
        int to = from + layout.field(index).kind().width;
        return other.length == size()
                && Arrays.equals(bytes, start, from, other, 0, from - start)
                && Arrays.equals(bytes, to, end, other, to - start, other.length);
    }

    /** @param copy of this record's size */
    byte[] copyTo(byte[] copy) {
        System.arraycopy(bytes, start, copy, 0, size());
        return copy;
    }

    private int index(String name) {
        int index = layout.indexOf(name);
        if (index == Layout.ABSENT) {
            throw new IllegalArgumentException("this record has no field " + name);
        }
        return index;
    }

    /** With the closing NUL. */
    private int textLength(int index) {
        return (int) Cursor.unsigned(bytes, offsets[index], 4);
    }

    private Cursor at(int index) {
        return new Cursor(bytes, offset(index), end);
    }

    private int offset(int index) {
        if (offsets[index] == Layout.ABSENT) {
            throw new IllegalArgumentException(
                    "Slurm " + release + " does not send " + layout.field(index).name());
        }
        return offsets[index];
    }
}
