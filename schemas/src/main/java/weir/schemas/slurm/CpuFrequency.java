package weir.schemas.slurm;

import java.util.Map;

/** What srun's --cpu-freq asked for. */
public final class CpuFrequency {
    public static final String UNKNOWN = "Unknown";

    private static final long FIRST_NAME = 0x8000_0000L;
    private static final Map<Long, String> NAMES = Map.of(
            0x8000_0001L, "Low",
            0x8000_0002L, "Medium",
            0x8000_0003L, "High",
            0x8000_0004L, "Highm1",
            0x8040_0000L, "SchedUtil",
            0x8080_0000L, "UserSpace",
            0x8100_0000L, "PowerSave",
            0x8200_0000L, "Performance",
            0x8400_0000L, "OnDemand",
            0x8800_0000L, "Conservative");

    private CpuFrequency() {}

    /** The columns ReqCPUFreqMin, ReqCPUFreqMax and ReqCPUFreqGov, with commas between them. */
    public static String format(long min, long max, long governor) {
        return format(min) + "," + format(max) + "," + format(governor);
    }

    private static String format(long kilohertz) {
        return kilohertz >= FIRST_NAME ? NAMES.getOrDefault(kilohertz, UNKNOWN) : Size.inThousands(kilohertz, 1);
    }
}
