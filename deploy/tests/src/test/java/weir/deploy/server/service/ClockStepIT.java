package weir.deploy.server.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.time.Instant;
import java.time.ZonedDateTime;
import java.time.format.DateTimeFormatter;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;

/** Steps the time of day under a whole Weir with its broker, by libfaketime, and leaves the monotonic clock alone. */
class ClockStepIT {
    private final MadeUpJobs jobs = new MadeUpJobs();
    private final SmtpServer smtp = SmtpServer.start();
    private final TestWeir weir =
            TestWeir.create().set(smtp.settings()).set("kafka.partitions", 1).set("stats.window", "200ms");

    @TempDir
    private Path directory;

    @AfterEach
    void stop() {
        weir.close();
        smtp.close();
    }

    @Test
    void mailGoesThroughADayAheadAndAStepBackFarLongerThanAnyPatience() throws IOException {
        Path offset = Files.writeString(directory.resolve("offset"), "+0");
        weir.env(
                        "LD_PRELOAD",
                        Shell.run("faketime", "-m", "-f", "+0", "printenv", "LD_PRELOAD")
                                .checked()
                                .strip())
                .env("FAKETIME_TIMESTAMP_FILE", offset.toString())
                .env("FAKETIME_CACHE_DURATION", "1")
                .env("FAKETIME_DONT_FAKE_MONOTONIC", "1")
                .env("FAKETIME_FORCE_MONOTONIC_FIX", "0")
                .startProcess();
        int job = 0;

        for (int hours : new int[] {24, 0, -1}) {
            step(offset, hours);
            weir.log().append(jobs.ended(++job));
            weir.cli("wait", "--timeout", PATIENCE.toSeconds() + "s", "" + job).ok();
            weir.log().append(weir.topics().mailRequests(), "lab/" + job, jobs.mail(job));
            weir.log().flush();
            assertThat(smtp.awaitMails(job).get(job - 1).text()).contains("50.00%");
        }

        assertThat(weir.output()).contains("connects to Kafka again").doesNotContain("failed and starts again");
        assertThat(weir.read(weir.topics().events()))
                .as("no tick has charged for the day ahead")
                .allMatch(entry ->
                        entry.timestamp() < Instant.now().plusSeconds(60).toEpochMilli());
    }

    /** Returns once the HTTP server, which reads the host's clock itself, shows the step. */
    private void step(Path file, int hours) throws IOException {
        Path draft = Files.writeString(directory.resolve("draft"), (hours < 0 ? "" : "+") + hours + "h");
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
        await().atMost(PATIENCE).until(() -> {
            var shown = ZonedDateTime.parse(
                    weir.get("/health/ready").headers().firstValue("Date").orElseThrow(),
                    DateTimeFormatter.RFC_1123_DATE_TIME);
            return Math.round(Duration.between(Instant.now(), shown).toMinutes() / 60.0) == hours;
        });
    }
}
