package weir.deploy.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.spool.Call;
import weir.connectors.spool.CallFiles;
import weir.connectors.spool.RecordedCalls;
import weir.deploy.testing.TestWeir;
import weir.schemas.testing.Captures;

/** A whole Weir that brings no server of its own. */
class SiteIT {
    @Test
    void epilogIsCompletedFromTheSitesDatabaseThroughTheSitesKafkaAndRegistry(@TempDir Path dir) throws IOException {
        try (var site = new Site();
                TestWeir weir = TestWeir.create()) {
            site.serve(weir, dir)
                    .set("kafka.partitions", 1)
                    .set("stats.window", "200ms")
                    .set("accounting.poll", false)
                    .start();

            for (Call epilog : RecordedCalls.read(Captures.open("slurm-22.05/hooks/EpilogSlurmctld.jsonl"))) {
                CallFiles.write(epilog, weir.spoolDir());
            }

            // The epilog of a job that timed out says exit code 0:0 and no state, so only the database knows this.
            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(
                            () -> assertThat(weir.cli("jobs", "-a", "-nPX", "-j", "3", "-o", "JobName,State,Timelimit")
                                            .stdout())
                                    .isEqualTo("timeout|TIMEOUT|00:01:00\n"));
        }
    }
}
