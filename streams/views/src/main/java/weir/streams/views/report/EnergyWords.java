package weir.streams.views.report;

import static java.util.Objects.requireNonNullElse;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.Run;
import weir.streams.fold.usage.RunEnergy;

/**
 * Puts a run's energy into the words of a report.
 *
 * @param gramsPerKwh null if the site gives no carbon factor
 * @param nodeCpus how many CPUs a run's nodes have together, if that is known
 */
record EnergyWords(@Nullable Double gramsPerKwh, Function<Run, OptionalLong> nodeCpus) {
    private static final MathContext THREE_DIGITS = new MathContext(3);

    /** Null if nothing has metered the run. Whatever its reader must know goes into the notes. */
    Report.@Nullable Energy of(Run run, List<String> notes) {
        RunEnergy energy = RunEnergy.of(run).orElse(null);
        if (run.getHostEnergyJoules() == null && RunEnergy.isWild(run)) {
            notes.add("Slurm's energy figure is left out, since the job's nodes cannot have drawn so much.");
        }
        if (energy == null) {
            return null;
        }
        Long gpus = energy.gpuJoules();
        var parts = new ArrayList<String>();
        Boolean shared = energy.wholeCards();
        switch (energy.meter()) {
            case SHARE_OF_NODES -> {
                boolean lacksGpus = gpus == null && requireNonNullElse(run.getGpus(), 0L) > 0;
                parts.add("the job's share of its nodes" + (lacksGpus ? ", without the GPUs" : ""));
            }
            case WHOLE_NODES -> shared = describeNodes(run, parts, notes);
            case GPUS_ONLY -> parts.add("GPUs only");
        }
        if (gpus != null && energy.meter() != RunEnergy.Meter.GPUS_ONLY) {
            parts.add("GPUs " + kilowattHours(gpus / RunEnergy.JOULES_PER_KWH));
        }
        if (energy.wholeCards()) {
            notes.add("The job held only a part of a GPU, and its energy is that of the whole shared card.");
        }
        Double grams = gramsPerKwh == null ? null : Double.valueOf(gramsPerKwh * energy.kilowattHours());
        if (grams != null) {
            parts.add(0, (grams < 1000 ? rounded(grams) + " g" : rounded(grams / 1000) + " kg") + " CO2e");
        }
        return new Report.Energy(
                energy.kilowattHours(),
                grams,
                energy.meter(),
                shared,
                kilowattHours(energy.kilowattHours()),
                String.join("; ", parts));
    }

    /** Returns whether other jobs had room on the nodes, or null if that is not known. */
    private @Nullable Boolean describeNodes(Run run, List<String> parts, List<String> notes) {
        String nodes = requireNonNullElse(run.getNodes(), 1L) > 1 ? "nodes" : "node";
        OptionalLong all = nodeCpus.apply(run);
        Long held = run.getCpus();
        if (all.isEmpty() || held == null) {
            parts.add("the whole " + nodes);
            notes.add("Slurm meters whole nodes, so the energy includes that of any job that shared one.");
            return null;
        }
        if (held >= all.getAsLong()) {
            parts.add("its own " + nodes);
            return false;
        }
        parts.add("the whole shared " + nodes);
        notes.add("Slurm meters whole nodes, and the job held " + Words.number(held) + " of "
                + Words.count(all.getAsLong(), "CPU") + ", so the energy includes that of any job beside it.");
        return true;
    }

    private static String kilowattHours(double amount) {
        return rounded(amount) + " kWh";
    }

    private static String rounded(double amount) {
        return amount >= 100
                ? Words.number(Math.round(amount))
                : new BigDecimal(amount, THREE_DIGITS).stripTrailingZeros().toPlainString();
    }
}
