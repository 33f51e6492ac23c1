package weir.connectors.slurm.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.connectors.slurm.accounting.SacctFile;
import weir.connectors.slurm.jobcomp.JobcompFile;
import weir.connectors.slurm.jobcomp.JobcompRecords;
import weir.connectors.slurm.scheduler.SchedulerOutput;
import weir.connectors.slurm.spool.CallFiles;
import weir.connectors.slurm.spool.MailCalls;
import weir.schemas.JobRef;
import weir.schemas.RunKey;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.slurm.HostList;
import weir.schemas.slurm.JobState;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Sluid;
import weir.schemas.slurm.SlurmTime;
import weir.schemas.slurm.TaskSet;
import weir.schemas.slurm.TimeSpelling;
import weir.schemas.slurm.Tres;
import weir.schemas.testing.Captures;
import weir.streams.views.index.JobList;

/** The parsers of text that Weir wrote, each with real inputs to start from. */
public enum FuzzedParser {
    HOST_LIST {
        @Override
        List<String> seeds() {
            return List.of("c[08-10,7],r[1-2]n[1-2],login", "gpu-[001-128].example.org");
        }

        @Override
        long read(String text) {
            HostList.Extent extent = HostList.measure(text);
            List<String> hosts = HostList.expand(text);
            if (hosts.size() != extent.hosts()
                    || hosts.stream().mapToLong(String::length).sum() > extent.characters()) {
                throw new AssertionError("the list is not what was measured");
            }
            return hosts.size() * BYTES_PER_HOST
                    + extent.characters()
                            * text.chars().filter(c -> c == '[').limit(255).count();
        }
    },
    JOB_IDS {
        @Override
        List<String> seeds() {
            return List.of("7,7_2,7_[1-5,9%2],7+1,7.batch,s2ZHMAPC5JXN00.0+1,8_*", "9_[0-1000:5]");
        }

        @Override
        long read(String text) {
            JobList.merged(JobRef.parseList(text));
            return 0;
        }

        @Override
        long fixedBytes() {
            // A list is refused when its sets of tasks reach 32 MiB, and each set grows by doubling.
            return 128 * Size.MIB;
        }
    },
    TASKS {
        @Override
        List<String> seeds() {
            return List.of("[1-9:4,10%3]", "0x3C00FF");
        }

        @Override
        long read(String text) {
            BitSet tasks = TaskSet.parse(text);
            String plain = TaskSet.format(tasks);
            if (!tasks.isEmpty()
                    && tasks.cardinality() < 10_000
                    && !TaskSet.parse(plain).equals(tasks)) {
                throw new AssertionError("the set does not read back");
            }
            return 200L * tasks.cardinality();
        }
    },
    TIMES {
        @Override
        List<String> seeds() {
            return List.of(
                    "2026-03-01T14:30:15",
                    "03/01/26-2:30 pm",
                    "now-2hours",
                    "uts1780000000",
                    "yesterday teatime",
                    "2026-03-01T14:30:00+01:00");
        }

        @Override
        long read(String text) {
            if (TimeSpelling.parse(text, 1_780_000_000, ZoneId.of("Europe/Oslo")) < 0) {
                throw new AssertionError("a time before 1970");
            }
            return 0;
        }
    },
    ZONES {
        @Override
        List<String> seeds() {
            return List.of(":/usr/share/zoneinfo/posix/Europe/Oslo", "<+0530>-5:30", "JST-9");
        }

        @Override
        long read(String text) {
            TimeSpelling.zone(text);
            return 0;
        }
    },
    VALUES {
        @Override
        List<String> seeds() {
            return List.of(
                    "billing=4,cpu=4,gres/gpu:a100=2,mem=1.50G,node=1",
                    "1=4,2=1536,3=18446744073709551614,1001=2",
                    "2-03:04:05.678",
                    "1.50G",
                    "CANCELLED by 1001",
                    "137:9",
                    "lab/7/~1780000000");
        }

        @Override
        long read(String text) {
            for (Tres tres : List.of(Tres.parse(text), Tres.ofIds(text, Map.of("1001", "gres/gpu")))) {
                if (tres.gpus() < 0 || requireNonNullElse(tres.memoryBytes(), 0L) < 0) {
                    throw new AssertionError("a negative amount in " + tres);
                }
            }
            SlurmTime.parseMicros(text).ifPresent(SlurmTime::formatCpuTime);
            JobState.parse(text);
            ExitStatus.parse(text);
            Sluid.parse(text);
            if (text.contains("/")) {
                RunKey.parse(text);
            } else {
                Size.format(Size.parse(text, 1));
            }
            return 0;
        }
    },
    SACCT_FILE {
        @Override
        List<String> seeds() {
            String small = """
                    JobID|JobIDRaw|User|State|Submit|Start|End|Elapsed|AllocTRES|MaxRSS|NodeList|JobName
                    11_1|12|ada|COMPLETED|1780000000|2026-05-28T20:26:45|1780000065|01:00|cpu=2,mem=4G||c[1-2]|sim
                    more of the name
                    11_1.0|12.0||COMPLETED|1780000005|1780000005|1780000065|01:00|cpu=2,mem=4G|100K|c1|a|b
                    """;
            return List.of(
                    small,
                    small.replace("|", ","),
                    small.replace("|", "\";\"").replaceAll("(?m)^(.+)$", "\"$1\""),
                    "JobName|JobID|State\nfirst\nline|7|FAILED\nplain|8|RUNNING\n",
                    "JobID    State\n------ -------\n1       FAILED\n",
                    head("slurm-22.05/cli/sacct-all.psv", 3),
                    head("slurm-25.11/mixed/sacct.psv", 4));
        }

        @Override
        long read(String text) throws IOException {
            return read(text.getBytes(UTF_8));
        }

        @Override
        long read(byte[] bytes) throws IOException {
            SacctFile.recognises(bytes);
            SacctFile.read(
                    new ByteArrayInputStream(bytes), () -> "lab", ZoneId.of("Europe/Oslo"), new SacctFile.Sink() {
                        @Override
                        public void row(JobWithSteps row) {
                            row.eventsOfFile();
                        }

                        @Override
                        public void problem(long line, String reason) {
                            requireReason(reason);
                        }
                    });
            return 0;
        }
    },
    JOBCOMP_FILE {
        @Override
        List<String> seeds() {
            return List.of(
                    head("slurm-25.11/mixed/jobcomp-finish.jsonl", 2),
                    head("slurm-25.11/mixed/jobcomp-start.jsonl", 1));
        }

        @Override
        long read(String text) throws IOException {
            return read(text.getBytes(UTF_8));
        }

        @Override
        long read(byte[] bytes) throws IOException {
            JobcompFile.recognises(bytes);
            new JobcompFile(
                            new JobcompRecords(ZoneOffset.UTC, null, "lab"),
                            event -> {},
                            fault -> requireReason(fault.reason()))
                    .read(new ByteArrayInputStream(bytes));
            return 0;
        }
    },
    SPOOL_FILE {
        @Override
        List<String> seeds() {
            return Stream.of(
                            "weir-hook 1|0|SLURM_SCRIPT_CONTEXT=epilog_slurmctld|SLURM_CLUSTER_NAME=lab|SLURM_JOB_ID=7|end|",
                            "weir-hook 1|0|JOBSTATE=FAILED|JOBID=7|CLUSTER=lab|end|",
                            "weir-hook 1|3|-s|Slurm Array Task Job_id=7_2 (9) Name=sim Failed, Run time 00:00:05, FAILED, ExitCode 3|ada|SLURM_ARRAY_JOB_ID=7|end|")
                    .map(fields -> fields.replace('|', '\0'))
                    .toList();
        }

        @Override
        long read(String text) throws IOException {
            return read(text.getBytes(UTF_8));
        }

        @Override
        long read(byte[] bytes) throws IOException {
            CallFiles.decode(bytes, Instant.EPOCH).ifPresent(call -> {
                if (call.isMail()) {
                    MailCalls.parse(call, "lab");
                } else {
                    call.toEvent("lab");
                }
            });
            return 0;
        }
    },
    SQUEUE {
        @Override
        List<String> seeds() {
            return List.of("""
                    7|7|RUNNING|None|sim|ada|1001|100|physics|cpu|normal|(null)|(null)|(null)|/home/ada|(null)|0|1:00:00|1798194700|1798194700|1798194710|1798198310|cpu=4,mem=8G,node=2,gres/gpu=1|c[1-2]|0:0|
                    8|8_[3-50%2]|PENDING|ReqNodeNotAvail, UnavailableNodes:c3|sweep|bo|1002|100|(null)|cpu,gpu|normal|(null)|(null)|fast|/home/bo|note|1|UNLIMITED|1798194700|1798194700|N/A|N/A|cpu=1,mem=1G,node=1||0|
                    """);
        }

        @Override
        long read(String text) throws IOException {
            // The tasks of each line are read into a set of their own.
            return SchedulerOutput.squeue(text) * 2 * BYTES_PER_HOST
                    + text.lines().count() * 2 * Size.MIB;
        }
    },
    SCONTROL_NODES {
        @Override
        List<String> seeds() {
            return List.of(
                    Captures.text("sites/gpus-not-in-tres.nodes.txt"),
                    "NodeName=g1 CPUAlloc=1 CPUTot=8\n Gres=gpu:a100:2(S:0),shard:a100:8\n GresUsed=gpu:(null):1(IDX:0),shard:a100:3(0/4,3/4)\n RealMemory=64 AllocMem=1 State=MIXED+DRAIN\n Reason=fan\n");
        }

        @Override
        long read(String text) throws IOException {
            SchedulerOutput.nodes(text);
            return 0;
        }
    },
    SCONTROL_CONFIG {
        @Override
        List<String> seeds() {
            return List.of(
                    "ClusterName             = lab\nMaxJobCount             = 10000\nPrivateData             = jobs,usage\n");
        }

        @Override
        long read(String text) throws IOException {
            SchedulerOutput.config(text);
            return 0;
        }
    },
    SINFO {
        @Override
        List<String> seeds() {
            return List.of(Captures.text("slurm-25.11/cli/sinfo-N-l.txt"));
        }

        @Override
        long read(String text) throws IOException {
            SchedulerOutput.sinfo(text);
            return 0;
        }
    },
    SDIAG {
        @Override
        List<String> seeds() {
            return List.of(head("slurm-25.11/cli/sdiag.txt", 40));
        }

        @Override
        long read(String text) throws IOException {
            SchedulerOutput.sdiag(text);
            return 0;
        }
    };

    private static final long BYTES_PER_HOST = 600;

    abstract List<String> seeds();

    /** Returns how many bytes it may allocate for what the text stands for, besides those for its length. */
    abstract long read(String text) throws IOException;

    long read(byte[] bytes) throws IOException {
        return read(new String(bytes, UTF_8));
    }

    /** What it may allocate whatever the input. */
    long fixedBytes() {
        return 32 * Size.MIB;
    }

    static void requireReason(String reason) {
        if (reason == null || reason.isBlank() || reason.equals("null") || reason.startsWith("For input string")) {
            throw new AssertionError("refused without a reason of Weir's: " + reason);
        }
    }

    private static String head(String capture, int lines) {
        return String.join("\n", Captures.lines(capture).subList(0, lines)) + "\n";
    }
}
