package weir.connectors.slurm.accounting;

import static weir.connectors.slurm.accounting.JobWithSteps.orZero;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Step;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.JobFlags;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Sluid;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.Tres;

/** Turns sacct's job and step lines into records. A value that makes no sense is an IllegalArgumentException. */
final class SacctRows {
    private static final Pattern CANCELLED_BY = Pattern.compile("(?i)CANCELLED by (\\d{1,10})");
    /** A spreadsheet keeps 15 digits of a number, and writes zeros for the rest. */
    private static final Pattern ROUNDED = Pattern.compile("\\d{15}0{4,5}");

    private final SacctTimes times;

    SacctRows(ZoneId zone) {
        times = new SacctTimes(zone);
    }

    AccountingRow job(SacctRow fields, SacctId id) {
        var row = new AccountingRow();
        row.setSettled(true);
        row.setSuspensions(new ArrayList<>());
        row.setSteps(new ArrayList<>());
        row.setState(state(fields));
        row.setDbIndex(dbIndex(fields));
        row.setSluid(fields.value(SacctColumn.SLUID));
        row.setArrayJobId(id.arrayJobId());
        row.setArrayTaskId(id.arrayTaskId());
        row.setArrayTasks(id.arrayTasks());
        row.setHetJobId(id.hetJobId());
        row.setHetJobOffset(id.hetJobOffset());
        row.setRestartCount(fields.count(SacctColumn.RESTARTS));
        row.setExitStatus(fields.value(SacctColumn.EXIT_CODE));
        row.setDerivedExitStatus(fields.value(SacctColumn.DERIVED_EXIT_CODE));
        row.setCancelledBy(cancelledBy(fields));
        row.setPriority(SacctUsage.number(fields, SacctColumn.PRIORITY));
        row.setConsumedEnergyJoules(fields.isEmpty(SacctColumn.ENERGY) ? Long.valueOf(-1) : SacctUsage.joules(fields));
        String flags = fields.text(SacctColumn.FLAGS);
        row.setFlags(flags == null ? null : JobFlags.read(flags));
        row.setSubmitLine(fields.text(SacctColumn.SUBMIT_LINE));
        setNames(row, fields);
        setTimes(row, fields);
        setResources(row, fields);
        return row;
    }

    Step step(SacctRow fields, String stepId, JobWithSteps job) {
        var step = new Step();
        step.setRunKey("");
        step.setCluster(job.cluster());
        step.setJobId(job.jobId());
        step.setStepId(stepId);
        step.setStepName(fields.text(SacctColumn.JOB_NAME));
        step.setState(state(fields));
        step.setCancelledBy(cancelledBy(fields));
        Long start = times.read(fields, SacctColumn.START, orZero(job.row().getStartTime()));
        step.setStartTime(positive(start));

        Long elapsed = elapsed(fields);
        step.setEndTime(positive(times.read(fields, SacctColumn.END, orZero(start) + orZero(elapsed))));
        step.setSuspendedSeconds(suspended(step, fields, elapsed));
        step.setNodeList(fields.value(SacctColumn.NODE_LIST));
        step.setNodes(nodes(fields));
        step.setTasks(fields.count(SacctColumn.TASKS));
        step.setAllocTres(fields.value(SacctColumn.ALLOC_TRES));
        ExitStatus.parse(String.valueOf(fields.text(SacctColumn.EXIT_CODE))).ifPresent(exit -> {
            step.setExitCode((long) exit.code());
            step.setExitSignal((long) exit.signal());
        });
        setUsage(step, fields);
        SacctUsage.addTo(step, fields);
        step.setSubmitLine(fields.text(SacctColumn.SUBMIT_LINE));
        return step;
    }

    /** Only a live sacct is sure to have given every column, and to have converted and cut nothing. */
    AccountingRow liveJob(SacctRow fields, SacctId id) {
        AccountingRow row = job(fields, id);
        row.setAccountedStartTime(orZero(times.read(fields, SacctColumn.START, orZero(row.getSubmitTime()))));
        row.setAccountedElapsedSeconds("SUSPENDED".equals(row.getState()) ? row.getElapsedSeconds() : null);
        row.setAccountedNodes(fields.count(SacctColumn.ALLOC_NODES));
        return row;
    }

