package weir.streams.views.report;

import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Tres;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.schemas.stats.NodeSummary;
import weir.streams.views.report.Report.Figure;
import weir.streams.views.report.Report.Source;

/** Makes a run's report from its jobstats summary or, failing that, from accounting's figures. It asks nobody anything. */
public final class Reporter {
    private static final Set<String> KILL_RULES = Set.of("out-of-memory", "timeout");

    private volatile AdviceRules rules;
    private volatile Set<String> migNodes;
    private volatile EnergyWords energy;

    /** @param nodeCpus how many CPUs a run's nodes have together, if that is known */
    public Reporter(ReportSettings settings, Function<Run, OptionalLong> nodeCpus) {
        rules = settings.rules();
        migNodes = shortNames(settings.migNodes());
        energy = new EnergyWords(settings.carbonFactor(), nodeCpus);
    }

    /** Without a carbon factor, or the size of any node. */
    public Reporter(AdviceRules rules, Set<String> migNodes) {
        this(new ReportSettings(rules, migNodes, null), run -> OptionalLong.empty());
    }

    /** Takes new settings, for all who hold this one. */
    public void use(ReportSettings next) {
        rules = next.rules();
        migNodes = shortNames(next.migNodes());
        energy = new EnergyWords(next.carbonFactor(), energy.nodeCpus());
    }

    /** Grams of CO2 equivalent for each kWh, or null if the site gives no factor. */
    public @Nullable Double carbonFactor() {
        return energy.gramsPerKwh();
    }

    /** With the stock advice. */
    public static Reporter standard() {
        return new Reporter(AdviceRules.of(Map.of()), Set.of());
    }

    /** For a run that has ended. Of one that still runs, the time used is unknown. */
    public Report report(Run run) {
        return report(run, run.getElapsedSeconds());
    }

    /** @param now epoch seconds, up to which a running job's time counts */
    public Report reportAt(Run run, long now) {
        return report(run, Runs.elapsedSeconds(run, now));
    }

    /** The run's summary as the report reads it: its own nodes only, and no utilisation on the site's MIG nodes. */
    public Optional<JobSummary> summary(Run run) {
        return JobSummary.of(run).map(this::withoutMigUtilization);
    }

    /** False for the site's MIG nodes. */
    public boolean believesGpusOf(String node) {
        return !migNodes.contains(JobSummary.shortName(node));
    }

    /** What a rule can test of the run, with its figures from its summary if it has one. */
    public RuleFacts facts(Run run) {
        return summary(run)
                .map(summary -> AdviceFacts.sampled(run, summary))
                .orElseGet(() -> AdviceFacts.accounted(run));
    }

    /** jobstats' figure for the time limit. Only a job that completed shows how much time it needed. */
    public static @Nullable Double timePercent(Run run, long seconds) {
        Long minutes = run.getTimeLimitMinutes();
        if (minutes == null || minutes <= 0 || Runs.state(run) != JobState.COMPLETED) {
            return null;
        }
        return Math.min(100, Math.rint(100.0 * seconds / (60 * minutes)));
    }

    private Report report(Run run, @Nullable Long elapsed) {
        if (run.getStartTime() == null && (elapsed == null || elapsed == 0)) {
            String note = Runs.ended(run)
                    ? "The job never ran, so there are no figures."
                    : "The job has not started, so there are no figures yet.";
            return new Report(Source.NONE, List.of(), null, List.of(), List.of(), List.of(), List.of(note));
        }
        return summary(run).map(summary -> sampled(run, summary, elapsed)).orElseGet(() -> accounted(run, elapsed));
    }

    private Report sampled(Run run, JobSummary summary, @Nullable Long elapsed) {
        var notes = new ArrayList<String>();
        var figures = new ArrayList<Figure>();
        boolean combined = summary.hasOnlyGpus();
        if (combined) {
            figures.addAll(List.of(Figures.cpu(run, elapsed), Figures.memory(run)));
            noteAccounting(run, notes);
        } else {
            figures.add(orAccounting(Figures.cpu(summary), Figures.cpu(run, elapsed), notes));
            figures.add(orAccounting(Figures.memory(summary), Figures.memory(run), notes));
        }
        boolean samplesAreUsable = combined || notes.isEmpty();

        long allocated = AdviceFacts.gpus(run, summary);
        List<Report.Gpu> gpus = allocated > 0 ? Figures.gpus(summary) : List.of();
        if (allocated > 0) {
            long measured = gpus.stream()
                    .filter(gpu -> gpu.utilization().percent() != null)
                    .count();
            figures.add(gpu(run, summary.gpuPercent(), gpuCount(measured, allocated), notes));
            figures.add(Figures.gpuMemory(summary));
            if (measured < allocated) {
                notes.add("A GPU without utilisation samples counts as unknown, not as idle.");
            }
            if (measured > 0 && Tres.parse(run.getAllocTres()).hasPartOfGpu()) {
                notes.add(
                        "The job held only a part of a GPU, whose figures include the work of any job that shared it.");
            }
        }
        figures.add(Figures.time(run, elapsed, true));
        if (!Runs.ended(run) && !combined) {
            notes.add("The job is still running: the figures cover its time so far.");
        }
        Long nodes = run.getNodes();
        if (nodes != null && summary.nodes().size() < nodes) {
            notes.add("Only " + summary.nodes().size() + " of the job's " + nodes + " nodes "
                    + Words.noun(summary.nodes().size(), "has", "have") + " samples.");
        }
        List<Report.Advice> advice =
                samplesAreUsable ? rules.advise(AdviceFacts.sampled(run, summary)) : adviceIfKilled(run);
        return new Report(
                combined ? Source.COMBINED : Source.JOBSTATS,
                figures,
                energy.of(run, notes),
                combined ? List.of() : Figures.nodes(summary),
                gpus,
                advice,
                notes);
    }

