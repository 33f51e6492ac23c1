package weir.deploy.tests.testing;

import static org.awaitility.Awaitility.await;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.deploy.cli.protocol.MungePayload;
import weir.schemas.testing.Checkout;

/**
 * A real Slurm on loopback, from {@code deploy/lab/slurm-lab}: cluster "lab", partitions cpu (c1, c2) and gpu (g1, g2),
 * users alice (physics) and bob (chemistry). It needs root and takes some seconds to start, so share one per class.
 *
 * <pre>{@code
 * try (Lab lab = Lab.create().hooks(spool).start()) {
 *     long job = lab.sbatch("alice", "--mail-type=END", "--wrap", "true");
 *     lab.awaitAccounted(job, "COMPLETED");
 * }
 * }</pre>
 */
public final class Lab implements AutoCloseable {
    public static final String CLUSTER = "lab";
    public static final String BACKUP_HOST = "127.0.0.2";
    public static final String DB_USER = "slurm";
    public static final String DB_PASSWORD = "slurm";

    private static final String SCRIPT = Checkout.path("deploy/lab/slurm-lab").toString();
    private static final int FIRST_SRUN_PORT = 9;

    private final PortRange ports = PortRange.claim();
    private final Map<String, String> options = new HashMap<>();
    private final List<String> conf = new ArrayList<>();
    private final Path dir;
    private final Process cleaner;

