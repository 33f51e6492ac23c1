package weir.connectors.prometheus;

import java.util.List;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsSummary;

/** A run, and the epoch seconds between which to look at its samples. */
public record RunInterval(Run run, long start, long end) {

    /** Null if the run's start or end is unknown. */
    public static @Nullable RunInterval of(Run run) {
        Long start = run.getStartTime();
        Long end = run.getEndTime();
        return start == null || end == null ? null : new RunInterval(run, start, end);
    }

    public long seconds() {
        return end - start;
    }

    /** An event's body that gives the run this jobstats string. */
    StatsSummary summary(String js1) {
        return StatsSummary.newBuilder()
                .setSubmitTime(run.getProvisional() ? null : run.getSubmitTime())
                .setStartTime(start)
                .setSummary(js1)
                .build();
    }

    /** Also true where no source has said what was allocated. */
    boolean mayHaveGpus() {
        Long gpus = run.getGpus();
        return gpus == null || gpus > 0;
    }

    /** What Prometheus must read grows with this. */
    long nodeSeconds() {
        Long nodes = run.getNodes();
        return Math.max(1, nodes == null ? 1 : nodes) * seconds();
    }

    /** In so many equal parts, or in fewer if they would be shorter than ten minutes. */
    List<RunInterval> split(int parts) {
        long count = Math.max(1, Math.min(parts, seconds() / 600));
        return LongStream.range(0, count)
                .mapToObj(part ->
                        new RunInterval(run, start + seconds() * part / count, start + seconds() * (part + 1) / count))
                .toList();
    }
}
