package weir.deploy.server.demo.madeup;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import weir.deploy.server.demo.madeup.JobKind.Request;

class MadeUpSchedulerTest {
    private static final long BEGAN = 1_800_000_000;
    private static final long HOUR = 3600;

    private final MadeUpScheduler scheduler = new MadeUpScheduler(new JobKind.Owner("me", 1000, "physics"), BEGAN);

    @Test
    void theFirstHalfHourHasAQueueAnIdleGpuAndANodeDown() {
        for (long now = BEGAN; now <= BEGAN + HOUR / 2; now += 60) {
            scheduler.advanceTo(now);

            assertThat(scheduler.jobs(job -> job.start() == 0))
                    .extracting(MadeUpJob::reason)
                    .contains("Resources", "JobHeldUser");
            assertThat(scheduler.jobs(job -> job.isRunning() && job.secondsAt(BEGAN) > HOUR))
                    .extracting(job -> job.kind().name())
                    .contains("notebook");
            assertThat(scheduler.outageOf("c02")).isPresent();
        }
        assertThat(scheduler.jobs(job -> job.submit() > BEGAN && job.end() > 0)).hasSizeGreaterThan(20);
    }

    @Test
    void noNodeHoldsMoreThanItHasAndTheQueueStaysShort() {
        for (long now = BEGAN; now < BEGAN + 60 * HOUR; now += HOUR) {
            scheduler.advanceTo(now);
            List<MadeUpJob> unfinished = scheduler.jobs(job -> job.end() == 0);

            assertThat(unfinished).hasSizeBetween(1, 100);
            for (MadeUpNode node : MadeUpNode.ALL) {
                boolean isDown = scheduler.outageOf(node.name()).isPresent();
                assertThat(node.held(unfinished, Request::cpus)).isLessThanOrEqualTo(isDown ? 0 : node.cpus());
                assertThat(node.held(unfinished, Request::memoryGib)).isLessThanOrEqualTo(node.memoryGib());
                assertThat(node.held(unfinished, Request::gpus)).isLessThanOrEqualTo(node.gpus());
            }
        }
    }
}
