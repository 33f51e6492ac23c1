package weir.deploy.server.demo;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.regex.Pattern;
import org.awaitility.core.ThrowingRunnable;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.server.Main;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

class DemoIT {
    private final ByteArrayOutputStream printed = new ByteArrayOutputStream();

    @TempDir
    Path tools;

    @Test
    void showsTheJobsAMailAndWhatWasSaved() {
        int exit = run(printed, Map.of(), "demo");

        assertThat(printed.toString(UTF_8))
                .containsPattern("7 +again +alice +REQUEUED")
                .contains("To: alice@example.org")
                .containsPattern("makes 63. Lookups saved: [1-9]")
                .containsPattern("flood: \\d+ of 160 messages were redundant");
        assertThat(exit).isZero();
    }

    @Test
    void theMadeUpClusterGivesEveryPageAndCommandSomethingToShow() throws Exception {
        var demo = new FutureTask<>(() -> run(
                printed,
                Map.of("SLURM_CONF", "/etc/slurm/slurm.conf"),
                "demo",
                "--keep",
                "--set=http.listen=127.0.0.1:0",
                "--set=stand-ins.patience=1m"));
        var thread = new Thread(demo);
        thread.start();
        try {
            await().atMost(TestWeir.PATIENCE.multipliedBy(3))
                    .until(() -> demo.isDone() || printed.toString(UTF_8).contains("All mails"));
            assertThat(printed.toString(UTF_8)).contains("are all invented", "unset SLURM_CONF", "All mails");
            String job = found("seff (\\d+)");

            commandsShowSomething(job);
            pagesShowSomething(job);
            standInsAnswer(job);
            eventually(() -> assertThat(weir("status")).containsPattern("idle-from-start; checked \\d+ GPU jobs"));
            eventually(() -> assertThat(Path.of(found("All mails.* in (.*)")))
                    .isDirectoryContaining(mail -> Shell.run("grep", "-q", "^To: erin@", mail.toString())
                                    .exitCode()
                            == 0));
        } finally {
            thread.interrupt();
            thread.join();
        }
        assertThat(demo.get()).isZero();
        assertThat(Path.of(found("WEIR_TOKEN_FILE=\"(.*)\"")).getParent()).doesNotExist();
    }

    private void commandsShowSomething(String job) {
        eventually(() -> assertThat(weir("queue")).contains("JobHeldUser", "Resources"));
        eventually(() -> assertThat(weir("report " + job)).contains("1 of the job's 2 GPUs did no work"));
        eventually(() -> assertThat(weir("waste -S now-7days")).containsPattern("erin +\\d+ +[\\d.]+ +[1-9]"));
        eventually(() -> assertThat(weir("nodes c02 -S now-7days")).contains("stands out", "Memory errors"));
        assertThat(weir("advise -u " + System.getProperty("user.name"))).contains("md-production", "#SBATCH --mem=");
        List<String> suggested = Pattern.compile("(?m)^  weir (.*?) +#")
                .matcher(printed.toString(UTF_8))
                .results()
                .map(line -> line.group(1))
                .toList();
        assertThat(suggested)
                .isNotEmpty()
                .allSatisfy(
                        command -> eventually(() -> assertThat(weir(command)).isNotBlank()));
    }

    private void pagesShowSomething(String job) {
        Map.of(
                        "", "Memory errors",
                        "queue", "train-model",
                        "jobs", "workflow-step",
                        "advise", "md-production",
                        "usage?days=7", "erin",
                        "waste?days=7", "erin",
                        "waits?days=7", "gpu",
                        "nodes?days=7", "c02",
                        "load", "frank")
                .forEach((path, text) ->
                        eventually(() -> assertThat(page(path).text()).as(path).contains(text)));
        eventually(() -> assertThat(
                        page("jobs/made-up/" + job).select("#charts h2").eachText())
                .anyMatch(title -> title.startsWith("GPU")));
    }

    /** Only what the script needs is on the path, so that no call can reach a real Slurm. */
    private void standInsAnswer(String job) {
        Shell.run("sh", "-c", "ln -s \"$(command -v curl)\" \"$(command -v readlink)\" \"$0\"", tools.toString())
                .checked();
        Map.of(
                        "squeue --me",
                        "(JobHeldUser)",
                        "sacct",
                        "train-mod+",
                        "sacct -j " + job,
                        "COMPLETED",
                        "seff " + job,
                        "CPU Efficiency",
                        "jobstats -n " + job,
                        "GPU utilization")
                .forEach((command, text) -> eventually(() -> {
                    Shell.Result result = Shell.run(
                            "env",
                            "-i",
                            "PATH=" + Checkout.path("deploy/stand-ins") + ":" + tools,
                            "WEIR_URL=" + url(),
                            "WEIR_CLUSTER=made-up",
                            "WEIR_PATIENCE=120",
                            "/bin/sh",
                            "-c",
                            command);
                    assertThat(result.checked()).as(command).contains(text);
                }));
    }

    private String weir(String command) {
        var out = new ByteArrayOutputStream();
        int exit = run(
                out,
                Map.of("WEIR_URL", url(), "WEIR_TOKEN_FILE", found("WEIR_TOKEN_FILE=\"(.*)\"")),
                command.split(" "));
        assertThat(exit).as("weir %s: %s", command, out).isZero();
        return out.toString(UTF_8);
    }

    private Document page(String path) throws IOException {
        return Jsoup.connect(url() + "/" + path)
                .header("Accept", "text/html")
                .ignoreHttpErrors(true)
                .timeout(0)
                .get();
    }

    private String url() {
        return found("WEIR_URL=(\\S+)");
    }

    private String found(String pattern) {
        return Pattern.compile(pattern)
                .matcher(printed.toString(UTF_8))
                .results()
                .findFirst()
                .orElseThrow()
                .group(1);
    }

    private static void eventually(ThrowingRunnable check) {
        await().pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofSeconds(1))
                .atMost(TestWeir.PATIENCE)
                .untilAsserted(check);
    }

    private static int run(ByteArrayOutputStream out, Map<String, String> environment, String... arguments) {
        var stream = new PrintStream(out, true, UTF_8);
        return Main.run(new Terminal(InputStream.nullInputStream(), stream, stream, environment), arguments);
    }
}
