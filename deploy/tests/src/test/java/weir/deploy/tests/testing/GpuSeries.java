package weir.deploy.tests.testing;

import java.util.function.LongToDoubleFunction;

/** Makes up the same work on GPUs as each kind of site would have recorded it, as text for {@link TestPrometheus#load}. */
public final class GpuSeries {
    public static final long USED_MIB = 10_000;
    public static final long TOTAL_MIB = 40_960;
    public static final long CARD_WATTS = 200;
    public static final long HOST_WATTS = 100;

    private static final long RESERVED_MIB = 600;

    public enum Site {
        JOBSTATS,
        /** With the label Hostname, scraped by address and without a cluster label. */
        DCGM,
        /** With the label hostname, which holds the domain too. */
        DCGM_OF_2026,
        /** jobstats' cgroup exporter, and dcgm-exporter for the GPUs. */
        CGROUP_AND_DCGM,
        /** With CEEMS' scrape configuration and its recording rules. */
        CEEMS,
        /** With neither. */
        PLAIN_CEEMS
    }

    /** @param slice the MIG instance, or 0 for a whole card */
    public record Gpu(String node, int number, int slice) {
        public Gpu(String node, int number) {
            this(node, number, 0);
        }

        private String uuid() {
            return "GPU-%08x-5d1c-4a7e-9b20-%012x".formatted(node.hashCode(), number);
        }
    }

    private final Site site;
    private final JobSeries named;
    private final JobSeries unnamed;
    private boolean utilisationOnly;

    public GpuSeries(Site site, String cluster, long period) {
        this.site = site;
        named = new JobSeries(cluster, period);
        unnamed = new JobSeries("", period);
    }

    /** Leaves out memory and power, which no check of running jobs reads. */
    public GpuSeries utilisationOnly() {
        utilisationOnly = true;
        return this;
    }

    /** A node on which the job keeps half of its four cores busy, and uses 2 of its 8 GiB. */
    public GpuSeries node(long job, String node, long start, long end) {
        if (site == Site.JOBSTATS || site == Site.CGROUP_AND_DCGM) {
            named.node(job, node, start, end, 2L << 30);
        } else if (isCeems()) {
            String unit = unit(job, node);
            unnamed.add("ceems_compute_unit_cpus", unit, start, end, age -> 4)
                    .add("ceems_compute_unit_memory_total_bytes", unit, start, end, age -> JobSeries.TOTAL_MEMORY)
                    .add("ceems_compute_unit_memory_rss_bytes", unit, start, end, age -> 2L << 30)
                    .add("ceems_compute_unit_memory_used_bytes", unit, start, end, age -> 7L << 30)
                    .add("ceems_compute_unit_cpu_user_seconds_total", unit, start, end, age -> 1.5 * age)
                    .add("ceems_compute_unit_cpu_system_seconds_total", unit, start, end, age -> 0.5 * age);
            if (site == Site.CEEMS) {
                unnamed.add("uuid:ceems_host_power_watts:pue", unit, start, end, age -> HOST_WATTS);
            }
        }
        return this;
    }

    /**
     * What a GPU did while it bore the ids of these jobs. Its times must be added oldest first.
     *
     * @param percent by the seconds since {@code start}
     */
    public GpuSeries gpu(Gpu gpu, long start, long end, LongToDoubleFunction percent, long... jobs) {
        if (isCeems()) {
            dcgm(gpu, "", start, end, percent);
        }
        for (long job : jobs) {
            if (site == Site.JOBSTATS) {
                jobstats(gpu, job, start, end, percent);
            } else if (isCeems()) {
                String flag = unit(job, gpu.node())
                        + ",index=\"%d\",gpuuuid=\"%s\",gpuiid=\"%s\""
                                .formatted(gpu.number(), gpu.uuid(), gpu.slice() == 0 ? "" : gpu.slice());
                unnamed.add("ceems_compute_unit_gpu_index_flag", flag, start, end, age -> 1);
            } else {
                dcgm(gpu, ",hpc_job=\"" + job + "\"", start, end, percent);
            }
        }
        return this;
    }

    public String openMetrics() {
        return named.openMetrics() + unnamed.openMetrics();
    }

    private void jobstats(Gpu gpu, long job, long start, long end, LongToDoubleFunction percent) {
        String labels = "instance=\"%s:9445\",jobid=\"%d\",minor_number=\"%d\",uuid=\"%s\""
                .formatted(gpu.node(), job, gpu.number(), gpu.slice() == 0 ? gpu.uuid() : "MIG-" + gpu.slice());
        if (gpu.slice() == 0) {
            named.add("nvidia_gpu_duty_cycle", labels, start, end, percent::applyAsDouble);
        } else {
            named.add("nvidia_gpu_graphics_util_percent", labels, start, end, age -> percent.applyAsDouble(age) / 100);
        }
        if (!utilisationOnly) {
            named.add("nvidia_gpu_memory_total_bytes", labels, start, end, age -> TOTAL_MIB << 20)
                    .add("nvidia_gpu_memory_used_bytes", labels, start, end, age -> used(age) << 20);
        }
    }

    private void dcgm(Gpu gpu, String job, long start, long end, LongToDoubleFunction percent) {
        String host = site == Site.DCGM_OF_2026 ? "hostname=\"%s.example.org\"" : "Hostname=\"%s\"";
        int address = gpu.node().hashCode();
        String labels = (host + ",instance=\"10.%d.%d.%d:9400\",gpu=\"%d\",%s=\"%s\"")
                        .formatted(
                                gpu.node(),
                                address >> 16 & 255,
                                address >> 8 & 255,
                                address & 255,
                                gpu.number(),
                                site == Site.CEEMS ? "gpuuuid" : "UUID",
                                gpu.uuid())
                + job;
        if (gpu.slice() == 0) {
            unnamed.add("DCGM_FI_DEV_GPU_UTIL", labels, start, end, percent::applyAsDouble);
        } else {
            labels += (site == Site.CEEMS ? ",gpuiid=\"" : ",GPU_I_ID=\"") + gpu.slice() + "\"";
            unnamed.add("DCGM_FI_PROF_GR_ENGINE_ACTIVE", labels, start, end, age -> percent.applyAsDouble(age) / 100);
        }
        if (utilisationOnly) {
            return;
        }
        unnamed.add("DCGM_FI_DEV_FB_USED", labels, start, end, GpuSeries::used)
                .add("DCGM_FI_DEV_FB_FREE", labels, start, end, age -> TOTAL_MIB - RESERVED_MIB - used(age))
                .add("DCGM_FI_DEV_FB_RESERVED", labels, start, end, age -> RESERVED_MIB);
        if (site == Site.DCGM_OF_2026) {
            unnamed.add("DCGM_FI_DEV_POWER_USAGE", labels, start, end, age -> CARD_WATTS);
        } else {
            unnamed.add(
                    "DCGM_FI_DEV_TOTAL_ENERGY_CONSUMPTION",
                    labels,
                    start,
                    end,
                    age -> 1000 * CARD_WATTS * (start + age));
        }
    }

    /** The peak comes in the sixth minute. */
    private static long used(long age) {
        return age / 60 == 5 ? USED_MIB : USED_MIB / 2;
    }

    private static String unit(long job, String node) {
        return "instance=\"%s:9010\",hostname=\"%1$s\",cgrouphostname=\"%1$s\",manager=\"slurm\",uuid=\"%d\""
                .formatted(node, job);
    }

    private boolean isCeems() {
        return site == Site.CEEMS || site == Site.PLAIN_CEEMS;
    }
}