    private Lab() throws IOException {
        // Not java.io.tmpdir: alice and bob must reach it, and socket paths must be short.
        dir = Files.createTempDirectory(Path.of("/tmp"), "weir-lab");
        Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("rwxr-xr-x"));
        // Its input closes however this JVM ends, even by kill -9.
        cleaner = new ProcessBuilder(
                        "setsid", "sh", "-c", "read -r _; \"$0\" down \"$1\"; rm -rf \"$1\"", SCRIPT, dir.toString())
                .redirectErrorStream(true)
                .redirectOutput(ProcessBuilder.Redirect.DISCARD)
                .start();
        options.put("LAB_PORT", String.valueOf(ports.port(0)));
        conf.add("SrunPortRange=" + ports.port(FIRST_SRUN_PORT) + "-" + ports.port(PortRange.SIZE - 1));
        // Slurm's defaults suit a large cluster, and would make each test wait seconds for every job.
        conf.add("SchedulerParameters=batch_sched_delay=0,bf_interval=1,sched_interval=1,default_queue_depth=1000");
    }

    /** A lab that is not up yet. Its ports and directory are already known, so a relay can be started first. */
    public static Lab create() {
        try {
            return new Lab();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** More lines for slurm.conf; a repeated key overrides the lab's. */
    public Lab conf(String... lines) {
        conf.addAll(List.of(lines));
        return this;
    }

    /** Makes weir-hook the prolog, epilog, MailProg and jobcomp script. The spool is created if it is missing. */
    public Lab hooks(Path spool) {
        try {
            options.put(
                    "LAB_SPOOL", Files.createDirectories(spool).toAbsolutePath().toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return this;
    }

    /** Sends slurmctld and clients to a relay that already listens on this port and forwards to {@link #dbdPort}. */
    public Lab dbdVia(int port) {
        options.put("LAB_DBD_VIA", String.valueOf(port));
        return this;
    }

    /** Adds the partition cloud, whose node p1 is powered down until a job needs it. */
    public Lab cloud() {
        options.put("LAB_CLOUD", "yes");
        return this;
    }

    /** Adds {@link #BACKUP_HOST}, with the daemons backup-slurmctld and backup-slurmdbd. */
    public Lab backup() {
        options.put("LAB_BACKUP", "yes");
        return this;
    }

    public Lab start() {
        options.put("LAB_CONF", String.join("\n", conf));
        Shell.Result result = Shell.run(options, List.of(SCRIPT, "up", dir.toString()));
        if (result.exitCode() != 0) {
            String logs = Shell.run("sh", "-c", "tail -n 8 \"$0\"/log/*", dir.toString())
                    .out();
            close();
            throw new AssertionError(
                    "the lab did not start; deploy/bin/test installs what it needs\n" + result.err() + logs);
        }
        return this;
    }

    /** Stops one of mariadb, slurmdbd, slurmctld, c1, c2, g1 and g2. */
    public void stopDaemon(String name) {
        Shell.run(SCRIPT, "stop", dir.toString(), name).checked();
    }

    public void startDaemon(String name) {
        Shell.run(SCRIPT, "start", dir.toString(), name).checked();
    }

    /** Ends a daemon as a power cut would, without a word to the others. */
    public void killDaemon(String name) {
        Shell.run(
                        "sh",
                        "-c",
                        "kill -KILL \"$(cat \"$0\")\"",
                        dir.resolve("run/" + name + ".pid").toString())
                .checked();
    }

    /** Of the Slurm that is first on the path, such as 24.11.5. */
    public String release() {
        return run("sacct", "--version").strip().replaceAll("^\\S+ ", "");
    }

    /** Weir's settings for reading this lab's database. */
    public Map<String, Object> sqlSettings() {
        return Map.of("accounting.url", jdbcUrl(), "accounting.user", DB_USER, "accounting.password", DB_PASSWORD);
    }

    public Path dir() {
        return dir;
    }

    public Path slurmConf() {
        return dir.resolve("etc/slurm.conf");
    }

    public Path mungeSocket() {
        return dir.resolve("run/munge.sock");
    }

    /** What a process needs in order to use this lab's Slurm commands. */
    public Map<String, String> environment() {
        return Map.of("SLURM_CONF", slurmConf().toString());
    }

    /** A script that runs a Slurm command against this lab, for a Weir whose environment cannot be changed. */
    public Path program(String name) {
        Path script = dir.resolve("bin").resolve(name);
        if (!Files.exists(script)) {
            String real = run("sh", "-c", "command -v \"$0\"", name).strip();
            Shell.script(script, "SLURM_CONF=" + slurmConf() + " exec " + real + " \"$@\"");
        }
        return script;
    }

    public int controllerPort() {
        return ports.port(0);
    }

    public int dbdPort() {
        return ports.port(1);
    }

    public int databasePort() {
        return ports.port(2);
    }

    /** A port that the lab leaves free, as for a relay. */
    public int sparePort() {
        return ports.port(3);
    }

    public String jdbcUrl() {
        return "jdbc:mariadb://127.0.0.1:" + databasePort() + "/slurm_acct_db";
    }

    public Connection connect() throws SQLException {
        return DriverManager.getConnection(jdbcUrl(), DB_USER, DB_PASSWORD);
    }

    /** Runs SQL as the database's root, and returns tab-separated rows without a header. */
    public String sql(String statements) {
        return run(
                "mariadb",
                "--no-defaults",
                "--socket=" + dir.resolve("run/mariadb.sock"),
                "-BN",
                "-e",
                statements,
                "slurm_acct_db");
    }

    /** Runs a command as root, and returns its output. It must succeed. */
    public String run(String... command) {
        return attempt("root", command).checked();
    }

    public String runAs(String user, String... command) {
        return attempt(user, command).checked();
    }

    /** Runs a command that may fail. */
    public Shell.Result attempt(String user, String... command) {
        var builder = new ProcessBuilder(Stream.concat(
                        Stream.of("setpriv", "--reuid", user, "--regid", user, "--init-groups"), Stream.of(command))
                .toList());
        builder.environment().putAll(environment());
        builder.environment().putAll(Map.of("USER", user, "LOGNAME", user));
        return Shell.run(builder.directory(new File("/tmp")));
    }

    /** The value of {@code Authorization} with which a user proves who they are. It counts once. */
    public String mungeAuthorization(String user) {
        return "Munge "
                + runAs(user, "munge", "--string", MungePayload.TEXT, "--socket=" + mungeSocket())
                        .strip();
    }

    /**
     * What sreport says of this hour and the last, as lines of Login|Account|TresName|Used in seconds. It reads hourly
     * totals, so slurmdbd is made to add up the hour that is not over yet. No job may be running.
     */
    public String sreport(String tres) {
        var hour = LocalDateTime.now(ZoneOffset.UTC).truncatedTo(ChronoUnit.HOURS);
        run(("env TZ=UTC sacctmgr -i rollup " + hour.minusHours(1) + " " + hour.plusHours(1)).split(" "));
        String sreport = "env TZ=UTC sreport -nP -t seconds -T " + tres
                + " cluster AccountUtilizationByUser format=Login,Account,TresName,Used";
        // sreport cuts a range off at the hour nearest to now, but never to less than one hour.
        return Stream.of(hour.minusHours(1), hour)
                .map(start -> run((sreport + " start=" + start + " end=" + start.plusHours(1)).split(" ")))
                .collect(Collectors.joining());
    }

    /** Submits a batch job whose output is thrown away, and returns its id. */
    public long sbatch(String user, String... arguments) {
        String[] command = Stream.concat(Stream.of("sbatch", "--parsable", "--output=/dev/null"), Stream.of(arguments))
                .toArray(String[]::new);
        return Long.parseLong(runAs(user, command).strip().split(";")[0]);
    }

    /** Waits until slurmctld has the job, or every task of the array, in this state. */
    public void awaitState(long job, String state) {
        awaitAll(state, "squeue", "-h", "-r", "-t", "all", "-j", String.valueOf(job), "-o", "%T");
    }

    /** Waits until accounting has the job's latest run in this state. This asks slurmdbd, which counts it. */
    public void awaitAccounted(long job, String state) {
        awaitAll(state, "sacct", "-nPX", "-j", String.valueOf(job), "-o", "State");
    }

    public void awaitQueueEmpty() {
        poll("an empty queue", () -> run("squeue", "-h").isBlank());
    }

    private void awaitAll(String state, String... command) {
        poll(state + " from " + String.join(" ", command), () -> {
            String states = attempt("root", command).out();
            return !states.isBlank() && states.lines().allMatch(line -> line.startsWith(state));
        });
    }

    private static void poll(String what, Callable<Boolean> condition) {
        await(what)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(300))
                .atMost(Duration.ofMinutes(5))
                .until(condition);
    }

    /** Cancels the jobs, stops the daemons and removes the directory. */
    @Override
    public void close() {
        try {
            cleaner.getOutputStream().close();
            cleaner.onExit().join();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } finally {
            ports.close();
        }
    }
}
