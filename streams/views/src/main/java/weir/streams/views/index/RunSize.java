package weir.streams.views.index;

import weir.schemas.avro.Run;

/** About how much of the heap a decoded run takes. */
public final class RunSize {
    private static final int FIELDS = Run.getClassSchema().getFields().size();
    private static final int REFERENCE = 4;
    private static final int NUMBER = 16;
    private static final int EMPTY_STRING = 44;

    private RunSize() {}

    public static long of(Run run) {
        long bytes = (long) REFERENCE * FIELDS;
        for (int field = 0; field < FIELDS; field++) {
            Object value = run.get(field);
            if (value != null) {
                bytes += value instanceof String text ? EMPTY_STRING + text.length() : NUMBER;
            }
        }
        return bytes;
    }
}
