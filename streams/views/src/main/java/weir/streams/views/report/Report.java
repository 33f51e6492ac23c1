package weir.streams.views.report;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.streams.fold.usage.RunEnergy;

/**
 * How well one run used what it was given. Plain data for the terminal, mail and the page: null is unknown, and no text
 * is escaped. A run that never started has no figures, nodes, GPUs or advice.
 *
 * @param figures in the order in which to show them
 * @param energy null if nothing has metered the run
 * @param nodes empty unless the source is {@link Source#JOBSTATS}
 * @param advice in the order of the rules, which puts the stock rules of high severity first
 * @param notes whole sentences on what is missing or uncertain
 */
public record Report(
        Source source,
        List<Figure> figures,
        @Nullable Energy energy,
        List<Node> nodes,
        List<Gpu> gpus,
        List<Advice> advice,
        List<String> notes) {

    public enum Source {
        JOBSTATS("Prometheus samples, by jobstats' formulas"),
        ACCOUNTING("Slurm's accounting, by seff's formulas"),
        /** The exporters saw only the GPUs. */
        COMBINED("Prometheus samples for the GPUs, and otherwise from Slurm's accounting, by seff's formulas"),
        /** The run has not started, or never did. */
        NONE("none");

        private final String description;

        Source(String description) {
            this.description = description;
        }

        /** Completes "Figures from ...". */
        public String description() {
            return description;
        }
    }

    public enum Kind {
        CPU("CPU"),
        MEMORY("Memory"),
        GPU("GPU"),
        /** Slurm's own figure, which stands in where no exporter gives a mean. */
        GPU_PEAK("GPU peak"),
        GPU_MEMORY("GPU memory"),
        TIME("Time limit");

        private final String label;

        Kind(String label) {
            this.label = label;
        }

        public String label() {
            return label;
        }
    }

    public enum Severity {
        HIGH,
        NORMAL
    }

    /**
     * @param percent seff's figures can pass 100
     * @param percentText such as 95.1% or "unknown"
     * @param detail such as "14.86 GiB of 15.63 GiB"; may be empty
     */
    public record Figure(Kind kind, @Nullable Double percent, String percentText, String detail) {
        public String label() {
            return kind.label();
        }

        /** How much of a bar of this width to fill. Any use at all shows. */
        public int filled(int width) {
            if (percent == null || percent <= 0) {
                return 0;
            }
            return (int) Math.max(1, Math.min(width, Math.round(percent * width / 100)));
        }
    }

    /**
     * @param carbonGrams of CO2 equivalent; null if the site gives no factor
     * @param shared whether it is that of nodes or cards that other jobs could use too; null if that is not known
     * @param text such as "1.25 kWh"
     * @param detail the carbon, and what was metered
     */
    public record Energy(
            double kilowattHours,
            @Nullable Double carbonGrams,
            RunEnergy.Meter meter,
            @Nullable Boolean shared,
            String text,
            String detail) {}

    public record Node(String name, Figure cpu, Figure memory) {}

    /** @param name the GPU's minor number, or "?" for a node of a GPU job that has no GPU samples */
    public record Gpu(String node, String name, Figure utilization, Figure memory) {}

    /** @param sbatch a whole line for the next job script, beginning #SBATCH */
    public record Advice(
            String name,
            Severity severity,
            String text,
            @Nullable String sbatch) {}

    /** Where the figures come from, and then the notes. */
    public List<String> footnotes() {
        var all = new ArrayList<>(notes);
        if (source != Source.NONE) {
            all.add(0, "Figures from " + source.description() + ".");
        }
        return all;
    }

    public Report noting(String note) {
        var all = new ArrayList<>(notes);
        all.add(note);
        return new Report(source, figures, energy, nodes, gpus, advice, all);
    }

    public Optional<Figure> figure(Kind kind) {
        return figures.stream().filter(figure -> figure.kind() == kind).findFirst();
    }
}
