package weir.deploy.api.page;

import com.google.common.collect.ImmutableSetMultimap;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Consumer;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.slurm.scheduler.CannedSlurm;
import weir.deploy.tests.testing.MadeUpCluster;
import weir.schemas.Events;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Sample;
import weir.schemas.avro.Suspension;
import weir.schemas.slurm.Size;
import weir.streams.views.accounts.AccountTree;
import weir.streams.views.cluster.Samples;

/** What the pages are tried on: a busy week and an earlier month of the cluster "example", and the cluster "large" now. */
final class PageHistory {
    static final String HOSTILE = "<img src=x onerror=alert(1)>\"'><script>document.title='x'</script>{{root}}";
    static final long NOW = Instant.now().getEpochSecond();

    /** Its days begin in the middle of the hours in which usage is kept. */
    static final ZoneId ZONE = ZoneId.of("Asia/Kolkata");

    static final YearMonth MONTH = YearMonth.now(ZONE).minusMonths(2);
    static final String LARGE = "large";
    static final int WEEK_RUNS = 240;
    static final long GPU_JOB = 900;
    static final long GPU_JOB_START = NOW - 5 * 3600;
    static final long GPU_JOB_END = NOW - 2 * 3600;
    static final long FIRST_TRY_END = GPU_JOB_START - 7000;
    static final long DRAINED_AT = NOW - 7200;
    static final String LONG_NAME = "alignment-of-all-samples-against-the-second-reference-genome-part-";
    static final List<String> REASONS = List.of(
            "Priority",
            "Resources",
            "Dependency",
            "BeginTime",
            "JobHeldUser",
            "QOSMaxCpuPerUserLimit",
            "AssocGrpGRESRunMinutes",
            "ReqNodeNotAvail, UnavailableNodes:n[0001-0003]",
            "Licenses");

    private static final long HOUR = 3600;
    private static final long DAY = 86_400;
    private static final int LARGE_NODES = 2100;

    final MadeUpCluster cluster = new MadeUpCluster(NOW, 12);

    /** How many of the runs that were appended have started. */
    int started;

    private final StringBuilder queue = new StringBuilder();

    void appendTo(TopicLog log, Path commands) throws IOException, InterruptedException {
        cluster.history(WEEK_RUNS, 6).forEach(event -> {
            event.setImported(true);
            log.append(event);
        });
        started += WEEK_RUNS;
        today(log);
        earlierMonth(log);
        largeQueue(log);
        pollLarge(log, commands);
        AccountTree.FACT.append(
                log,
                MadeUpCluster.NAME,
                new AccountTree(
                        Map.of("cs", "root", "vision", "cs", "physics", "root"),
                        ImmutableSetMultimap.of("grace", "cs")));
        log.flush();
    }

    private void today(TopicLog log) {
        AccountingRow gpu = row(HOSTILE, "ada", "ml", "gpu", GPU_JOB_START - 2400, GPU_JOB_START, GPU_JOB_END);
        gpu.setSuspensions(List.of(new Suspension(GPU_JOB_START + 600, GPU_JOB_START + 900)));
        append(log, MadeUpCluster.NAME, GPU_JOB, gpu);
        AccountingRow first =
                row("first-try", "ada", "ml", "gpu", FIRST_TRY_END - 2000, FIRST_TRY_END - 1000, FIRST_TRY_END);
        first.setState("REQUEUED");
        append(log, MadeUpCluster.NAME, GPU_JOB, first);

        // Three tasks lose their node and then complete, and one fails.
        for (long task = 0; task < 4; task++) {
            AccountingRow row =
                    task(row("sweep", "ada", "ml", "compute", NOW - 9000, NOW - 8000, NOW - 7000), 910, task);
            row.setState(task == 1 ? "FAILED" : "NODE_FAIL");
            row.setExitStatus("1:0");
            append(log, MadeUpCluster.NAME, 913 - task, row);
            if (task != 1) {
                append(
                        log,
                        MadeUpCluster.NAME,
                        913 - task,
                        task(row("sweep", "ada", "ml", "compute", NOW - 7000, NOW - 6000, NOW - 5000), 910, task));
            }
        }
        for (int part = 1; part <= 2; part++) {
            append(
                    log,
                    MadeUpCluster.NAME,
                    920 + part,
                    row(LONG_NAME + part, "bo", "ml", "compute", NOW - 400, NOW - 300, NOW - 200));
        }
    }

