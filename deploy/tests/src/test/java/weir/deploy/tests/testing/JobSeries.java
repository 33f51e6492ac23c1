package weir.deploy.tests.testing;

import java.util.Map;
import java.util.TreeMap;
import java.util.function.LongFunction;

/** Makes up what jobstats' exporters would have reported of jobs, as text for {@link TestPrometheus#load}. */
public final class JobSeries {
    public static final long TOTAL_MEMORY = 8L << 30;

    private final String cluster;
    private final long period;
    private final Map<String, StringBuilder> series = new TreeMap<>();

    /** @param period the seconds between scrapes */
    public JobSeries(String cluster, long period) {
        this.cluster = cluster;
        this.period = period;
    }

    /** A node that keeps half of its four cores busy, and whose memory climbs to {@code usedMemory} half-way. */
    public JobSeries node(long jobId, String node, long start, long end, long usedMemory) {
        String labels = "instance=\"" + node + ":9306\",jobid=\"" + jobId + "\"";
        long peak = Math.max(1, (end - start) / 2 - period);
        add("cgroup_cpus", labels, start, end, age -> 4);
        add("cgroup_memory_total_bytes", labels, start, end, age -> TOTAL_MEMORY);
        add("cgroup_memory_rss_bytes", labels, start, end, age -> usedMemory * Math.min(age, peak) / peak);
        return add("cgroup_cpu_total_seconds", labels, start, end, age -> 2.0 * age);
    }

    /** @param labels at least the minor_number */
    public JobSeries gpu(long jobId, String node, String labels, long start, long end, LongFunction<Number> dutyCycle) {
        String all = "instance=\"" + node + ":9445\",jobid=\"" + jobId + "\"," + labels;
        add("nvidia_gpu_memory_total_bytes", all, start, end, age -> 40L << 30);
        add("nvidia_gpu_memory_used_bytes", all, start, end, age -> (10L << 30) + age);
        return add("nvidia_gpu_duty_cycle", all, start, end, dutyCycle);
    }

    /** Samples strictly between the two times. The runs of one job id must be added oldest first. */
    public JobSeries add(String metric, String labels, long start, long end, LongFunction<Number> valueAtAge) {
        String name = metric + "{cluster=\"" + cluster + "\"," + labels + "} ";
        var text = series.computeIfAbsent(name, key -> new StringBuilder());
        for (long time = (start + period - 1) / period * period; time < end; time += period) {
            text.append(name)
                    .append(valueAtAge.apply(time - start + 1))
                    .append(' ')
                    .append(time)
                    .append(".5\n");
        }
        return this;
    }

    public String openMetrics() {
        return String.join("", series.values());
    }
}
