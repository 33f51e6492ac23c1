package weir.deploy.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class FaultRunIT {
    @Test
    void nothingIsLostOrDoubledWhileThingsBreak() throws Exception {
        try (var run = new FaultRun(1, 30)) {
            var faults = List.of(FaultRun.Fault.KILL_BROKER, FaultRun.Fault.WIPE_STATE, FaultRun.Fault.SMTP_DOWN);

            assertThat(run.play(240, faults, remark -> {}).jobs()).isEqualTo(240);
        }
    }
}
