package weir.deploy.service;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class SpareMemoryTest {
    private Instant now = Instant.EPOCH;
    private Duration cpu = Duration.ZERO;
    private int givings;
    private final SpareMemory memory = new SpareMemory(() -> cpu, () -> givings++);

    @Test
    void memoryGoesBackOnceAfterEachBurstAndNeverDuringOne() {
        run(120, 900);
        assertThat(givings).isZero();

        run(120, 15);
        assertThat(givings).isEqualTo(1);

        run(30, 900);
        run(120, 15);
        assertThat(givings).isEqualTo(2);
    }

    private void run(int seconds, int cpuMillisEach) {
        for (int second = 0; second < seconds; second++) {
            now = now.plusSeconds(1);
            cpu = cpu.plusMillis(cpuMillisEach);
            memory.check(now);
        }
    }
}
