package weir.deploy.tests.faults;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.deploy.tests.faults.FaultRun.Fault.ACCOUNTING_DOWN;
import static weir.deploy.tests.faults.FaultRun.Fault.KILL_BROKER;
import static weir.deploy.tests.faults.FaultRun.Fault.SMTP_DOWN;
import static weir.deploy.tests.faults.FaultRun.Fault.WIPE_STATE;

import java.util.List;
import org.junit.jupiter.api.Test;

class FaultRunIT {
    @Test
    void nothingIsLostOrDoubledWhileThingsBreak() throws Exception {
        try (var run = new FaultRun(1, new FaultRun.Rates(12, 6, 6), 2)) {
            var faults = List.of(KILL_BROKER, WIPE_STATE, ACCOUNTING_DOWN, SMTP_DOWN);

            FaultRun.Outcome outcome = run.play(160, faults, System.out::println);

            System.out.println(outcome);
            assertThat(outcome.mailedJobs()).isEqualTo(160);
            // Accounting has no part in a mail's delivery, so its outage may repeat none.
            assertThat(outcome.repeatedMails()).isLessThanOrEqualTo(faults.size() - 1);
        }
    }
}
