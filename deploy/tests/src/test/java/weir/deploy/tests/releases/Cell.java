package weir.deploy.tests.releases;

import com.google.common.primitives.Longs;
import java.util.Map;
import weir.schemas.slurm.SlurmTime;

/**
 * One column of one row, as sacct and Weir show it.
 *
 * @param row all of sacct's row
 */
record Cell(Mode mode, Map<String, String> row, String column, String weir) {
    String sacct() {
        return row.get(column);
    }

    boolean differsAsIntended() {
        boolean neverRan = row.get("NodeList").equals("None assigned");
        boolean onlySqueueHasSpoken = mode == Mode.SACCT && row.get("State").equals("PENDING") && weir.matches("0?");
        return switch (column) {
            case "JobName" -> weir.replace('"', '`').equals(sacct());
            case "Reason" -> neverRan;
            case "AllocNodes" -> neverRan && weir.equals("0");
            case "Planned", "Reserved", "PlannedCPU", "PlannedCPURAW" ->
                neverRan && endedBeforeItWasEligible() && weir.matches("[0:]+");
            case "SubmitLine" -> weir.isEmpty();
            case "UserCPU", "SystemCPU" -> mode == Mode.SACCT && !Listing.isStep(row) && lacksOnlyRoundings();
            case "Priority",
                    "Flags",
                    "ConsumedEnergy",
                    "ConsumedEnergyRaw",
                    "DBIndex",
                    "SLUID",
                    "StdOut",
                    "StdErr",
                    "NCPUS",
                    "AllocCPUS" -> onlySqueueHasSpoken;
            case "DerivedExitCode" ->
                onlySqueueHasSpoken
                        || (mode == Mode.RELAY
                                && row.get("State").matches("CANCELLED.*|RESIZING")
                                && weir.equals("0:0"));
            default -> false;
        };
    }

    private boolean endedBeforeItWasEligible() {
        Long end = Longs.tryParse(row.get("End"));
        Long eligible = Longs.tryParse(row.get("Eligible"));
        return end != null && eligible != null && end < eligible;
    }

    /** Less than a millisecond for each step, and no job of the workload has more than four. */
    private boolean lacksOnlyRoundings() {
        long lack = SlurmTime.parseMicros(sacct()).orElseThrow()
                - SlurmTime.parseMicros(weir).orElse(Long.MAX_VALUE);
        return lack >= 0 && lack < 4000;
    }
}
