package weir.deploy.api.query;

import static java.util.Objects.requireNonNullElse;
import static weir.deploy.api.query.JobColumn.text;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.config.Spelling;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.query.JobColumn.Cell;
import weir.deploy.api.query.JobColumn.Overflow;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Sluid;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.Tres;
import weir.streams.fold.Seff;
import weir.streams.views.report.Efficiency;

/** Every column of {@code weir jobs}, under sacct's names and widths. */
public final class JobColumns {
    private static final int MOST_COLUMNS = 256;
    private static final Pattern REQUEST = Pattern.compile("([^%]+)(?:%(-?[1-9]\\d{0,3}))?");

    private static final List<JobColumn> GENERAL = List.of(
            text("Account", 10, (row, as) -> row.run().getAccount()),
            ofRun("AdminComment", 15, Run::getAdminComment),
            number("AllocCPUS", 10, Row::cpus),
            text("AllocNodes", 10, (row, as) -> row.allocatedNodes()),
            text("AllocTRES", 10, (row, as) -> as.tres(row.either(Run::getAllocTres, Step::getAllocTres))),
            text("Cluster", 10, (row, as) -> row.run().getCluster()),
            ofRun("Comment", 14, Run::getComment),
            ofRun("Constraints", 19, Run::getConstraints),
            duration("CPUTime", row -> Row.product(row.elapsed(), row.cpus())),
            number("CPUTimeRAW", 10, row -> Row.product(row.elapsed(), row.cpus())),
            number("DBIndex", -21, row -> row.run().getDbIndex()),
            ofRun(
                    "DerivedExitCode",
                    15,
                    run -> requireNonNullElse(run.getDerivedExitCode(), run.getDbIndex() == null ? "" : "0:0")),
            duration("Elapsed", Row::elapsed),
            number("ElapsedRaw", 10, Row::elapsed),
            time("Eligible", (row, as) -> as.time(row.either(Run::getEligibleTime, Step::getStartTime))),
            time("End", (row, as) -> as.time(row.either(Run::getEndTime, Step::getEndTime))),
            text("ExitCode", 8, (row, as) -> row.exitCode()),
            ofRun("FailedNode", 8, Run::getFailedNode),
            text("Flags", 19, (row, as) -> row.flags()),
            number("GID", 6, row -> row.either(Run::getGid, step -> null)),
            ofRun("Group", 9, run -> run.getGroupName() != null ? run.getGroupName() : run.getGid()),
            text("JobID", -12, (row, as) -> row.id(row.run().getDisplayId())),
            text("JobIDRaw", -12, (row, as) -> row.id(Long.toString(row.run().getJobId()))),
            text("JobName", 10, (row, as) -> row.either(Run::getJobName, Step::getStepName)),
            text("MaxRSS", 10, (row, as) -> as.used(row.either(run -> null, Step::getMaxRssBytes))),
            text("MaxVMSize", 10, (row, as) -> as.used(row.either(run -> null, Step::getMaxVmBytes))),
            number("NCPUS", 10, Row::cpus),
            number("NNodes", 8, Row::nodes),
            text(
                    "NodeList",
                    15,
                    (row, as) -> row.neverStarted() ? Row.NO_NODES : row.either(Run::getNodeList, Step::getNodeList)),
            number("NTasks", 8, row -> row.either(run -> null, Step::getTasks)),
            ofRun("Partition", 10, Run::getPartition),
            duration("Planned", Row::planned),
            duration("PlannedCPU", row -> Row.product(row.planned(), row.requestedCpus())),
            number("PlannedCPURAW", 13, row -> Row.product(row.planned(), row.requestedCpus())),
            number("Priority", 10, row -> row.either(Run::getPriority, step -> null)),
            ofRun("QOS", 10, Run::getQos),
            ofRun("Reason", 22, run -> requireNonNullElse(run.getReason(), "None")),
            number("ReqCPUS", 8, Row::requestedCpus),
            text("ReqMem", 10, (row, as) -> row.either(run -> requestedMemory(run, as), step -> null)),
            text("ReqNodes", 8, (row, as) -> row.requestedNodes()),
            text("ReqTRES", 10, (row, as) -> as.tres(row.either(Run::getReqTres, step -> null))),
            ofRun("Reservation", 20, Run::getReservation),
            // Planned's name until Slurm 23.02.
            duration("Reserved", Row::planned),
            number("Restarts", 8, row -> row.either(Run::getRestartCount, step -> null)),
            number("SLUID", 14, row -> sluid(row.run())),
            time(
                    "Start",
                    (row, as) -> row.hasNoStart() && Runs.ended(row.run())
                            ? "None"
                            : as.time(row.either(Run::getStartTime, Step::getStartTime))),
            text("State", 10, (row, as) -> row.state()),
            ofRun("StdErr", 20, Run::getStdErr),
            ofRun("StdOut", 20, Run::getStdOut),
            time("Submit", (row, as) -> as.time(row.either(Run::getSubmitTime, Step::getStartTime))),
            text("SubmitLine", 20, (row, as) -> row.either(Run::getSubmitLine, Step::getSubmitLine)),
            duration("Suspended", Row::suspended),
            cpuTime("SystemCPU", Run::getSystemCpuMicros, Step::getSystemCpuMicros),
            ofRun(
                    "Timelimit",
                    10,
                    run -> run.getTimeLimitMinutes() == null
                            ? run.getTimeLimitText()
                            : SlurmTime.formatDuration(60 * run.getTimeLimitMinutes())),
            ofRun(
                    "TimelimitRaw",
                    10,
                    run -> run.getTimeLimitMinutes() == null ? run.getTimeLimitText() : run.getTimeLimitMinutes()),
            cpuTime("TotalCPU", Run::getTotalCpuMicros, Step::getTotalCpuMicros),
            number("UID", 6, row -> row.either(Run::getUid, step -> null)),
            ofRun("User", 9, run -> run.getUserName() != null ? run.getUserName() : run.getUid()),
            cpuTime("UserCPU", Run::getUserCpuMicros, Step::getUserCpuMicros),
            ofRun("WCKey", 10, Run::getWckey),
            ofRun("WorkDir", 20, Run::getWorkDir));

