package weir.connectors.relay.dbd;

import java.util.HashMap;
import java.util.Map;

/**
 * Finds the job starts on one connection that cannot change slurmdbd's row: updates of a waiting job that equal the
 * last one forwarded for that row, apart from the priority, which slurmdbd stores only on insert.
 *
 * <p>It takes each message as stored. Call {@link #forgetAll} when one turns out not to be. Forgetting is always safe.
 */
public final class RepeatFilter {
    private static final long IN_DATABASE_FLAG = 16;
    private static final int BYTES_PER_ENTRY = 192;

    private final long capacityBytes;
    private final Map<Long, byte[]> lastByIndex = new HashMap<>();
    private final Map<Long, Long> indexByJob = new HashMap<>();
    private long usedBytes;

    public RepeatFilter(long capacityBytes) {
        this.capacityBytes = capacityBytes;
    }

    /** Must see every message of the connection, in order. */
    public boolean isRepeat(Message message) {
        if (!message.type().isAboutJob()) {
            passed(message.type());
            return false;
        }
        long index = message.dbIndex();
        if (!isUpdateOfWaitingJob(message, index)) {
            // Without a key, or on an insert, slurmdbd finds the row by job id.
            Long known = indexByJob.get(message.jobId());
            if (known != null && (index == 0 || index == known || message.type() == MessageType.JOB_START)) {
                forgetJob(message.jobId());
            }
            forgetRow(index);
            return false;
        }
        var fields = message.fields();
        byte[] last = lastByIndex.get(index);
        if (last != null && fields.equalsApartFrom("priority", last)) {
            return true;
        }
        // Most updates change only a time or a reason, and so fit where the last one was.
        if (last != null && last.length == fields.size() && indexByJob.getOrDefault(message.jobId(), 0L) == index) {
            fields.copyTo(last);
            return false;
        }
        forgetJob(message.jobId());
        forgetRow(index);
        // A flood goes round and round, so evicting the oldest would evict just the one that is needed next.
        if (usedBytes + fields.size() + BYTES_PER_ENTRY <= capacityBytes) {
            lastByIndex.put(index, fields.copyTo(new byte[fields.size()]));
            indexByJob.put(message.jobId(), index);
            usedBytes += fields.size() + BYTES_PER_ENTRY;
        }
        return false;
    }

    /** Takes note of a message that went by unread. */
    public void passed(MessageType type) {
        if (type != MessageType.NODE_STATE && type != MessageType.CLUSTER_TRES && type != MessageType.JOB_HEAVY) {
            forgetAll();
        }
    }

    public void forgetAll() {
        lastByIndex.clear();
        indexByJob.clear();
        usedBytes = 0;
    }

    private void forgetJob(long jobId) {
        Long index = indexByJob.remove(jobId);
        if (index != null) {
            forgetRow(index);
        }
    }

    private void forgetRow(long index) {
        byte[] content = lastByIndex.remove(index);
        if (content != null) {
            usedBytes -= content.length + BYTES_PER_ENTRY;
        }
    }

    private static boolean isUpdateOfWaitingJob(Message message, long index) {
        var fields = message.fields();
        return message.type() == MessageType.JOB_START
                && index != 0
                // From 24.11 slurmctld makes the key itself, so having one no longer means that the row exists.
                && (fields.release().isBefore(Release.V24_11) || (fields.number("db_flags") & IN_DATABASE_FLAG) != 0)
                && fields.number("job_state") == 0
                && fields.text("env_hash") == null
                && fields.text("script_hash") == null;
    }
}
