package weir.deploy.standins.sacct;

import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Release;
import weir.deploy.api.query.JobColumn;
import weir.deploy.api.query.Row;
import weir.deploy.api.query.StepColumns;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;

/**
 * The cells of one run and its steps. {@code weir jobs} leaves blank what Weir does not know; here that hands the call
 * over, as does any value that may not be sacct's.
 */
final class SacctCells {
    /** Other sources fill these in where Slurm's row has nothing. */
    private static final Set<String> NOT_IMITATED = Set.of("StdOut", "StdErr");

    /** sacct leaves none of these blank on a job's line. */
    private static final Set<String> ALWAYS_OF_RUN = Set.of("""
            AllocCPUS AllocNodes CPUTime CPUTimeRAW DBIndex DerivedExitCode Elapsed ElapsedRaw ExitCode GID JobName
            NCPUS NNodes NodeList Partition Planned PlannedCPU PlannedCPURAW Priority QOS ReqCPUS ReqMem ReqNodes
            ReqTRES Reserved Restarts SLUID SubmitLine SystemCPU Timelimit TimelimitRaw TotalCPU UID
            UserCPU""".split("\\s+", -1));

    private static final Set<String> ALWAYS_OF_STEP = Set.of("""
            AllocCPUS AllocNodes CPUTime CPUTimeRAW Elapsed ElapsedRaw ExitCode JobName NCPUS NNodes NodeList NTasks
            ReqCPUFreq ReqCPUFreqGov ReqCPUFreqMax ReqCPUFreqMin ReqCPUS ReqNodes State""".split("\\s+", -1));

    /** A resource whose name Weir has not learned goes by its number. */
    private static final Pattern UNNAMED_RESOURCE = Pattern.compile("(^|,)\\d+=");

    private final SacctRequest request;
    private final Run found;
    private final List<Step> steps;
    private final boolean hasEveryStep;

    /**
     * @param found as {@link AccountedRun} gives it
     * @param steps those that are shown
     */
    SacctCells(SacctRequest request, Run found, List<Step> steps) {
        this.request = request;
        this.found = found;
        this.steps = steps;
        this.hasEveryStep = steps.size() == found.getStepCount();
        // sacct adds up only the steps that it shows, and so none with -X.
        for (Step step : steps) {
            step.setUserCpuMicros(Objects.requireNonNullElse(step.getUserCpuMicros(), 0L));
            step.setSystemCpuMicros(Objects.requireNonNullElse(step.getSystemCpuMicros(), 0L));
        }
        found.setUserCpuMicros(sum(Step::getUserCpuMicros));
        found.setSystemCpuMicros(sum(Step::getSystemCpuMicros));
        if (!hasEveryStep || found.getTotalCpuMicros() == null) {
            found.setTotalCpuMicros(sum(Step::getTotalCpuMicros));
        }
    }

    static boolean imitates(JobColumn column) {
        return !NOT_IMITATED.contains(column.name());
    }

    String of(JobColumn column, Row row) {
        Object value = column.cell().of(row, request.layout().notation());
        String name = column.name();
        Step step = row.step();
        if (value == null && step != null && name.equals("TotalCPU")) {
            return "00:00:00";
        }
        String text = value == null ? "" : value.toString();
        boolean isSure = (value != null || !(step == null ? ALWAYS_OF_RUN : ALWAYS_OF_STEP).contains(name))
                && isSureOfEither(name, text, step)
                && (step == null ? isSureOfRun(name, row) : isSureOfStep(column, step));
        if (!isSure) {
            throw new HandOver(Reason.FIELD, "Weir is not sure of " + name + " for job " + found.getDisplayId());
        }
        return text;
    }

    private boolean isSureOfEither(String name, String text, @Nullable Step step) {
        return switch (name) {
            // sacct writes even node counts with a unit, such as 1K.
            case "AllocNodes", "ReqNodes" ->
                Long.parseLong(text) < Size.KIB
                        && (name.equals("AllocNodes")
                                || request.layout().notation().unit() == null);
            case "CPUTime", "CPUTimeRAW", "Elapsed", "ElapsedRaw", "Suspended" -> knowsSuspensions(step);
            case "JobID" ->
                found.getArrayTasks() == null
                        || request.selection().byTask()
                        || found.getArrayTasks().replaceFirst("%.*", "").length() <= request.longestTasks();
            default -> !name.contains("TRES") || !UNNAMED_RESOURCE.matcher(text).find();
        };
    }

