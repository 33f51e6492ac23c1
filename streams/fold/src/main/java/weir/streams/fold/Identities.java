package weir.streams.fold;

import java.util.Comparator;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.streams.avro.Identity;
import weir.streams.avro.Role;

/** The ways in which a source can say which run it means. A db_index that is 0 or "not set" is passed as null. */
final class Identities {
    private static final Comparator<@Nullable Long> NULLS_FIRST = Comparator.nullsFirst(Comparator.naturalOrder());

    /** The order of matching. It depends on the identities alone, which makes the result independent of arrival. */
    static final Comparator<Identity> ORDER = Identities::compare;

    private Identities() {}

    /** The row with this submit time. After a resize, that is the time of the resize. */
    static Identity row(long submit, @Nullable Long dbIndex) {
        return new Identity(Role.ROW, submit, dbIndex, null, null);
    }

    /**
     * For a source that keeps the first submit time after a resize, and has the time of the resize in another field:
     * a later DBD_JOB_START in its eligible time, jobcomp in its start. If the job was not resized then, it is ignored.
     */
    static Identity rowOrResizedAt(long submit, @Nullable Long dbIndex, long time) {
        return new Identity(Role.ROW, submit, dbIndex, null, time > submit ? time : null);
    }

    /** The row that a resize at this time closed. */
    static Identity closedByResize(long time, @Nullable Long dbIndex) {
        return new Identity(Role.RESIZE_END, null, dbIndex, null, time);
    }

    /** A row whose submit time was not given. */
    static Identity started(@Nullable Long start, @Nullable Long dbIndex, @Nullable Long end) {
        return new Identity(Role.STARTED, null, dbIndex, start, start == null ? end : null);
    }

    /** The row with this db_index. The submit time may be that of a later row of the same job. */
    static Identity indexed(long dbIndex, long submit) {
        return new Identity(Role.STARTED, submit, dbIndex, null, null);
    }

    static Identity hook(Role role, long called, @Nullable Long start, @Nullable Long dbIndex) {
        return new Identity(role, null, dbIndex, start, called);
    }

    static Identity check(@Nullable Long submit, @Nullable Long start) {
        return new Identity(Role.CHECK, submit, null, start, null);
    }

    /** The earliest time that the identity names. */
    static long anchor(Identity identity) {
        Long time = identity.getSubmit() != null ? identity.getSubmit() : identity.getStart();
        return time != null ? time : Objects.requireNonNullElse(identity.getTime(), 0L);
    }

    private static int compare(Identity one, Identity other) {
        int order = Integer.compare(turn(one.getRole()), turn(other.getRole()));
        order = order != 0 ? order : Long.compare(anchor(one), anchor(other));
        order = order != 0 ? order : one.getRole().compareTo(other.getRole());
        order = order != 0 ? order : NULLS_FIRST.compare(one.getDbIndex(), other.getDbIndex());
        order = order != 0 ? order : NULLS_FIRST.compare(one.getStart(), other.getStart());
        order = order != 0 ? order : NULLS_FIRST.compare(one.getSubmit(), other.getSubmit());
        return order != 0 ? order : NULLS_FIRST.compare(one.getTime(), other.getTime());
    }

    /** Hooks' calls and checks share a turn, and so are matched by time. */
    private static int turn(Role role) {
        return switch (role) {
            case ROW -> 0;
            case RESIZE_END -> 1;
            case STARTED -> 2;
            default -> 3;
        };
    }
}
