package weir.deploy.tests.formats;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.connectors.slurm.accounting.worker.RecordedDatabase;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.MadeUpCluster;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestInflux;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/**
 * Every name that a site's scripts, files and dashboards may use from release 0.1.0 is still there. More may be added.
 *
 * <p>The lists in {@code formats/0.1.0/interface} come from that release (commit 01b1db3): commands and flags from its
 * help, keys from its settings, routes from its router in each role, and metrics from a scrape of the set-up below.
 */
class ReleasedInterfaceIT {
    private static final Pattern COMMAND = Pattern.compile("(?m)^  ([a-z][a-z-]*)  +\\S");
    private static final Pattern OPTION = Pattern.compile("(?m)^ {2,6}(-[\\w-]+(?:, -[\\w-]+)*)(\\[?=)?");
    private static final Pattern SERIES = Pattern.compile("(?m)^(\\w+)(\\{.*})? ");
    private static final Pattern LABEL = Pattern.compile("(\\w+)=\"(?:[^\"\\\\]|\\\\.)*\"");

    /** Lends its broker to the others, and runs commands. */
    private static TestWeir host;

    @BeforeAll
    static void start() {
        host = TestWeir.create().set("roles", "agent").start();
    }

    @AfterAll
    static void stop() {
        host.close();
    }

    @Test
    void everyCommandAndFlagIsThere() throws IOException {
        assertHoldsAll(commandsUnder(List.of()), "commands.txt");
    }

    @Test
    void everyConfigurationKeyIsKnown() throws IOException {
        // The made-up key shows how an unknown one is reported, and stops the command before it examines anything.
        var arguments = new ArrayList<>(List.of("doctor", "--set", "made-up-key=?"));
        Release010.lines("interface/keys.txt").forEach(key -> arguments.addAll(List.of("--set", key + "=?")));

        TestWeir.Result result = host.cli(arguments.toArray(String[]::new));

        assertThat(result.exitCode()).isEqualTo(2);
        assertThat(result.stderr()
                        .lines()
                        .filter(line -> line.matches(".*(unknown key|takes no value|is not known).*")))
                .singleElement()
                .asString()
                .contains("made-up-key");
    }

    @ParameterizedTest
    @ValueSource(strings = {"agent", "processor", "workers", "api"})
    void everyRouteOfTheRoleAnswers(String role) throws IOException {
        try (TestWeir weir = inRole(role).start()) {
            assertThat(isRouted(weir, "GET /api/v1/made-up")).isFalse();
            assertThat(isRouted(weir, "GET /made-up/{id}")).isFalse();
            assertThat(isRouted(weir, "POST /metrics")).isFalse();

            assertThat(Release010.lines("interface/routes-" + role + ".txt"))
                    .isNotEmpty()
                    .filteredOn(route -> !isRouted(weir, route))
                    .as("routes that are gone")
                    .isEmpty();
        }
    }

    @Test
    void everyMetricAndLabelIsThere(@TempDir Path dir) throws IOException {
        long now = Instant.now().getEpochSecond();
        long start = now - 2000;
        long end = now - 1000;
        try (var database = new RecordedDatabase(Files.createDirectory(dir.resolve("mariadb")));
                TestInflux influx = new TestInflux(dir).start();
                TestPrometheus prometheus = TestPrometheus.create()
                        .load(new JobSeries("lab", 30)
                                .node(100, "g1", start, end, 1L << 30)
                                .gpu(100, "g1", "minor_number=\"0\"", start, end, age -> 80)
                                .openMetrics())
                        .start();
                TestWeir weir = TestWeir.create()) {
            database.sql(gpuJob(start, end));
            // It holds a relay's report and messages, and calls for mail.
            Release010.unzip("upgrade/spool.zip", weir.spoolDir());
            weir.brokerOf(host)
                    .set("kafka.topic-prefix", "metrics.")
                    .set("kafka.partitions", 1)
                    .set(database.settings())
                    .set(influx.settings())
                    .set("prometheus.url", prometheus.url())
                    .set("writeback.admin-comment", true)
                    .set("jobcomp.topics", "slurm-finish")
                    .set("connect.json-topics", "jobs,usage,deliveries")
                    .set("webhooks.chat.url", host.url() + "/chat")
                    .set("webhooks.chat.format", "slack")
                    .set("scheduler.source", "cli")
                    .set(
                            "scheduler.bin-dir",
                            new MadeUpCluster(now, 40)
                                    .commands(Files.createDirectory(dir.resolve("bin")), 10, 60)
                                    .directory())
                    .set("scheduler.max-events", 0)
                    .set("stats.window", "100ms")
                    .start();
            Shell.run(
                            Map.of(
                                    "WEIR_SPOOL", weir.spoolDir().toString(),
                                    "SLURM_SCRIPT_CONTEXT", "epilog_slurmctld",
                                    "SLURM_CLUSTER_NAME", "lab",
                                    "SLURM_JOB_ID", "100"),
                            List.of(Checkout.path("deploy/hooks/weir-hook").toString()))
                    .checked();
            weir.cli("jobs", "-a").ok();

            var seen = new TreeSet<String>();
            await().atMost(PATIENCE).pollInterval(Duration.ofMillis(500)).untilAsserted(() -> {
                seen.addAll(namesAndLabels(weir.get("/metrics").body()));
                assertHoldsAll(seen, "metrics.txt");
            });
        }
    }

