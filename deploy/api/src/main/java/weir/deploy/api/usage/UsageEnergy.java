package weir.deploy.api.usage;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.RunEnergy;

/**
 * The energy in a total of usage. An answer without a metered run has neither its columns nor its notes.
 *
 * @param gramsPerKwh null if the site gives no carbon factor
 */
public record UsageEnergy(Usage total, @Nullable Double gramsPerKwh) {
    private record Carbon(double gramsPerKwh) implements UsageFigure {
        @Override
        public String title() {
            return "kg CO2e";
        }

        @Override
        public @Nullable Number of(Usage total) {
            Number energy = UsageColumn.ENERGY_KWH.of(total);
            return energy == null ? null : Double.valueOf(Math.rint(energy.doubleValue() * gramsPerKwh * 1e3) / 1e6);
        }

        @Override
        public String toString() {
            return "carbon_kg";
        }
    }

    /** Those for people. */
    public List<UsageFigure> columns() {
        if (!isMetered()) {
            return List.of();
        }
        return gramsPerKwh == null
                ? List.of(UsageColumn.ENERGY_KWH)
                : List.of(UsageColumn.ENERGY_KWH, new Carbon(gramsPerKwh));
    }

    /** Those that tell a program, row by row, what the notes say of the total. */
    List<UsageFigure> details() {
        return isMetered() ? List.of(UsageColumn.UNDIVIDED_ENERGY_KWH, UsageColumn.METERED_CORE_HOURS) : List.of();
    }

    /** Sentences on what the figure covers. */
    public List<String> notes() {
        var notes = new ArrayList<String>();
        if (isMetered() && total.getMeteredCoreSeconds() < total.getCoreSeconds()) {
            long percent = (long) (100.0 * total.getMeteredCoreSeconds() / total.getCoreSeconds());
            notes.add("The energy is that of ended runs with a meter, which held "
                    + (percent == 0 ? "under 1" : Long.toString(percent)) + "% of the core-hours.");
        }
        if (total.getUndividedEnergyJoules() > 0) {
            notes.add("Meters of whole nodes or cards gave " + kilowattHours(total.getUndividedEnergyJoules())
                    + ", and count again for each job that shared one.");
        }
        if (total.getGpuOnlyEnergyJoules() > 0) {
            notes.add("Runs of which only the GPUs were metered gave " + kilowattHours(total.getGpuOnlyEnergyJoules())
                    + ".");
        }
        return notes;
    }

    private boolean isMetered() {
        return UsageColumn.ENERGY_KWH.of(total) != null;
    }

    private static String kilowattHours(long joules) {
        return String.format(Locale.US, "%,.2f kWh", joules / RunEnergy.JOULES_PER_KWH);
    }
}
