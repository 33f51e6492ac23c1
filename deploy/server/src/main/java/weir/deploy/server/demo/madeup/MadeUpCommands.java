package weir.deploy.server.demo.madeup;

import static weir.deploy.server.demo.madeup.MadeUpScheduler.CLUSTER;

import com.google.common.base.Ascii;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import weir.deploy.server.demo.madeup.JobKind.Request;
import weir.deploy.server.demo.madeup.MadeUpScheduler.Outage;
import weir.schemas.slurm.JobState;

/** A directory of scripts that answer Weir's own calls of Slurm's commands, from files that are kept up to date. */
record MadeUpCommands(Path directory, MadeUpScheduler scheduler) {
    private static final long MIN_JOB_AGE = 300;
    private static final String SCRIPT = """
            #!/bin/sh
            cd "${0%/*}" || exit
            case "${0##*/} $*" in
              squeue*) ;;
              sinfo*) exec cat states ;;
              sdiag*) exec cat counts ;;
              scontrol*config) exec cat slurmctld ;;
              scontrol*nodes) exec cat nodes ;;
              scontrol*partition) exec cat partitions ;;
              sacctmgr*config) exec cat slurmdbd ;;
              sacctmgr*cluster*) exec cat clusters ;;
              *) exit ;;
            esac
            format= uid= ids= first=2
            for word; do
              case $word in
                --Format=*) format=${word#*=} ;;
                --user=*) uid=${word#*=} ;;
                --jobs=*) ids=,${word#*=}, ;;
                --noheader) first=3 ;;
              esac
            done
            exec awk -F'|' -v format="$format" -v uid="$uid" -v ids="$ids" -v first="$first" '
              NR == 1 { for (i = 1; i <= NF; i++) place[$i] = i; count = split(format, asked, ",") }
              NR < first || (NR > 2 && ((uid != "" && $2 != uid) || (ids != "" && !index(ids, "," $1 ",")))) { next }
              {
                for (i = 1; i <= count; i++) {
                  split(asked[i], part, ":0")
                  printf "%s%s", (part[1] in place) ? $(place[part[1]]) : NR == 2 ? toupper(part[1]) : "(null)", part[2]
                }
                print ""
              }' queue
            """;

    void install(String slurmUser) throws IOException {
        Files.createDirectories(directory);
        for (String name : List.of("squeue", "sinfo", "sdiag", "scontrol", "sacctmgr")) {
            write(name, SCRIPT);
            Files.setPosixFilePermissions(directory.resolve(name), PosixFilePermissions.fromString("rwx------"));
        }
        write(
                "slurmctld",
                String.join(
                        "\n",
                        "AccountingStorageType = accounting_storage/slurmdbd",
                        "ClusterName = " + CLUSTER,
                        "MaxJobCount = 10000",
                        "MinJobAge = " + MIN_JOB_AGE + " sec",
                        "PrivateData = none",
                        "SlurmUser = " + slurmUser,
                        "SLURM_VERSION = " + MadeUpAccounting.RELEASE));
        write(
                "slurmdbd",
                "SlurmDBD configuration:\nPrivateData = none\nSLURMDBD_VERSION = " + MadeUpAccounting.RELEASE);
        write("clusters", CLUSTER + "\n");
        write("partitions", """
                PartitionName=cpu AllowGroups=ALL Hidden=NO Nodes=c[01-08]
                PartitionName=gpu AllowGroups=ALL Hidden=NO Nodes=g[01-04]
                """);
        refresh();
    }

    /** False on a file system that is mounted noexec. */
    boolean canRun() {
        return Files.isExecutable(directory.resolve("squeue"));
    }

    void refresh() throws IOException {
        long now = scheduler.now();
        List<MadeUpJob> all = scheduler.jobs(any -> true);
        write(
                "queue",
                MadeUpQueue.table(
                        all.stream()
                                .filter(job -> job.end() == 0 || job.end() > now - MIN_JOB_AGE)
                                .toList(),
                        now));
        writeNodes(all.stream().filter(MadeUpJob::isRunning).toList());
        writeCounts(all, now);
    }

    private void writeNodes(List<MadeUpJob> running) throws IOException {
        var states = new StringBuilder();
        var nodes = new StringBuilder();
        for (MadeUpNode node : MadeUpNode.ALL) {
            Optional<Outage> outage = scheduler.outageOf(node.name());
            int cpus = node.held(running, Request::cpus);
            String state =
                    outage.isPresent() ? "DOWN" : cpus == 0 ? "IDLE" : cpus < node.cpus() ? "MIXED" : "ALLOCATED";
            states.append(node.name() + " 1 " + node.partition() + " " + Ascii.toLowerCase(state) + "\n");
            nodes.append("NodeName=" + node.name() + " State=" + state + " Partitions=" + node.partition())
                    .append(" CPUTot=" + node.cpus() + " CPUAlloc=" + cpus)
                    .append(" RealMemory=" + node.memoryGib() * 1024 + " AllocMem="
                            + node.held(running, Request::memoryGib) * 1024);
            if (node.gpus() > 0) {
                nodes.append(" CfgTRES=gres/gpu=" + node.gpus() + " Gres=gpu:a100:" + node.gpus())
                        .append(" GresUsed=gpu:a100:" + node.held(running, Request::gpus));
            }
            nodes.append(outage.map(down -> "\nReason=" + MadeUpScheduler.FAILURE + " [root@" + down.start() + "]\n")
                    .orElse("\n"));
        }
        write("states", states.toString());
        write("nodes", nodes.toString());
    }

    /** frank's workflow engine asks about its jobs twice a second, and has not found the stand-ins. */
    private void writeCounts(List<MadeUpJob> all, long now) throws IOException {
        long seconds = now - all.get(0).submit();
        long started = all.stream().filter(job -> job.start() > 0).count();
        JobKind.Owner poller = JobKind.workflow().owner();
        write(
                "counts",
                String.join(
                        "\n",
                        "Server thread count: 2",
                        "Agent queue size: 0",
                        "DBD Agent queue size: 0",
                        "Jobs submitted: " + all.size(),
                        "Jobs started: " + started,
                        "Jobs completed: "
                                + all.stream()
                                        .filter(job -> job.state() == JobState.COMPLETED)
                                        .count(),
                        "Main schedule statistics (microseconds):",
                        "Last cycle: " + (900 + now % 400),
                        "Mean cycle: 1100",
                        "Last queue length: " + (all.size() - started),
                        "Backfilling stats",
                        "Last cycle: " + (30_000 + now % 9000),
                        "Mean cycle: 34500",
                        rpcs("REQUEST_JOB_INFO", 2003, 2 * seconds),
                        rpcs("REQUEST_SUBMIT_BATCH_JOB", 4003, all.size()),
                        rpcs("REQUEST_COMPLETE_BATCH_SCRIPT", 5018, started),
                        "Remote Procedure Call statistics by user",
                        rpcs(poller.name(), poller.uid(), 2 * seconds),
                        rpcs("root", 0, started)));
    }

    private static String rpcs(String name, long number, long count) {
        return "\t" + name + " (" + number + ") count:" + count + " ave_time:800 total_time:" + 800 * count;
    }

    /** By a rename, since a script may be reading the old file. */
    private void write(String name, String text) throws IOException {
        Path draft = Files.writeString(directory.resolve("draft"), text);
        Files.move(draft, directory.resolve(name), StandardCopyOption.ATOMIC_MOVE);
    }
}
