package weir.schemas.stats;

/** What a jobstats summary holds about a node, in the order in which jobstats writes it. */
public enum Measure {
    TOTAL_MEMORY("total_memory"),
    USED_MEMORY("used_memory"),
    CPU_SECONDS("total_time"),
    CPUS("cpus"),
    GPU_TOTAL_MEMORY("gpu_total_memory"),
    GPU_USED_MEMORY("gpu_used_memory"),
    GPU_UTILIZATION("gpu_utilization");

    private final String key;

    Measure(String key) {
        this.key = key;
    }

    public String key() {
        return key;
    }

    public boolean perGpu() {
        return key.startsWith("gpu_");
    }
}
