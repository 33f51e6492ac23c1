package weir.deploy.api.page;

import java.util.Locale;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.Meter;
import weir.deploy.cli.protocol.RequestTarget;
import weir.schemas.Runs;
import weir.schemas.avro.Run;

/** One run in a list. */
record JobListRow(
        String link,
        String id,
        String name,
        String user,
        String partition,
        String state,
        String tone,
        @Nullable String reason,
        String submitted,
        String elapsed,
        String cpus,
        Meter cpu,
        Meter memory) {

    static JobListRow of(Run run, Formats formats) {
        return new JobListRow(
                "jobs/" + RequestTarget.encode(run.getCluster()) + "/" + run.getJobId() + "?run=" + Runs.since(run),
                run.getDisplayId(),
                Formats.name(run.getJobName()),
                Formats.name(
                        run.getUserName() != null || run.getUid() == null ? run.getUserName() : "uid " + run.getUid()),
                Formats.name(run.getPartition()),
                stateName(run.getState()),
                tone(run.getState()),
                run.getState().equals("PENDING") && !"None".equals(run.getReason()) ? run.getReason() : null,
                formats.brief(Runs.since(run)),
                Formats.duration(run.getStartTime() == null ? null : Runs.elapsedSeconds(run, formats.now())),
                Formats.count(run.getCpus() != null ? run.getCpus() : run.getReqCpus()),
                // Prometheus' figure first, as in the job's own report.
                Meter.rated(run.getStatsCpuEfficiency() != null ? run.getStatsCpuEfficiency() : run.getCpuEfficiency()),
                Meter.rated(
                        run.getStatsMemoryEfficiency() != null
                                ? run.getStatsMemoryEfficiency()
                                : run.getMemoryEfficiency()));
    }

    static String stateName(String state) {
        return state.toLowerCase(Locale.ROOT).replace('_', ' ');
    }

    static String tone(String state) {
        return switch (state) {
            case "COMPLETED" -> "good";
            case "RUNNING" -> "plain";
            case "PENDING", "SUSPENDED", "REQUEUED", "PREEMPTED" -> "fair";
            case "CANCELLED", "COMPLETING", "RESIZING", "REVOKED" -> "unknown";
            default -> "poor";
        };
    }
}
