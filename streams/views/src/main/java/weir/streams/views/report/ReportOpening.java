package weir.streams.views.report;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.FailureCause;
import weir.schemas.avro.Run;

/**
 * What a report, a job's page and its mail begin with: why the run went wrong, where, and which files to read.
 *
 * @param cause null if nothing went wrong
 * @param facts the step and the nodes of the cause, and then the files. Empty for a run that has not started.
 */
public record ReportOpening(@Nullable FailureCause cause, List<Fact> facts) {
    /** @param value not escaped */
    public record Fact(String label, String value, boolean isPath) {}

    public static ReportOpening of(Run run) {
        FailureCause cause = FailureCause.of(run).orElse(null);
        if (run.getStartTime() == null && run.getNodeList() == null) {
            return new ReportOpening(cause, List.of());
        }
        var facts = new ArrayList<Fact>();
        if (cause != null && cause.step() != null) {
            facts.add(new Fact("Step", step(cause.step(), run.getFailedStepName()), false));
        }
        if (cause != null && cause.nodes() != null) {
            facts.add(new Fact(cause.nodes().matches("[^,\\[]*") ? "Node" : "Nodes", cause.nodes(), false));
        }
        facts.addAll(files(run, false));
        return new ReportOpening(cause, facts);
    }

    /** The output and the error file, or that they are not known. */
    public static List<Fact> files(Run run, boolean wholeArray) {
        var paths = new OutputPaths(run, wholeArray);
        String output = paths.output();
        String errors = paths.errors();
        String remark = !wholeArray && FailureCause.lacksOutput(run) ? " (not written)" : "";
        var facts = new ArrayList<Fact>();
        facts.add(
                output != null
                        ? new Fact("Output", output + remark, true)
                        : new Fact(
                                "Output",
                                "not known; without --output, sbatch writes " + paths.standardOutput(),
                                false));
        if (errors != null) {
            facts.add(
                    errors.equals(output)
                            ? new Fact("Errors", "in the output file", false)
                            : new Fact("Errors", errors + remark, true));
        }
        return facts;
    }

    private static String step(String id, @Nullable String name) {
        if (id.equals("batch")) {
            return "batch (the job script)";
        }
        return name == null || name.isEmpty() || name.equals(id) ? id : id + " (" + name + ")";
    }
}