    private void earlierMonth(TopicLog log) {
        long first = MONTH.atDay(1).atStartOfDay(ZONE).toEpochSecond();
        long next = MONTH.plusMonths(1).atDay(1).atStartOfDay(ZONE).toEpochSecond();
        past(log, 700, "li", "cs", first + 2 * DAY, 10, 0.9, row -> row.setQos("high"));
        past(log, 701, "li", "cs", next - 2 * HOUR, 30, 0.5, row -> row.setWckey("*grant"));
        past(log, 702, "alice", "physics", first + 3 * DAY, 20, 0.5, row -> {});
        past(log, 703, "alice", "cs", first + 4 * DAY, 5, 0.1, row -> gpus(row, "gres/gpu=2,gres/gpu:a100=2"));
        past(log, 704, "1e5", "0042", first + 5 * DAY, 3, 0.5, row -> {});
        past(log, 705, "1e5", "2024-03", first + 5 * DAY + 600, 2, 0.5, row -> {});
        past(log, 706, "bo", null, first + 6 * DAY, 1, 0.5, row -> row.setQos(null));
        past(log, 707, "bo", "vision", first + 7 * DAY, 7, 0.5, row -> {
            gpus(row, "gres/gpu=4,gres/gpu:a100=1,gres/gpu:h100=3");
            row.setWckey("grant");
        });
        past(log, 708, "li", "cs", first - 3 * DAY, 4, 0.5, row -> {});
        // It waits into the month's last minutes, and runs only after them.
        past(log, 709, "li", "cs", next + 2 * HOUR, 4, 0.5, row -> {
            row.setSubmitTime(next - HOUR);
            row.setEligibleTime(next - HOUR);
        });
        past(log, 711, "bo", "ml", first - 9 * DAY, 1, 0.9, row -> {
            row.setState("OUT_OF_MEMORY");
            row.getSteps().get(0).setMaxRssBytes(47 * Size.GIB);
        });
        past(log, 710, "alice", "physics", first + 600, 2, 0.5, row -> {});
    }

    private void past(
            TopicLog log,
            long id,
            String user,
            String account,
            long start,
            long hours,
            double cpuUse,
            Consumer<AccountingRow> change) {
        AccountingRow row = row("study", user, account, "compute", start - 60, start, start + hours * HOUR);
        row.setTimeLimit("2880");
        row.getSteps().get(0).setTotalCpuMicros((long) (cpuUse * 16 * hours * HOUR * 1e6));
        change.accept(row);
        append(log, MadeUpCluster.NAME, id, row);
    }

    private void largeQueue(TopicLog log) {
        for (int at = 0; at < REASONS.size(); at++) {
            queued(log, 800 + at, "N/A", waiting(REASONS.get(at), at == 0 ? "batch,debug" : "batch"));
        }
        AccountingRow shared = waiting("JobArrayTaskLimit", "batch");
        shared.setArrayJobId(514L);
        shared.setArrayTasks("8-500%3");
        queued(log, 514, "8-500%3", shared);
        for (long task = 0; task < 64; task++) {
            AccountingRow row = task(row("scan", "li", "cs", "batch", NOW - 4000, NOW - 3000, NOW - 2000), 600, task);
            if (task < 60) {
                row.setState("RUNNING");
                row.setEndTime(null);
                row.setSteps(List.of());
                queued(log, 663 - task, "N/A", row);
            } else {
                row.setState("FAILED");
                row.setExitStatus("1:0");
                append(log, LARGE, 663 - task, row);
            }
        }
        append(log, LARGE, GPU_JOB, row("namesake", "bo", "ml", "batch", NOW - 900, NOW - 800, NOW - 700));
    }