    private boolean isSureOfRun(String name, Row row) {
        Run run = row.run();
        return switch (name) {
            // Statistics that Weir has may since have been written there, by Weir or by the site.
            case "AdminComment" -> run.getAdminComment() != null || run.getStatsSummary() == null;
            case "AllocTRES" -> row.neverStarted() || run.getAllocTres() != null;
            case "DerivedExitCode" -> knowsDerivedExitCode();
            case "Group" -> run.getGroupName() != null;
            case "Planned", "PlannedCPU", "PlannedCPURAW", "Reserved" -> hasWaited(row);
            // slurmdbd stores it again with each change of an array's shared record, and the relayed message does not
            // show that.
            case "Priority" ->
                !run.getRelayed()
                        || run.getArrayJobId() == null
                        || !request.layout().release().isBefore(Release.V24_11);
            case "Reason" -> run.getReason() != null;
            // Relayed messages have only the ids.
            case "Reservation", "WCKey" -> !run.getRelayed();
            case "SystemCPU", "UserCPU" -> !hasRoundedSteps();
            case "TotalCPU" -> hasEveryStep || !hasRoundedSteps();
            // slurmdbd has the name in lower case, unless it is told otherwise.
            case "User" ->
                run.getUserName() != null
                        && (!run.getRelayed()
                                || run.getUserName().equals(run.getUserName().toLowerCase(Locale.ROOT)));
            default -> true;
        };
    }

    private boolean isSureOfStep(JobColumn column, Step step) {
        boolean isNumbered = Character.isDigit(step.getStepId().charAt(0));
        return switch (column.name()) {
            case "SubmitLine" -> step.getSubmitLine() != null || (!isNumbered && found.getSubmitLine() != null);
            // From 25.05 srun's steps have limits of their own, which Weir does not keep.
            case "Timelimit", "TimelimitRaw" ->
                !isNumbered || request.layout().release().isBefore(Release.V25_05);
            default -> step.getUsageIn() != null || StepColumns.isUnreported(step) || !StepColumns.has(column);
        };
    }

    /** With sacct as the source, Weir has only their total, which holds for the run and for a step that began with it. */
    private boolean knowsSuspensions(@Nullable Step step) {
        if (found.getAccountedElapsedSeconds() != null) {
            return !request.selection().truncated()
                    && (step == null
                            || !"SUSPENDED".equals(step.getState())
                            || SacctListing.isAtTheStart(found, step.getStartTime()));
        }
        return found.getSuspensions() != null
                || (Runs.state(found) != JobState.SUSPENDED
                        && (found.getSuspendedSeconds() == 0
                                || !request.selection().truncated()));
    }

    /** Newer releases of slurmdbd raise it as each step ends, which the relay cannot see. */
    private boolean knowsDerivedExitCode() {
        JobState state = Runs.state(found);
        return Row.NO_NODES.equals(found.getNodeList())
                || request.layout().release() == Release.V22_05
                || (found.getComplete()
                        && (!found.getRelayed() || state == JobState.COMPLETED || state == JobState.FAILED));
    }

    /** Otherwise sacct's arithmetic overflows. */
    private static boolean hasWaited(Row row) {
        Run run = row.run();
        Long eligible = run.getEligibleTime();
        Long start = run.getStartTime();
        return eligible == null || (start != null ? start >= eligible : !Runs.ended(run) && eligible <= row.now());
    }

    /** With sacct as the source, a step's CPU time is cut to milliseconds, and a sum of several can fall short. */
    private boolean hasRoundedSteps() {
        List<Long> times = steps.stream()
                .map(Step::getTotalCpuMicros)
                .filter(Objects::nonNull)
                .toList();
        return times.size() > 1 && times.stream().allMatch(micros -> micros % 1000 == 0);
    }

    private long sum(Function<Step, @Nullable Long> micros) {
        return steps.stream()
                .map(micros)
                .filter(Objects::nonNull)
                .mapToLong(Long::longValue)
                .sum();
    }
}