    static @Nullable Long dbIndex(SacctRow fields) {
        var sluid = Sluid.parse(String.valueOf(fields.text(SacctColumn.SLUID)));
        if (sluid.isPresent()) {
            return sluid.getAsLong();
        }
        String text = fields.value(SacctColumn.DB_INDEX);
        if (text == null
                || !text.chars().allMatch(Character::isDigit)
                || ROUNDED.matcher(text).matches()) {
            return null;
        }
        long index = Long.parseUnsignedLong(text);
        return index == 0 ? null : index;
    }

    private static void setNames(AccountingRow row, SacctRow fields) {
        row.setJobName(fields.text(SacctColumn.JOB_NAME));
        row.setUserName(fields.value(SacctColumn.USER));
        row.setUid(fields.count(SacctColumn.UID));
        row.setGroupName(fields.value(SacctColumn.GROUP));
        row.setGid(fields.count(SacctColumn.GID));
        row.setAccount(fields.text(SacctColumn.ACCOUNT));
        row.setPartition(fields.text(SacctColumn.PARTITION));
        row.setQos(fields.text(SacctColumn.QOS));
        row.setReservation(fields.text(SacctColumn.RESERVATION));
        row.setWckey(fields.text(SacctColumn.WCKEY));
        row.setConstraints(fields.text(SacctColumn.CONSTRAINTS));
        row.setWorkDir(fields.text(SacctColumn.WORK_DIR));
        row.setStdOut(fields.text(SacctColumn.STD_OUT));
        row.setStdErr(fields.text(SacctColumn.STD_ERR));
        row.setComment(fields.text(SacctColumn.COMMENT));
        row.setAdminComment(fields.text(SacctColumn.ADMIN_COMMENT));
        row.setReason(fields.text(SacctColumn.REASON));
        row.setFailedNode(fields.text(SacctColumn.FAILED_NODE));
    }

    private void setTimes(AccountingRow row, SacctRow fields) {
        Long submit = positive(times.read(fields, SacctColumn.SUBMIT, 0));
        Long start = times.read(fields, SacctColumn.START, orZero(submit));
        row.setSubmitTime(submit);
        row.setEligibleTime(times.read(fields, SacctColumn.ELIGIBLE, orZero(submit)));
        row.setElapsedSeconds(elapsed(fields));
        row.setSuspendedSeconds(fields.seconds(SacctColumn.SUSPENDED));
        long earliestEnd = Math.max(orZero(submit), orZero(start) + orZero(row.getElapsedSeconds()));
        row.setEndTime(positive(times.read(fields, SacctColumn.END, earliestEnd)));
        // Older releases show the end as the start of a job that never ran.
        boolean neverRan = "None assigned".equals(fields.text(SacctColumn.NODE_LIST))
                && start != null
                && start.equals(row.getEndTime());
        row.setStartTime(neverRan ? Long.valueOf(0) : start);
        row.setTimeLimit(timeLimit(fields));
    }

    private static void setResources(AccountingRow row, SacctRow fields) {
        String nodeList = fields.text(SacctColumn.NODE_LIST);
        row.setNodeList("None assigned".equals(nodeList) ? "" : nodeList);
        row.setNodes(nodes(fields));
        row.setCpus(fields.count(SacctColumn.CPUS));
        row.setAllocTres(fields.text(SacctColumn.ALLOC_TRES));
        row.setReqTres(fields.text(SacctColumn.REQ_TRES));
        row.setReqCpus(fields.count(SacctColumn.REQ_CPUS));
        String memory = fields.value(SacctColumn.REQ_MEM);
        row.setReqMem(memory == null || memory.contains("?") ? null : asSacctShowsIt(memory));
        // With -X, sacct reads no steps and shows zero.
        row.setTotalCpuMicros(positive(fields.micros(SacctColumn.TOTAL_CPU)));
    }

    /** Undoes --noconvert and --units. Before Slurm 21.08 the value ends in n or c, and is left alone. */
    private static String asSacctShowsIt(String memory) {
        return ValueShape.SIZE.fits(memory) ? Size.format(Size.parse(memory, Size.MIB)) : memory;
    }

