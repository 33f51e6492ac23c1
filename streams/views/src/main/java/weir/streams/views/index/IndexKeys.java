package weir.streams.views.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import weir.schemas.RunKey;
import weir.schemas.avro.Run;

/**
 * The layout of the store. Runs and steps are kept once each. Every other entry is the name of a list followed by a
 * run's <i>place</i>, which sorts as sacct sorts, so that merging lists gives an answer in order with no sorting.
 */
final class IndexKeys {
    /** Changing the layout needs a new number here, upon which the index is built again. */
    static final long LAYOUT = 1;

    static final byte[] HEARD = {'h'};

    private static final int PLACE_NUMBERS = Long.BYTES + 3 * Integer.BYTES;

    private IndexKeys() {}

    static byte[] mark(String name) {
        return join(new byte[] {'m'}, name.getBytes(UTF_8));
    }

    /** The prefix of every run that has this raw id, in any cluster. */
    static byte[] runs(long jobId) {
        return join(new byte[] {'r'}, number(jobId));
    }

    static byte[] runs(long jobId, String cluster) {
        return join(runs(jobId), (cluster + "\0").getBytes(UTF_8));
    }

    static byte[] runsSince(long jobId, String cluster, long time) {
        return join(runs(jobId, cluster), number(time));
    }

    static byte[] run(String runKey) {
        var key = RunKey.parse(runKey);
        return join(runsSince(key.jobId(), key.cluster(), key.time()), new byte[] {(byte) (key.provisional() ? 1 : 0)});
    }

    /** Holds when Weir last heard of the run. */
    static byte[] heard(String runKey) {
        return join(HEARD, runKey.getBytes(UTF_8));
    }

    static String heardRunKey(byte[] key) {
        return new String(key, HEARD.length, key.length - HEARD.length, UTF_8);
    }

    static byte[] steps(String runKey) {
        return step(RunKey.step(runKey, ""));
    }

    static byte[] step(String stepKey) {
        return join(new byte[] {'s'}, stepKey.getBytes(UTF_8));
    }

    static byte[] place(Run run, long since) {
        byte[] runKey = run.getRunKey().getBytes(UTF_8);
        return ByteBuffer.allocate(PLACE_NUMBERS + runKey.length)
                .putLong(since)
                .putInt(Objects.requireNonNullElse(run.getArrayJobId(), 0L).intValue())
                .putInt(Objects.requireNonNullElse(run.getArrayTaskId(), -1L).intValue())
                .putInt((int) run.getJobId())
                .put(runKey)
                .array();
    }

    static String runKeyAt(byte[] place) {
        return new String(place, PLACE_NUMBERS, place.length - PLACE_NUMBERS, UTF_8);
    }

    /** The name and the uid, as far as they are known. */
    static List<String> owners(Run run) {
        var owners = new ArrayList<String>(2);
        if (run.getUserName() != null) {
            owners.add(run.getUserName());
        }
        if (run.getUid() != null) {
            owners.add(run.getUid().toString());
        }
        return owners;
    }

    static byte[] number(long value) {
        return ByteBuffer.allocate(Long.BYTES).putLong(value).array();
    }

    static long number(byte[] bytes) {
        return ByteBuffer.wrap(bytes).getLong();
    }

    static byte[] join(byte[] first, byte[] second) {
        byte[] both = Arrays.copyOf(first, first.length + second.length);
        System.arraycopy(second, 0, both, first.length, second.length);
        return both;
    }

    /** The first key that no longer begins with the prefix. Prefixes begin with a letter, so there always is one. */
    static byte[] beyond(byte[] prefix) {
        int length = prefix.length;
        while (prefix[length - 1] == (byte) 0xFF) {
            length--;
        }
        byte[] next = Arrays.copyOf(prefix, length);
        next[length - 1]++;
        return next;
    }

    static byte[] later(byte[] place, byte @Nullable [] other) {
        return other == null || Arrays.compareUnsigned(place, other) >= 0 ? place : other;
    }
}