    private static final List<JobColumn> SACCT = Stream.concat(GENERAL.stream(), StepColumns.ALL.stream())
            .sorted(Comparator.comparing(JobColumn::name, String.CASE_INSENSITIVE_ORDER))
            .toList();

    private static final List<JobColumn> OWN = List.of(
            percent("CPUEff", Efficiency::cpu),
            percent("MemEff", Efficiency::memory),
            percent("GPUEff", Run::getGpuEfficiency),
            percent("GPUMemEff", Run::getGpuMemoryEfficiency),
            percent("TimeEff", Run::getTimeEfficiency),
            percent("SeffCPU", Seff::ofTotalCpu),
            percent("SeffMem", Run::getMemoryEfficiency),
            text("MemUsed", 10, (row, as) -> as.used(row.either(Run::getMemoryUsedBytes, Step::getTotalRssBytes))),
            number("DiskRead", 14, row -> row.either(run -> null, Step::getDiskReadBytes)),
            number("DiskWrite", 14, row -> row.either(run -> null, Step::getDiskWriteBytes)),
            number("NGPUS", 6, row -> row.either(Run::getGpus, step -> gpus(row.run(), step))),
            ofRun("JobStats", 15, Run::getStatsSummary),
            text("RunKey", -28, (row, as) -> row.run().getRunKey()));

    /** Known so that an abbreviation never comes to mean another column than it does in sacct. */
    private static final List<String> NOT_KEPT = List.of("""
            AssocID BlockID Container Exclusive Extra Layout Licenses McsLabel OriginalSLUID OverSubscribe QOSRAW QOSREQ
            ReqReservation ReservationId ResvCPU ResvCPURAW SegmentSize StdIn SystemComment WCKeyID""".split("\\s+", -1));

    private static final List<JobColumn> ALL =
            Stream.concat(SACCT.stream(), OWN.stream()).toList();

    private JobColumns() {}

    static List<String> names() {
        return ALL.stream().map(JobColumn::name).toList();
    }

    /** By sacct's whole name for it. */
    public static Optional<JobColumn> ofSacct(String name) {
        return SACCT.stream().filter(column -> column.name().equals(name)).findFirst();
    }

