package weir.streams.views.cluster;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.specific.SpecificRecord;
import weir.schemas.avro.Sample;

/** Cuts a snapshot into records that fit Kafka's default size, and puts them together again. */
public final class Samples {
    public static final String QUEUE = "queue";
    public static final String NODES = "nodes";
    public static final String SCHEDULER = "scheduler";

    // The kinds of RpcCount.
    public static final String RPC_TYPE = "type";
    public static final String RPC_USER = "user";

    /** Half of Kafka's limit, even if every character takes three bytes. */
    private static final long BYTES_PER_PART = 500_000;

    private static final long ABANDONED_SECONDS = 86_400;

    private static final List<String> ROW_FIELDS = List.of("queue", "starts", "nodes", "loads", "rpcs");

    private final Map<String, Sample> unfinished = new HashMap<>();

    public static String key(Sample sample) {
        return sample.getCluster() + "/" + sample.getKind();
    }

    /** The names in a list of partitions, as a node or a waiting job has it. */
    public static List<String> partitions(String list) {
        return list.isEmpty() ? List.of() : List.of(list.split(",", -1));
    }

    public static List<Sample> split(Sample whole) {
        var parts = new ArrayList<>(List.of(withoutRows(whole)));
        long bytes = 0;
        for (String field : ROW_FIELDS) {
            for (SpecificRecord row : rows(whole, field)) {
                long size = largestSize(row);
                if (bytes + size > BYTES_PER_PART) {
                    parts.add(withoutRows(whole));
                    bytes = 0;
                }
                rows(parts.get(parts.size() - 1), field).add(row);
                bytes += size;
            }
        }
        for (int i = 0; i < parts.size(); i++) {
            parts.get(i).setPart(i);
            parts.get(i).setParts(parts.size());
        }
        return parts;
    }

    /** Gives the whole snapshot on its last part. One with a part missing is dropped, since its sums would be wrong. */
    public Optional<Sample> join(Sample part) {
        // An agent that died between two parts must not keep a consumer from committing for ever.
        unfinished.values().removeIf(begun -> begun.getSampleTime() < part.getSampleTime() - ABANDONED_SECONDS);
        Sample whole = unfinished.remove(key(part));
        if (part.getPart() == 0) {
            whole = withoutRows(part);
        } else if (whole == null
                || whole.getSampleTime() != part.getSampleTime()
                || whole.getPart() + 1 != part.getPart()) {
            return Optional.empty();
        }
        for (String field : ROW_FIELDS) {
            rows(whole, field).addAll(rows(part, field));
        }
        if (part.getPart() + 1 < part.getParts()) {
            whole.setPart(part.getPart());
            unfinished.put(key(part), whole);
            return Optional.empty();
        }
        whole.setPart(0);
        whole.setParts(1);
        return Optional.of(whole);
    }

    /** Whether some snapshot still waits for a part, so that a consumer must not commit yet. */
    public boolean midSnapshot() {
        return !unfinished.isEmpty();
    }

    private static Sample withoutRows(Sample sample) {
        var copy = new Sample();
        for (var field : Sample.getClassSchema().getFields()) {
            copy.put(field.pos(), ROW_FIELDS.contains(field.name()) ? new ArrayList<>() : sample.get(field.pos()));
        }
        return copy;
    }

    @SuppressWarnings("unchecked")
    private static List<SpecificRecord> rows(Sample sample, String field) {
        return (List<SpecificRecord>) sample.get(field);
    }

    private static long largestSize(SpecificRecord row) {
        long bytes = 0;
        for (int i = 0; i < row.getSchema().getFields().size(); i++) {
            bytes += 10 + (row.get(i) instanceof String text ? 3L * text.length() : 0);
        }
        return bytes;
    }
}