    private static void assertHoldsAll(Collection<String> today, String list) throws IOException {
        assertThat(Release010.lines("interface/" + list))
                .isNotEmpty()
                .filteredOn(name -> !today.contains(name))
                .as("what is gone of %s", list)
                .isEmpty();
    }

    /** Each command, and each with each of its flags. A flag that takes a value ends in "=". */
    private static Set<String> commandsUnder(List<String> words) {
        String help = host.cli(
                        Stream.concat(words.stream(), Stream.of("--help")).toArray(String[]::new))
                .ok();
        String command = ("weir " + String.join(" ", words)).strip();
        var found = new TreeSet<>(Set.of(command));
        for (MatchResult option : OPTION.matcher(help).results().toList()) {
            for (String flag : option.group(1).split(", ", -1)) {
                found.add(command + " " + flag + (option.group(2) == null ? "" : "="));
            }
        }
        int list = words.isEmpty() ? 0 : help.indexOf("\nCommands:");
        if (list >= 0) {
            for (MatchResult subcommand :
                    COMMAND.matcher(help.substring(list)).results().toList()) {
                found.addAll(commandsUnder(Stream.concat(words.stream(), Stream.of(subcommand.group(1)))
                        .toList()));
            }
        }
        return found;
    }

    private static TestWeir inRole(String role) {
        return TestWeir.create()
                .brokerOf(host)
                .set("roles", role)
                .set("kafka.topic-prefix", role + ".")
                .set("kafka.partitions", 1)
                // Then a caller without a name is turned away before a handler waits or changes anything.
                .set("access.private-jobs", true);
    }

    /** A handler may answer 404 too, but not in the router's words. */
    private static boolean isRouted(TestWeir weir, String route) {
        String path = route.substring(route.indexOf(' ') + 1).replaceAll("\\{\\w+}", "1");
        boolean post = route.startsWith("POST ");
        TestWeir.Answer answer = post ? weir.post(path, new byte[0]) : weir.get(path);
        // The API refuses in JSON, and any other path in a page whose links depend on its depth.
        String nowhere = path.replaceFirst("^(/api/v1)?/[^/]*", "$1/nowhere");
        TestWeir.Answer unrouted = post ? weir.post(nowhere, new byte[0]) : weir.get(nowhere);
        return answer.status() != 405
                && !withoutTime(answer).equals(withoutTime(unrouted).replace(nowhere, path));
    }

    private static String withoutTime(TestWeir.Answer answer) {
        return answer.body().replaceFirst("Shown at [^<]*", "");
    }

    /** Each series' name, and its name with each of its labels. */
    private static Set<String> namesAndLabels(String exposition) {
        var found = new TreeSet<String>();
        for (Matcher series = SERIES.matcher(exposition); series.find(); ) {
            String name = series.group(1);
            found.add(name);
            LABEL.matcher(series.group()).results().forEach(label -> found.add(name + " " + label.group(1)));
        }
        return found;
    }

    /** Job 100, with every figure that an efficiency needs. */
    private static String gpuJob(long start, long end) {
        return """
                TRUNCATE lab_job_table; TRUNCATE lab_step_table; TRUNCATE lab_suspend_table;
                SET @gpu = (SELECT id FROM tres_table WHERE type = 'gres' AND name = 'gpu');
                INSERT INTO lab_job_table (job_db_inx, id_job, state, flags, job_name, id_user, account, `partition`,
                    nodelist, nodes_alloc, tres_alloc, timelimit, time_submit, time_eligible, time_start, time_end)
                VALUES (100, 100, 3, 16, 'train', 0, 'ml', 'gpu', 'g1', 1, CONCAT('1=4,2=8192,4=1,', @gpu, '=1'), 60,
                    %1$d - 5, %1$d - 5, %1$d, %2$d);
                INSERT INTO lab_step_table (job_db_inx, id_step, step_name, state, time_start, time_end, task_cnt,
                    user_sec, tres_usage_in_max, tres_usage_in_tot)
                VALUES (100, -5, 'batch', 3, %1$d, %2$d, 1, 2000, '2=1073741824', '2=1073741824')
                """.formatted(start, end);
    }
}
