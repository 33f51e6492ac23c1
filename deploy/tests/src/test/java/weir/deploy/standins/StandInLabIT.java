package weir.deploy.standins;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.Test;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;

/** The scripts on a real cluster with PrivateData, while Weir is behind, up to date and stopped. */
class StandInLabIT {
    private StandInSite site;
    private Lab lab;
    private TestWeir weir;
    private String job;

    @Test
    void usersGetWeirsAnswerOnlyWhileItIsCurrentAndOnlyOfTheirOwnJobs() throws IOException {
        try (var opened = new StandInSite(StandInSite.Source.SQL)) {
            site = opened;
            lab = site.lab();
            weir = site.weir().set("stats.window", "200ms").set("kafka.partitions", 2);
            site.export("WEIR_PATIENCE", "600");
            Files.writeString(lab.dir().resolve("etc/slurmdbd.conf"), "PrivateData=jobs\n", StandardOpenOption.APPEND);
            lab.run("sacctmgr", "-i", "reconfigure");
            long id = lab.sbatch("alice", "-c2", "--mem-per-cpu=150M", "--wrap", "exit 3");
            job = Long.toString(id);
            installOriginals();
            lab.awaitAccounted(id, "FAILED");

            weir.roles(ServiceRole.AGENT, ServiceRole.WORKERS, ServiceRole.API).start();
            theRealCommandAnswersWhileTheLedgerIsBehind();
            weir.stop();

            weir.roles(ServiceRole.values()).set("stand-ins.patience", "2m").start();
            seffShowsAJobToItsOwnerAlone();
            theStatusAndThePageSayWhoCalled();

            weir.stop();
            assertThat(besideOriginals("alice", "seff", job).out()).isEqualTo("the real seff\n");
        }
    }

    private void theRealCommandAnswersWhileTheLedgerIsBehind() {
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofMillis(500)).until(() -> {
            Shell.Result result = besideOriginals("alice", "seff", job);
            assertThat(result.out()).isEqualTo("the real seff\n");
            return result.err().endsWith("behind: the ledger is behind\n");
        });
    }

    private void seffShowsAJobToItsOwnerAlone() {
        Shell.Result own = eventually("alice", result -> result.err().contains("answered by Weir"));
        String elapsed = lab.run("sacct", "-nXP", "-j", job, "-oElapsed").strip();
        assertThat(own.checked())
                .startsWith("Job ID: " + job + "\nCluster: lab\nUser/Group: alice/alice\nState: FAILED (exit code 3)\n")
                .contains("Nodes: 1\nCores per node: 2\n", "Job Wall-clock time: " + elapsed, "% of 300.00 MB");
        assertThat(site.run("alice", "seff", job)).isEqualTo(new Shell.Result(0, own.out(), ""));
        assertThat(site.run("root", "seff", job).out()).isEqualTo(own.out());
        assertThat(site.run("alice", "jobstats", job).out()).isEqualTo(own.out());

        assertThat(lab.runAs("bob", "sacct", "-n", "-j", job)).isEmpty();
        assertThat(eventually("bob", result -> result.err().contains("unknown_job"))
                        .out())
                .isEqualTo("the real seff\n");
        assertThat(site.run("bob", "seff", job)).isEqualTo(new Shell.Result(2, "", "Job not found.\n"));
        assertThat(site.run("bob", "jobstats", job))
                .isEqualTo(new Shell.Result(1, "", "jobstats: Weir knows no job " + job + "\n"));
    }

    private void theStatusAndThePageSayWhoCalled() {
        besideOriginals("bob", "seff", "-d", job);
        besideOriginals("bob", "jobstats", "--<script>");
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.cli("status").stdout())
                        .containsPattern("most calls.*bob 2 answered, \\d+ handed over")
                        .containsPattern("most RPCs by user.*root")
                        .containsPattern("most RPCs by type.*REQUEST_"));

        var page = Jsoup.parse(weir.get("/load").body());
        assertThat(page.select("#users tbody th").eachText()).contains("alice", "bob", "root");
        assertThat(page.select("#reasons tbody tr").eachText())
                .contains("jobstats option 1 Weir does not know the option --<script>");
        assertThat(page.select("#types tbody th").eachText()).contains("REQUEST_SUBMIT_BATCH_JOB");
    }

    /** Slurm's seff is in no package of Debian's, so these only say that they were called. */
    private void installOriginals() throws IOException {
        Path directory = Files.createDirectory(lab.dir().resolve("originals"));
        Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwxr-xr-x"));
        for (String name : List.of("seff", "jobstats")) {
            Shell.script(directory.resolve(name), "echo the real " + name);
        }
    }

    private Shell.Result eventually(String user, Predicate<Shell.Result> condition) {
        return await().atMost(TestWeir.PATIENCE)
                .pollInterval(Duration.ofMillis(500))
                .until(() -> besideOriginals(user, "seff", job), condition);
    }

    private Shell.Result besideOriginals(String user, String... command) {
        ProcessBuilder builder = site.command(user, true, List.of(command));
        builder.environment().merge("PATH", ":" + lab.dir().resolve("originals"), String::concat);
        builder.environment().put("WEIR_EXPLAIN", "1");
        return Shell.run(builder);
    }
}