    /** Reads sacct's --format. */
    static List<JobColumn> parse(String format) {
        var columns = new ArrayList<JobColumn>();
        for (String request : Parameters.split(format)) {
            var match = REQUEST.matcher(request);
            if (!match.matches()) {
                throw new IllegalArgumentException(
                        "\"" + request + "\" is not a column; write it like JobName or JobName%30");
            }
            String name = match.group(1);
            for (JobColumn column : startsWith("ALL", name) ? ALL : List.of(named(name))) {
                columns.add(match.group(2) == null ? column : column.withWidth(Integer.parseInt(match.group(2))));
            }
            if (columns.size() > MOST_COLUMNS) {
                throw new IllegalArgumentException("that is more columns than the limit of " + MOST_COLUMNS);
            }
        }
        return columns;
    }

    /** An abbreviation means the first of sacct's names that begins so, and only then one of Weir's. */
    private static JobColumn named(String typed) {
        String name = first(Stream.concat(SACCT.stream().map(JobColumn::name), NOT_KEPT.stream()), typed)
                .or(() -> first(OWN.stream().map(JobColumn::name), typed))
                .orElseThrow(() -> new IllegalArgumentException("unknown column \"" + typed + "\"; "
                        + Spelling.nearest(typed, names())
                                .map(near -> "did you mean " + near + "? ")
                                .orElse("")
                        + "'weir jobs -e' lists the columns"));
        return ALL.stream()
                .filter(column -> column.name().equals(name))
                .findFirst()
                .orElseThrow(() -> new IllegalArgumentException("Weir does not keep sacct's column " + name
                        + (name.equals(typed) ? "" : " (\"" + typed + "\")") + "; 'weir jobs -e' lists those it has"));
    }

    private static Optional<String> first(Stream<String> names, String typed) {
        return names.filter(name -> startsWith(name, typed))
                .min(Comparator.comparing(name -> name.toLowerCase(Locale.ROOT)));
    }

    private static boolean startsWith(String name, String typed) {
        return name.regionMatches(true, 0, typed, 0, typed.length());
    }

    private static @Nullable String requestedMemory(Run run, Notation as) {
        Long bytes = Tres.parse(run.getReqTres()).memoryBytes();
        return bytes == null ? run.getReqMem() : as.granted(bytes);
    }

    private static @Nullable Long gpus(Run run, Step step) {
        long listed = Tres.parse(step.getAllocTres()).gpus();
        return listed == 0 && run.getGpus() == null ? null : Long.valueOf(listed);
    }

    /** sacct's SLUID is the row's own index in another notation. */
    private static @Nullable String sluid(Run run) {
        String dbIndex = run.getDbIndex();
        if (run.getSluid() != null || dbIndex == null || !dbIndex.matches("\\d{1,20}")) {
            return run.getSluid();
        }
        long number = new BigInteger(dbIndex).longValue();
        return Sluid.isSluid(number) ? Sluid.format(number) : null;
    }

    private static JobColumn ofRun(String name, int width, Function<Run, @Nullable Object> value) {
        return text(name, width, (row, as) -> row.either(value, step -> null));
    }

    private static JobColumn number(String name, int width, Function<Row, @Nullable Object> value) {
        return new JobColumn(name, width, Overflow.SPILL, (row, as) -> value.apply(row));
    }

    private static JobColumn time(String name, Cell cell) {
        return new JobColumn(name, 19, Overflow.CUT, cell);
    }

    private static JobColumn duration(String name, Function<Row, @Nullable Long> value) {
        return number(name, 10, row -> {
            Long seconds = value.apply(row);
            return seconds == null ? null : SlurmTime.formatDuration(seconds);
        });
    }

    private static JobColumn cpuTime(
            String name, Function<Run, @Nullable Long> ofRun, Function<Step, @Nullable Long> ofStep) {
        return text(name, 10, (row, as) -> {
            Long micros = row.cpuMicros(ofRun, ofStep);
            return micros == null ? null : SlurmTime.formatCpuTime(micros);
        });
    }

    private static JobColumn percent(String name, Function<Run, @Nullable Double> value) {
        return number(name, 9, row -> {
            Double percent = row.either(value, step -> null);
            return percent == null ? null : String.format(Locale.ROOT, "%.2f", percent);
        });
    }
}