    private static void setUsage(Step step, SacctRow fields) {
        Long maxRss = fields.bytes(SacctColumn.MAX_RSS);
        Long maxVm = fields.bytes(SacctColumn.MAX_VM_SIZE);
        step.setMaxRssBytes(maxRss != null ? maxRss : fields.usage(SacctColumn.USAGE_IN_MAX, "mem"));
        step.setMaxVmBytes(maxVm != null ? maxVm : fields.usage(SacctColumn.USAGE_IN_MAX, "vmem"));
        step.setTotalRssBytes(fields.usage(SacctColumn.USAGE_IN_TOTAL, "mem"));
        step.setSampledCpuSeconds(fields.cpuSeconds(SacctColumn.USAGE_IN_TOTAL));
        step.setGpuPercentTotal(fields.usage(SacctColumn.USAGE_IN_TOTAL, Tres.GPU_UTILISATION));
        step.setGpuMemoryBytes(fields.usage(SacctColumn.USAGE_IN_TOTAL, Tres.GPU_MEMORY));
        step.setDiskReadBytes(fields.usage(SacctColumn.USAGE_IN_TOTAL, "fs/disk"));
        step.setDiskWriteBytes(fields.usage(SacctColumn.USAGE_OUT_TOTAL, "fs/disk"));
        Long user = fields.micros(SacctColumn.USER_CPU);
        Long system = fields.micros(SacctColumn.SYSTEM_CPU);
        Long total = fields.micros(SacctColumn.TOTAL_CPU);
        if (total == null && user != null && system != null) {
            total = user + system;
        }
        // A step that has reported nothing shows no CPU time, which is not the same as having used none.
        boolean silent = fields.isEmpty(SacctColumn.USAGE_IN_TOTAL) || "RUNNING".equals(step.getState());
        if (orZero(total) > 0 || !silent) {
            step.setUserCpuMicros(user);
            step.setSystemCpuMicros(system);
            step.setTotalCpuMicros(total);
        }
    }

    private static @Nullable String timeLimit(SacctRow fields) {
        String raw = fields.value(SacctColumn.TIME_LIMIT_RAW);
        String text = raw != null ? raw : fields.value(SacctColumn.TIME_LIMIT);
        if (text == null) {
            return null;
        }
        if (Character.isLetter(text.charAt(0))) {
            return text.equalsIgnoreCase(SlurmTime.UNLIMITED) ? SlurmTime.UNLIMITED : SlurmTime.PARTITION_LIMIT;
        }
        var seconds = SlurmTime.parseSeconds(text);
        return Long.toString(seconds.isPresent() ? (seconds.getAsLong() + 59) / 60 : Size.parse(text, 1));
    }

    private static @Nullable String state(SacctRow fields) {
        String text = fields.value(SacctColumn.STATE);
        if (text == null) {
            return null;
        }
        return JobState.parse(text)
                .orElseThrow(() -> new IllegalArgumentException("\"" + text + "\" is not a job state"))
                .name();
    }

    private static @Nullable Long cancelledBy(SacctRow fields) {
        var match = CANCELLED_BY.matcher(String.valueOf(fields.text(SacctColumn.STATE)));
        return match.matches() ? Long.valueOf(match.group(1)) : null;
    }

    /** Without the column, it is what Elapsed lacks of the step's span. */
    private static @Nullable Long suspended(Step step, SacctRow fields, @Nullable Long elapsed) {
        Long given = fields.seconds(SacctColumn.SUSPENDED);
        Long start = step.getStartTime();
        Long end = step.getEndTime();
        return given != null || start == null || end == null || elapsed == null
                ? given
                : positive(end - start - elapsed);
    }

    private static @Nullable Long elapsed(SacctRow fields) {
        Long raw = fields.count(SacctColumn.ELAPSED_RAW);
        return raw != null ? raw : fields.seconds(SacctColumn.ELAPSED);
    }

    private static @Nullable Long nodes(SacctRow fields) {
        Long nodes = fields.count(SacctColumn.NODES);
        return nodes != null ? nodes : fields.count(SacctColumn.ALLOC_NODES);
    }

    private static @Nullable Long positive(@Nullable Long value) {
        return orZero(value) > 0 ? value : null;
    }
}
