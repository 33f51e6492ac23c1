package weir.streams.views.index;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.AbstractList;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeMap;
import org.rocksdb.RocksDBException;
import org.rocksdb.RocksIterator;
import weir.schemas.avro.Step;
import weir.schemas.serde.StateSerde;
import weir.schemas.slurm.StepId;

/** A run's steps in sacct's order. Each is decoded whenever it is asked for, since a run can have tens of thousands. */
public final class EncodedSteps extends AbstractList<Step> {
    private static final StateSerde<Step> STEPS = StateSerde.of(Step.class);
    private static final int BYTES_PER_ARRAY = 24;

    private final List<byte[]> steps;
    private final long bytes;

    EncodedSteps(RocksStore.View view, String runKey) throws RocksDBException {
        byte[] prefix = IndexKeys.steps(runKey);
        var byId = new TreeMap<String, byte[]>(StepId.ORDER);
        RocksIterator entries = view.range(prefix, IndexKeys.beyond(prefix));
        for (; entries.isValid(); entries.next()) {
            byte[] key = entries.key();
            byId.put(new String(key, prefix.length, key.length - prefix.length, UTF_8), entries.value());
        }
        entries.status();
        steps = new ArrayList<>(byId.values());
        bytes = steps.stream().mapToLong(step -> BYTES_PER_ARRAY + step.length).sum();
    }

    @Override
    public Step get(int index) {
        return STEPS.decode(steps.get(index));
    }

    @Override
    public int size() {
        return steps.size();
    }

    public long heldBytes() {
        return bytes;
    }
}
