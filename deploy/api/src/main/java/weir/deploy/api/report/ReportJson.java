package weir.deploy.api.report;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.databind.util.RawValue;
import java.util.Locale;
import weir.connectors.runtime.text.Json;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;
import weir.schemas.stats.Js1;
import weir.streams.fold.Seff;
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
        figures(view.report(), json);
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
            figures(reporter.reportAt(member, now), entry);
            // As text it takes a fifth of the memory, and an array can have a hundred thousand.
            group.addRawValue(new RawValue(Json.write(entry)));
        }
        return json;
    }

    private static void figures(Report report, ObjectNode json) {
        var figures = json.put("source", word(report.source())).putArray("figures");
        report.figures()
                .forEach(figure -> figures.addObject()
                        .put("name", word(figure.kind()))
                        .put("percent", figure.percent())
                        .put("detail", figure.detail()));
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
