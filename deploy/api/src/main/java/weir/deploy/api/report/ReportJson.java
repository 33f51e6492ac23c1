package weir.deploy.api.report;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.FailureCause;
import weir.connectors.runtime.text.Json;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Js1;
import weir.streams.fold.Seff;
import weir.streams.views.report.ArraySummary;
import weir.streams.views.report.OutputPaths;
import weir.streams.views.report.Report;
import weir.streams.views.report.Reporter;

/** A report for scripts, with seff's figures and jobstats' side by side. */
record ReportJson(Reporter reporter, long now) {

    ObjectNode of(ReportSubject subject, RunReport view) {
        Run run = view.run();
        var json = Json.MAPPER
                .createObjectNode()
                .put("run_key", run.getRunKey())
                .put("cluster", run.getCluster())
                .put("job_id", run.getJobId())
                .put("display_id", run.getDisplayId())
                .put("job_name", run.getJobName())
                .put("user_name", run.getUserName())
                .put("state", run.getState())
                .put("start_time", run.getStartTime())
                .put("end_time", run.getEndTime())
                .put("attempt", subject.attempt())
                .put("attempts", subject.attempts());
        opening(run, json);
        array(subject.array(), json);
        figures(view.report(), json);
        energy(view.report().energy(), json);
        json.put("gpu_peak_percent", run.getGpuPeakPercent()).put("gpu_peak_memory_bytes", run.getGpuPeakMemoryBytes());
        seff(run, json.putObject("seff"));
        json.put("js1", run.getStatsSummary()).putNull("jobstats");
        reporter.summary(run).ifPresent(summary -> jobstats(run, summary, json.putObject("jobstats")));
        var advice = json.putArray("advice");
        view.report()
                .advice()
                .forEach(piece -> advice.addObject()
                        .put("name", piece.name())
                        .put("severity", word(piece.severity()))
                        .put("text", piece.text())
                        .put("sbatch", piece.sbatch()));
        view.report().notes().forEach(json.putArray("notes")::add);
        var group = json.putArray("group");
        for (Run member : subject.group()) {
            ObjectNode entry =
                    json.objectNode().put("display_id", member.getDisplayId()).put("state", member.getState());
            entry.put("cause", FailureCause.of(member).map(FailureCause::title).orElse(null));
            figures(reporter.reportAt(member, now), entry);
            // As text it takes a fifth of the memory, and an array can have a hundred thousand.
            group.addRawValue(new RawValue(Json.write(entry)));
        }
        return json;
    }

    private static void opening(Run run, ObjectNode json) {
        json.putNull("cause");
        FailureCause.of(run)
                .ifPresent(cause -> json.putObject("cause")
                        .put("kind", cause.kind().word())
                        .put("title", cause.title())
                        .put("text", cause.text())
                        .put("step", cause.step())
                        .put("nodes", cause.nodes()));
        var paths = new OutputPaths(run, false);
        boolean started = run.getStartTime() != null;
        json.put("output_path", started ? paths.output() : null).put("error_path", started ? paths.errors() : null);
    }

    private static void array(@Nullable ArraySummary array, ObjectNode json) {
        if (array == null) {
            json.putNull("array");
            return;
        }
        // An Avro record prints as JSON.
        json.putObject("array").put("title", array.title()).setAll((ObjectNode)
                Json.read(array.digest().toString()));
    }

    private static void figures(Report report, ObjectNode json) {
        var figures = json.put("source", word(report.source())).putArray("figures");
        report.figures()
                .forEach(figure -> figures.addObject()
                        .put("name", word(figure.kind()))
                        .put("percent", figure.percent())
                        .put("detail", figure.detail()));
    }

    private static void energy(Report.@Nullable Energy energy, ObjectNode json) {
        json.putNull("energy");
        if (energy != null) {
            json.putObject("energy")
                    .put("kwh", energy.kilowattHours())
                    .put("carbon_grams", energy.carbonGrams())
                    .put("meter", word(energy.meter()))
                    .put("shared", energy.shared());
        }
    }

    private void seff(Run run, ObjectNode json) {
        Long micros = run.getTotalCpuMicros();
        Double cpuSeconds = micros == null ? null : micros / 1e6;
        json.put("cpu_percent", Seff.ofTotalCpu(run))
                .put("memory_percent", run.getMemoryEfficiency())
                .put("time_percent", run.getTimeEfficiency())
                .put("cpus", run.getCpus())
                .put("elapsed_seconds", Runs.elapsedSeconds(run, now))
                .put("cpu_seconds", cpuSeconds)
                .put("memory_used_bytes", run.getMemoryUsedBytes())
                .put("memory_bytes", run.getMemoryBytes());
    }

    private static void jobstats(Run run, JobSummary summary, ObjectNode json) {
        json.put("cpu_percent", summary.cpuPercent())
                .put("memory_percent", summary.memoryPercent())
                .put("gpu_percent", summary.gpuPercent())
                .put("gpu_memory_percent", summary.gpuMemoryPercent())
                .put("time_percent", Reporter.timePercent(run, summary.seconds()))
                .set("summary", Js1.json(summary));
    }

    private static String word(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }
}
