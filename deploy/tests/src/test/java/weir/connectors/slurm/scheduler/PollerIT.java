package weir.connectors.slurm.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;

class PollerIT {
    @TempDir
    Path dir;

    @Test
    void ofTwoAgentsOfOneClusterOnePollsAndTheOtherTakesOver() throws IOException {
        try (TestWeir broker = TestWeir.create().roles(ServiceRole.AGENT).start();
                TestWeir primary = agent("primary", broker);
                TestWeir backup = agent("backup", broker)) {
            await().atMost(TestWeir.PATIENCE).until(() -> polls("primary") + polls("backup") >= 3);
            long[] before = {polls("primary"), polls("backup")};
            await().atMost(TestWeir.PATIENCE)
                    .until(() -> polls("primary") + polls("backup") >= before[0] + before[1] + 2);

            boolean primaryPolls = polls("primary") > before[0];
            assertThat(List.of(primaryPolls, polls("backup") > before[1])).containsExactlyInAnyOrder(true, false);

            (primaryPolls ? primary : backup).stop();
            await().atMost(TestWeir.PATIENCE)
                    .until(() -> primaryPolls ? polls("backup") > before[1] : polls("primary") > before[0]);
        }
    }

    private TestWeir agent(String name, TestWeir broker) throws IOException {
        return TestWeir.create()
                .brokerOf(broker)
                .roles(ServiceRole.AGENT)
                .set("roles", "agent")
                .set("scheduler.source", "cli")
                .set("scheduler.interval", "1s")
                .set(
                        "scheduler.bin-dir",
                        RecordedSlurm.in(Files.createDirectory(dir.resolve(name)))
                                .directory())
                .start();
    }

    private long polls(String agent) throws IOException {
        Path calls = dir.resolve(agent).resolve("calls");
        return Files.exists(calls)
                ? Files.readAllLines(calls).stream().filter("squeue"::equals).count()
                : 0;
    }
}
