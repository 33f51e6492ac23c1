package weir.schemas;

import org.apache.avro.generic.IndexedRecord;

/** For Avro records of any schema. */
public final class Records {
    private Records() {}

    /** A shallow copy: the two share their lists and nested records. Returns {@code into}. */
    public static <R extends IndexedRecord> R copy(R from, R into) {
        for (int field = from.getSchema().getFields().size() - 1; field >= 0; field--) {
            into.put(field, from.get(field));
        }
        return into;
    }
}
