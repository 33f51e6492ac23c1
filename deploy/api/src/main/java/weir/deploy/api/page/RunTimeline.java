package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.StateLabel;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.SlurmTime;

/**
 * A run's life from its submission, and its steps on the scale of its run time.
 *
 * @param phases the legend, with the total of each kind of stretch
 */
record RunTimeline(String from, String until, List<Stretch> stretches, List<Phase> phases, List<StepRow> steps) {
    /** A stretch that lasted at all stays visible. */
    private static final double NARROWEST = 0.5;

    record Stretch(String x, String width, String tone) {}

    record Phase(String label, String length, String tone) {}

    record StepRow(
            String id,
            String name,
            String state,
            String tone,
            @Nullable String exit,
            String nodes,
            String elapsed,
            String cpu,
            String memory,
            List<Stretch> bar) {}

    private record Scale(long from, long until) {
        List<Stretch> stretch(long start, long end, String tone) {
            double whole = Math.max(1, until - from);
            double width = Math.min(100, Math.max(NARROWEST, 100 * (end - start) / whole));
            double x = Math.max(0, Math.min(100 - width, 100 * (start - from) / whole));
            return List.of(new Stretch(Formats.place(x), Formats.place(width), tone));
        }
    }

    static RunTimeline of(Run run, List<Step> steps, Formats formats) {
        long end = requireNonNullElse(run.getEndTime(), formats.now());
        long start = Math.min(end, requireNonNullElse(run.getStartTime(), end));
        long submit = Math.min(start, Runs.since(run));
        long eligible = Math.max(submit, Math.min(start, requireNonNullElse(run.getEligibleTime(), submit)));
        var life = new Scale(submit, end);
        var stretches = new ArrayList<Stretch>();
        var phases = new ArrayList<Phase>();
        if (eligible > submit) {
            stretches.addAll(life.stretch(submit, eligible, "unknown"));
            phases.add(new Phase("Not eligible", Formats.duration(eligible - submit), "unknown"));
        }
        if (start > eligible) {
            stretches.addAll(life.stretch(eligible, start, "fair"));
            phases.add(new Phase("Waiting", Formats.duration(start - eligible), "fair"));
        }
        if (run.getStartTime() != null) {
            stretches.addAll(life.stretch(start, end, "plain"));
            phases.add(new Phase("Running", Formats.duration(Runs.elapsedSeconds(run, end)), "plain"));
        }
        for (var pause : Runs.suspensions(run)) {
            stretches.addAll(life.stretch(pause.getStartTime(), requireNonNullElse(pause.getEndTime(), end), "paused"));
        }
        if (Runs.suspendedSeconds(run, end) > 0) {
            phases.add(new Phase("Suspended", Formats.duration(Runs.suspendedSeconds(run, end)), "paused"));
        }
        return new RunTimeline(
                formats.time(submit),
                run.getEndTime() == null ? "now" : formats.time(end),
                stretches,
                phases,
                steps.stream().map(step -> row(step, new Scale(start, end))).toList());
    }

    private static @Nullable String exit(Step step) {
        long signal = requireNonNullElse(step.getExitSignal(), 0L);
        long code = requireNonNullElse(step.getExitCode(), 0L);
        return signal != 0 ? "signal " + signal : code != 0 ? "exit code " + code : null;
    }

    private static StepRow row(Step step, Scale scale) {
        String state = requireNonNullElse(step.getState(), "COMPLETING");
        Long start = step.getStartTime();
        long end = requireNonNullElse(step.getEndTime(), scale.until);
        return new StepRow(
                step.getStepId(),
                Formats.name(step.getStepName()),
                step.getState() == null ? "unknown" : StateLabel.text(state),
                StateLabel.tone(state),
                exit(step),
                Formats.name(step.getNodeList()),
                Formats.duration(start == null ? null : Math.max(0, end - start)),
                step.getTotalCpuMicros() == null ? Formats.UNKNOWN : SlurmTime.formatCpuTime(step.getTotalCpuMicros()),
                step.getMaxRssBytes() == null ? Formats.UNKNOWN : Size.readable(step.getMaxRssBytes()),
                start == null ? List.of() : scale.stretch(start, end, "plain"));
    }
}
