package weir.streams.views.alerts;

import static java.util.Objects.requireNonNullElse;
import static weir.streams.views.report.FactTable.ratio;

import java.util.Comparator;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Size;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Measure;
import weir.streams.views.report.AdviceFact;
import weir.streams.views.report.FactTable;
import weir.streams.views.report.Reporter;
import weir.streams.views.report.RuleFacts;
import weir.streams.views.waste.Waste;

/** Works out the facts that the rules against waste can test: those of advice, and each {@link ExtraFact}. */
final class WasteFacts {
    /** The names that salloc, Open OnDemand and "srun --pty SHELL" give a job. */
    private static final Pattern INTERACTIVE = Pattern.compile("(?s)(interactive|sys/dashboard).*|(ba|z|t?c|k|fi)?sh");

    private WasteFacts() {}

    /** Without the use of its GPUs, which {@link GpuWindow#facts} adds. */
    static RuleFacts ofRunning(Run run, Reporter reporter, long windowSeconds, long now) {
        FactTable facts = ofAnyRun(run, reporter);
        long seconds = now - requireNonNullElse(run.getStartTime(), now);
        facts.put(AdviceFact.SECONDS, seconds);
        facts.putText(AdviceFact.ELAPSED, Words.span(seconds));
        facts.putText(ExtraFact.WINDOW, Words.span(windowSeconds));
        return facts;
    }

    static RuleFacts ofEnded(Run run, Reporter reporter) {
        Optional<JobSummary> summary = reporter.summary(run);
        if (summary.isPresent() && summary.get().nodes().size() < requireNonNullElse(run.getNodes(), 0L)) {
            // What some nodes did says nothing of the others, so only accounting's figures count.
            return ofEnded(
                    Run.newBuilder(run)
                            .setStatsSummary(null)
                            .setPartialSummary(null)
                            .build(),
                    reporter);
        }
        FactTable facts = ofAnyRun(run, reporter);
        facts.put(
                ExtraFact.MEMORY_USED_PER_GPU_GIB,
                ratio(facts.number(AdviceFact.MEMORY_USED_GIB), facts.number(AdviceFact.GPUS)));
        if (facts.number(AdviceFact.GPU) != null) {
            summary.ifPresent(sampled -> addGpus(facts, run, sampled));
        }
        return facts;
    }

    private static FactTable ofAnyRun(Run run, Reporter reporter) {
        var facts = new FactTable(reporter.facts(run));
        Long minutes = run.getTimeLimitMinutes();
        Double gpus = facts.number(AdviceFact.GPUS);
        // Wider than advice's test, since it decides who is exempt.
        facts.putText(
                AdviceFact.INTERACTIVE,
                String.valueOf(run.getJobName() != null
                        && INTERACTIVE.matcher(run.getJobName()).matches()));
        facts.putText(ExtraFact.ARRAY, String.valueOf(run.getArrayJobId() != null));
        facts.put(ExtraFact.LIMIT_HOURS, minutes == null || minutes <= 0 ? null : Double.valueOf(minutes / 60.0));
        facts.put(
                ExtraFact.GPUS_PER_NODE,
                gpus == null || gpus == 0 ? null : ratio(gpus, facts.number(AdviceFact.NODES)));
        return facts;
    }

    private static void addGpus(FactTable facts, Run run, JobSummary summary) {
        // Over one hour, GPU-hours equal GPUs. So this counts idle GPUs exactly as weir waste does.
        Waste.Hours gpus = Waste.of(run, summary, 3600).gpus();
        facts.put(AdviceFact.IDLE_GPUS, gpus.idle());
        facts.put(ExtraFact.BUSY_GPUS, gpus.rated() - gpus.idle());
        summary.nodes().values().stream()
                .flatMap(node -> node.gpuNames().stream().map(gpu -> node.get(gpu, Measure.GPU_USED_MEMORY)))
                .filter(Objects::nonNull)
                .max(Comparator.naturalOrder())
                .ifPresent(bytes -> facts.put(ExtraFact.FULLEST_GPU_GIB, bytes / Size.GIB));
    }
}