    private void pollLarge(TopicLog log, Path commands) throws IOException, InterruptedException {
        var sinfo = new StringBuilder();
        var scontrol = new StringBuilder();
        for (int n = 1; n <= LARGE_NODES; n++) {
            String node = String.format(Locale.ROOT, "n%04d", n);
            String reason = n <= 3 ? "bad DIMM" : n == 9 ? "ask mallory about job 77" : null;
            sinfo.append("%s 1 batch %s\n".formatted(node, n <= 3 ? "down" : n == 9 ? "draining" : "idle"));
            scontrol.append(
                    "NodeName=%s\n   CPUAlloc=%d CPUTot=64 RealMemory=1024 AllocMem=0\n   State=%s Partitions=batch\n%s\n"
                            .formatted(
                                    node,
                                    n == 9 ? 16 : 0,
                                    n <= 3 ? "DOWN" : n == 9 ? "MIXED+DRAIN" : "IDLE",
                                    reason == null ? "" : "   Reason=" + reason + " [root@" + DRAINED_AT + "]\n"));
        }
        var poll = CannedSlurm.in(commands, LARGE)
                .prints("squeue", queue.toString())
                .prints("sinfo", sinfo.toString())
                .prints("sdiag", "")
                .showsNodes(scontrol.toString())
                .poll(Instant.ofEpochSecond(NOW), Duration.ofMinutes(4));
        for (Sample sample : List.of(poll.queue(), poll.nodes())) {
            sample.setIntervalSeconds(DAY);
            Samples.split(sample).forEach(part -> log.append(log.topics().samples(), Samples.key(part), part));
        }
    }

    private AccountingRow waiting(String reason, String partition) {
        AccountingRow row = row("queued", "li", "cs", partition, NOW - 5000, 0, 0);
        row.setState("PENDING");
        row.setReason(reason);
        row.setEndTime(null);
        row.setNodeList("");
        row.setAllocTres(null);
        row.setSteps(List.of());
        return row;
    }

    /** Tells the ledger and the poll the same. */
    private void queued(TopicLog log, long id, String tasks, AccountingRow row) {
        append(log, LARGE, id, row);
        boolean runs = row.getStartTime() > 0;
        queue.append(String.join(
                "|",
                "" + id,
                tasks,
                row.getState(),
                row.getPartition(),
                row.getUserName(),
                "" + row.getSubmitTime(),
                "" + row.getEligibleTime(),
                runs ? "" + row.getStartTime() : "N/A",
                row.getReqTres(),
                runs ? "n0009" : "",
                runs ? "None" : row.getReason(),
                row.getAccount(),
                "\n"));
    }

    private AccountingRow row(
            String name, String user, String account, String partition, long submit, long start, long end) {
        AccountingRow row = cluster.row(name, partition, submit, start, end);
        row.setUserName(user);
        row.setUid(3000L + Math.floorMod(user.hashCode(), 10_000));
        row.setAccount(account);
        row.setQos("normal");
        return row;
    }

    private void append(TopicLog log, String clusterName, long id, AccountingRow row) {
        started += row.getStartTime() > 0 ? 1 : 0;
        Events.ofRow(clusterName, id, Events.stampOfSecond(NOW), id != GPU_JOB, row)
                .forEach(log::append);
    }

    private static AccountingRow task(AccountingRow row, long array, long task) {
        row.setArrayJobId(array);
        row.setArrayTaskId(task);
        return row;
    }

    private static void gpus(AccountingRow row, String tres) {
        row.setAllocTres(row.getAllocTres() + "," + tres);
    }
}
