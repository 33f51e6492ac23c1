package weir.deploy.tests.testing;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import weir.connectors.slurm.scheduler.CannedSlurm;
import weir.schemas.Events;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Size;
import weir.schemas.testing.Captures;

/** A busy cluster of any size, as Slurm's commands and its accounting would show it. The same for the same arguments. */
public final class MadeUpCluster {
    public static final String NAME = "example";

    private static final int CPUS_PER_NODE = 64;
    private static final List<String> ACCOUNTS = List.of("physics", "chemistry", "genomics", "climate", "ml");
    private static final List<String> JOB_NAMES =
            List.of("lattice-qcd", "dft-relax", "align-reads", "ocean-spinup", "train-resnet", "md-prod", "assemble");
    private static final List<String> REASONS = List.of(
            "Priority", "Priority", "Priority", "Resources", "Resources", "Dependency", "QOSMaxCpuPerUserLimit");

    private final Random random = new Random(1);
    private final long now;
    private final int users;

    public MadeUpCluster(long now, int users) {
        this.now = now;
        this.users = users;
    }

    /** Writes squeue, sinfo, scontrol and sdiag. The running jobs are part of {@code jobs}, and have ids from 1,000,000. */
    public CannedSlurm commands(Path directory, int nodes, int jobs) {
        var squeue = new StringBuilder();
        var sinfo = new StringBuilder();
        var scontrol = new StringBuilder();
        int id = 0;
        for (int n = 0; n < nodes; n++) {
            String partition = partition(n * 10 / nodes);
            String node = String.format(Locale.ROOT, "%c%04d", partition.charAt(0), n + 1);
            int luck = random.nextInt(100);
            int quarters = luck < 12 ? 0 : luck < 35 ? 1 + luck % 3 : 4;
            boolean gpu = partition.equals("gpu");
            for (int job = 0; job < quarters; job++) {
                squeue.append(line(id++, "RUNNING", partition, node, "None"));
            }
            String state = luck < 4 ? "drained" : quarters == 0 ? "idle" : quarters < 4 ? "mixed" : "allocated";
            sinfo.append("%s 1 %s %s\n".formatted(node, partition, state));
            scontrol.append("""
                    NodeName=%s Arch=x86_64 CoresPerSocket=32
                       CPUAlloc=%d CPUEfctv=64 CPUTot=64 CPULoad=7.90
                       AvailableFeatures=(null)
                       Gres=%s
                       OS=Linux 6.1.0 #1 SMP
                       RealMemory=262144 AllocMem=%d FreeMem=21099 Sockets=2 Boards=1
                       State=%s ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A MCS_label=N/A
                       Partitions=%s
                       CfgTRES=cpu=64,mem=256G,billing=64%s

                    """.formatted(
                            node,
                            quarters * CPUS_PER_NODE / 4,
                            gpu ? "gpu:a100:4" : "(null)",
                            quarters * 49_152,
                            luck < 4 ? "IDLE+DRAIN" : state.toUpperCase(Locale.ROOT),
                            partition,
                            gpu ? ",gres/gpu=4" : ""));
        }
        while (id < jobs) {
            squeue.append(line(id++, "PENDING", partition(random.nextInt(10)), "", pick(REASONS)));
        }
        return CannedSlurm.in(directory, NAME)
                .prints("squeue", squeue.toString())
                .prints("sinfo", sinfo.toString())
                .showsNodes(scontrol.toString())
                .prints("sdiag", Captures.text("slurm-22.05/cli/sdiag.txt"));
    }

    /** Runs that ended in the last days, with ids from 1, as accounting reports them. */
    public List<Event> history(int runs, int days) {
        var events = new ArrayList<Event>();
        for (int id = 1; id <= runs; id++) {
            long submit = now - days * 86_400L * (runs - id + 1) / runs - 120;
            long start = submit + random.nextInt(60);
            long end = Math.min(now - 30, start + 60 + random.nextInt(random.nextInt(4) == 0 ? 30_000 : 6000));
            AccountingRow row = row(pick(JOB_NAMES), partition(random.nextInt(10)), submit, start, end);
            row.setState(pick(List.of("COMPLETED", "COMPLETED", "COMPLETED", "COMPLETED", "COMPLETED", "FAILED")));
            row.setExitStatus(row.getState().equals("FAILED") ? "1:0" : "0:0");
            events.addAll(events(id, row));
        }
        return events;
    }

    /** A completed run with a batch step, for a test to change further. */
    public AccountingRow row(String name, String partition, long submit, long start, long end) {
        int user = user();
        double use = 0.15 + 0.8 * (user * 37 % 10) / 10 + random.nextDouble() / 10;
        return AccountingRow.newBuilder()
                .setState("COMPLETED")
                .setExitStatus("0:0")
                .setJobName(name)
                .setUserName(userName(user))
                .setUid(2000L + user)
                .setAccount(ACCOUNTS.get(user % ACCOUNTS.size()))
                .setPartition(partition)
                .setSubmitTime(submit)
                .setEligibleTime(submit)
                .setStartTime(start)
                .setEndTime(end)
                .setTimeLimit("720")
                .setNodeList(partition.charAt(0) + "0001")
                .setAllocTres(tres(partition))
                .setReqTres(tres(partition))
                .setSteps(List.of(Step.newBuilder()
                        .setRunKey("")
                        .setCluster("")
                        .setJobId(0)
                        .setStepId("batch")
                        .setStepName("batch")
                        .setState("COMPLETED")
                        .setStartTime(start)
                        .setEndTime(end)
                        .setTasks(1L)
                        .setTotalCpuMicros((long) (use * 16 * (end - start) * 1e6))
                        .setMaxRssBytes((4 + random.nextInt(42)) * Size.GIB)
                        .build()))
                .build();
    }

    public List<Event> events(long jobId, AccountingRow row) {
        return Events.ofRow(NAME, jobId, Events.stampOfSecond(now), false, row);
    }

    private String line(int number, String state, String partition, String node, String reason) {
        int user = user();
        long submit = now - 200 - random.nextInt(20_000);
        return String.join(
                "|",
                "" + (1_000_000 + number),
                "N/A",
                state,
                partition,
                userName(user),
                "" + submit,
                reason.equals("Dependency") ? "N/A" : "" + submit,
                node.isEmpty() ? "N/A" : "" + (number % 7 == 0 ? now - 10 : submit + 100),
                tres(partition),
                node,
                reason,
                ACCOUNTS.get(user % ACCOUNTS.size()),
                "\n");
    }

    /** A few users submit most of the jobs. */
    private int user() {
        return (int) (users * Math.pow(random.nextDouble(), 2));
    }

    private static String userName(int number) {
        return String.format(Locale.ROOT, "user%02d", number + 1);
    }

    private static String partition(int tenth) {
        return tenth < 7 ? "compute" : tenth < 8 ? "highmem" : "gpu";
    }

    private static String tres(String partition) {
        return "billing=16,cpu=16," + (partition.equals("gpu") ? "gres/gpu=1," : "") + "mem=48G,node=1";
    }

    private String pick(List<String> choices) {
        return choices.get(random.nextInt(choices.size()));
    }
}