    /** The mean or, failing that, Slurm's peak. */
    private Figure gpu(Run run, @Nullable Double mean, String count, List<String> notes) {
        Double peak = run.getGpuPeakPercent();
        if (mean != null || peak == null || isOnAMigNode(run)) {
            return Figures.gpu(mean, count);
        }
        notes.add(
                peak > 0
                        ? "Slurm records only the GPUs' peaks, which do not show how much of the time they were busy."
                        : "Slurm saw no work on the GPUs, but it also shows zero for cards that it cannot measure.");
        return Figures.gpuPeak(run, count);
    }

    private boolean isOnAMigNode(Run run) {
        return !migNodes.isEmpty() && !Runs.nodes(run).stream().allMatch(this::believesGpusOf);
    }

    private static Set<String> shortNames(Set<String> nodes) {
        return nodes.stream().map(JobSummary::shortName).collect(Collectors.toUnmodifiableSet());
    }

    /** A job that was killed needs a larger request, whatever its samples are worth. */
    private List<Report.Advice> adviceIfKilled(Run run) {
        return rules.advise(AdviceFacts.accounted(run)).stream()
                .filter(advice -> KILL_RULES.contains(advice.name()))
                .toList();
    }

    private static String gpuCount(long measured, long allocated) {
        String gpus = Words.count(allocated, "GPU");
        if (measured > 0 && measured < allocated) {
            return "from " + measured + " of " + gpus;
        }
        return measured > 1 ? "mean of " + measured + " GPUs" : gpus;
    }

    private static Figure orAccounting(Figure sampled, Figure accounted, List<String> notes) {
        if (sampled.percent() != null) {
            return sampled;
        }
        String problem = sampled.label() + " samples are incomplete or above 100%, so no advice is drawn from them";
        notes.add(problem + (accounted.percent() == null ? "." : " and that figure is accounting's."));
        return accounted.percent() == null ? sampled : accounted;
    }

    private Report accounted(Run run, @Nullable Long elapsed) {
        var figures = new ArrayList<>(List.of(Figures.cpu(run, elapsed), Figures.memory(run)));
        var notes = new ArrayList<String>();
        long gpus = AdviceFacts.gpus(run, null);
        if (gpus > 0) {
            figures.add(gpu(run, null, gpuCount(0, gpus), notes));
        }
        figures.add(Figures.time(run, elapsed, false));

        String summary = run.getStatsSummary();
        if (JobSummary.SHORT.equals(summary)) {
            notes.add("The job was too short for Prometheus to sample.");
        } else if (JobSummary.NONE.equals(summary)) {
            notes.add("Prometheus has no samples of this job.");
        } else if (summary != null) {
            notes.add("The stored jobstats summary is damaged.");
        }
        noteAccounting(run, notes);
        if (AdviceFacts.gpusAreUnknown(run)) {
            notes.add("Slurm's accounting does not say how many GPUs the job held.");
        }
        List<Report.Advice> advice =
                Runs.ended(run) && !run.getSharesUsage() ? rules.advise(AdviceFacts.accounted(run)) : List.of();
        return new Report(Source.ACCOUNTING, figures, energy.of(run, notes), List.of(), List.of(), advice, notes);
    }

    /** On what accounting's CPU and memory figures lack. */
    private static void noteAccounting(Run run, List<String> notes) {
        if (!Runs.ended(run)) {
            notes.add("The job is still running, and accounting counts a step only once it has ended.");
        } else if (run.getCpuEfficiency() == null && run.getMemoryEfficiency() == null) {
            notes.add("Weir has no CPU or memory use from accounting for this run.");
        }
        if (run.getCpuUsedMicros() != null) {
            notes.add(
                    "The CPU time is that of TRESUsageInTot, since TotalCPU, which seff reads, leaves out some of it.");
        }
        if (run.getSharesUsage()) {
            notes.add("The job was resized. The percentages of CPU and memory are those of the whole job.");
        }
    }

    private JobSummary withoutMigUtilization(JobSummary summary) {
        var nodes = new TreeMap<>(summary.nodes());
        nodes.replaceAll((name, node) -> {
            if (believesGpusOf(name)) {
                return node;
            }
            var gpus = new TreeMap<>(node.gpus());
            gpus.replaceAll((gpu, measures) -> {
                var rest = new EnumMap<>(measures);
                rest.remove(Measure.GPU_UTILIZATION);
                return rest;
            });
            return new NodeSummary(node.values(), gpus);
        });
        return new JobSummary(summary.seconds(), summary.gpus(), nodes);
    }
}
