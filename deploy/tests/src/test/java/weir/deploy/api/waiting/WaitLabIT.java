package weir.deploy.api.waiting;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestWeir;

/** {@code weir wait} on a real Slurm, heard through the hooks and accounting. */
class WaitLabIT {
    private TestWeir weir;

    @Test
    void waitersLearnOfAStartAnEndAFailureAndACancellationWhilePending() throws Exception {
        try (TestWeir service = TestWeir.create();
                Lab lab = Lab.create().hooks(service.spoolDir()).start()) {
            weir = service.set(lab.sqlSettings())
                    .set(Map.of("accounting.poll-interval", "2s", "stats.window", "500ms"))
                    .start();
            long good = lab.sbatch("alice", "--hold", "-w", "c2", "--wrap", "sleep 1");
            long never = lab.sbatch("bob", "--hold", "--wrap", "true");
            long array = lab.sbatch("alice", "--array=1-4%2", "--wrap", "test $SLURM_ARRAY_TASK_ID != 3");
            var started = await(good + " --until started");
            var finished = await(good + "");
            var cancelled = await(never + " --until started");
            var tasks = await(array + "");
            var oneTask = await(array + "_4");

            lab.run("scontrol", "release", String.valueOf(good));
            lab.run("scancel", String.valueOf(never));

            assertThat(result(started).ok()).isEqualTo("c2\n");
            assertThat(result(finished).ok()).endsWith(good + " COMPLETED\n");
            assertThat(result(cancelled).exitCode()).isOne();
            assertThat(result(cancelled).stderr()).endsWith(never + " CANCELLED\n");
            assertThat(result(oneTask).ok()).endsWith(array + "_4 COMPLETED\n");
            assertThat(result(tasks).exitCode()).isOne();
            assertThat(result(tasks).stdout())
                    .contains(
                            array + "_1 COMPLETED",
                            array + "_2 COMPLETED",
                            array + "_3 FAILED",
                            array + "_4 COMPLETED");
        }
    }

    private Future<TestWeir.Result> await(String arguments) {
        return CompletableFuture.supplyAsync(
                () -> weir.cli(("wait " + arguments).split(" ", -1)), task -> new Thread(task).start());
    }

    private static TestWeir.Result result(Future<TestWeir.Result> waiter) throws Exception {
        return waiter.get(TestWeir.PATIENCE.toSeconds(), SECONDS);
    }
}
