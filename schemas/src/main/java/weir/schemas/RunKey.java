package weir.schemas;

import com.google.common.primitives.Longs;

/**
 * Names one run for good: sinks freeze this text.
 *
 * @param time the row's submit time or, while provisional, the first time at which the run was seen
 */
public record RunKey(String cluster, long jobId, long time, boolean provisional) {

    public static RunKey parse(String text) {
        int last = text.lastIndexOf('/');
        int middle = text.lastIndexOf('/', last - 1);
        boolean provisional = text.startsWith("~", last + 1);
        Long jobId = middle < 0 ? null : Longs.tryParse(text.substring(middle + 1, last));
        Long time = Longs.tryParse(text.substring(last + (provisional ? 2 : 1)));
        if (jobId == null || time == null) {
            throw new IllegalArgumentException("\"" + text + "\" is not a run key; write cluster/job/submit-time");
        }
        return new RunKey(text.substring(0, middle), jobId, time, provisional);
    }

    /** The key of everything about one job id: its events and its mail requests. */
    public static String job(String cluster, long jobId) {
        return cluster + "/" + jobId;
    }

    public static String step(String runKey, String stepId) {
        return runKey + "/" + stepId;
    }

    @Override
    public String toString() {
        return job(cluster, jobId) + (provisional ? "/~" : "/") + time;
    }
}
