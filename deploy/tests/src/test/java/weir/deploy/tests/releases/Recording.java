package weir.deploy.tests.releases;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import weir.connectors.runtime.text.Json;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.CallFiles;
import weir.connectors.slurm.spool.Spool;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.schemas.testing.Checkout;

/** What a lab did during the mixed workload, and what it then said: a directory of gzipped files. */
record Recording(Path dir) {
    static final List<String> COMMANDS = List.of("sacct", "squeue", "sinfo", "scontrol", "sdiag");

    /** More than the poll asks for, so that it can ask for others without a new recording. */
    private static final String SQUEUE_FIELDS = """
            JobID JobArrayID ArrayJobID ArrayTaskID HetJobID HetJobOffset State Reason Partition UserName UserID GroupName
            GroupID Account QOS Reservation WCKey Name Comment Feature Dependency WorkDir StdOut StdErr SubmitTime
            EligibleTime StartTime EndTime ResizeTime TimeLimit RestartCnt NumCPUs NumNodes NumTasks MinMemory tres-alloc
            tres-per-node NodeList PriorityLong Cluster exit_code""";

    private static final String TABLES =
            "cluster_table tres_table qos_table lab_assoc_table lab_resv_table lab_job_table lab_step_table lab_suspend_table";

    /** @param spool holds every call of the hook */
    void save(Lab lab, String sacct, UsageReport usage, byte[] wire, Path spool) throws IOException {
        Files.createDirectories(dir);
        write("wire.dbdcap", wire);
        write("hooks.jsonl", calls(spool));
        write(
                "tables.sql",
                ask(
                        lab,
                        "mariadb-dump --no-defaults --compact --socket="
                                + lab.dir().resolve("run/mariadb.sock") + " slurm_acct_db " + TABLES));
        write("sacct", sacct);
        write("sacct-version", ask(lab, "sacct --version"));
        write("sreport", usage.text());
        List<String> fields = List.of(SQUEUE_FIELDS.split("\\s"));
        write(
                "squeue",
                fields.stream().map(field -> field + Listing.DELIMITER).collect(Collectors.joining("", "", "\n"))
                        + ask(
                                lab,
                                "squeue --all --noheader --states=all --sort=i --Format="
                                        + fields.stream()
                                                .map(field -> field + ":0" + Listing.DELIMITER)
                                                .collect(Collectors.joining(","))));
        write("sinfo", lab.run("sinfo", "--all", "--Node", "--noheader", "--format=%N %D %P %T"));
        write("scontrol-config", ask(lab, "scontrol show config"));
        write("scontrol-nodes", ask(lab, "scontrol --all show nodes"));
        write("sdiag", ask(lab, "sdiag"));
    }

    Path file(String name) {
        return dir.resolve(name + ".gz");
    }

    InputStream open(String name) throws IOException {
        return new GZIPInputStream(Files.newInputStream(file(name)));
    }

    String text(String name) throws IOException {
        try (InputStream in = open(name)) {
            return new String(in.readAllBytes(), UTF_8);
        }
    }

    /** Fills a directory with commands that answer from the recording. */
    void installCommands(Path bin) {
        for (String command : COMMANDS) {
            Shell.script(
                    bin.resolve(command),
                    "exec perl '%s' '%s' %s \"$@\""
                            .formatted(Checkout.path("deploy/tests/src/test/recorded-command.pl"), dir, command));
        }
    }

    static List<Call> callsIn(Path spool) throws IOException {
        var calls = new ArrayList<Call>();
        for (var entry : new Spool(spool).list()) {
            CallFiles.read(entry.path()).ifPresent(calls::add);
        }
        return calls;
    }

    private static String calls(Path spool) throws IOException {
        var lines = new StringBuilder();
        for (Call call : callsIn(spool)) {
            long micros = ChronoUnit.MICROS.between(Instant.EPOCH, call.time());
            lines.append(Json.MAPPER.writeValueAsString(
                            Map.of("time_us", micros, "argv", call.arguments(), "env", new TreeMap<>(call.env()))))
                    .append('\n');
        }
        return lines.toString();
    }

    private static String ask(Lab lab, String command) {
        return lab.run(("env TZ=UTC SLURM_TIME_FORMAT=%s SLURM_BITSTR_LEN=0 " + command).split(" "));
    }

    private void write(String name, String text) throws IOException {
        write(name, text.getBytes(UTF_8));
    }

    private void write(String name, byte[] bytes) throws IOException {
        try (var out = new GZIPOutputStream(Files.newOutputStream(file(name)))) {
            out.write(bytes);
        }
    }
}
