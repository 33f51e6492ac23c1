package weir.schemas.slurm;

import java.util.List;

/** The column Flags: which scheduler started a run, and whether slurmdbd has had its record. */
public final class JobFlags {
    public static final long START_RECEIVED = 0x10;

    private static final String RECEIVED = "StartReceived";
    private static final String MISSPELT = "StartRecieved";

    /** In the order of their bits. */
    private static final List<String> SCHEDULERS = List.of("SchedNotSet", "SchedSubmit", "SchedMain", "SchedBackfill");

    private JobFlags() {}

    public static String format(long bits) {
        int lowest = Long.numberOfTrailingZeros(bits);
        String scheduler = lowest < SCHEDULERS.size() ? SCHEDULERS.get(lowest) : "";
        return (bits & START_RECEIVED) == 0 ? scheduler : scheduler + (scheduler.isEmpty() ? "" : ",") + RECEIVED;
    }

    /** Undoes {@link #before2311}. */
    public static String read(String shown) {
        return shown.replace(MISSPELT, RECEIVED);
    }

    /** As sacct spells them before Slurm 23.11. */
    public static String before2311(String flags) {
        return flags.replace(RECEIVED, MISSPELT);
    }
}
