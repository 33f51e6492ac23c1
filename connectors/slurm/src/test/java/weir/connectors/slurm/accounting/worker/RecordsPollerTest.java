package weir.connectors.slurm.accounting.worker;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.ImmutableList;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.slurm.SlurmPrograms;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.ClusterRecords;
import weir.schemas.avro.NodeEvent;
import weir.streams.views.accounts.AccountTree;

class RecordsPollerTest {
    @Test
    void lookupsGoOnWhileSacctmgrHangs() throws InterruptedException {
        Clock clock = Clock.systemUTC();
        var monitoring = new Monitoring(clock);
        var gate = new AccountingGate("sql", Rate.perSecond(100), clock, monitoring);
        var keys = ImmutableList.<Setting<?>>builder()
                .addAll(AccountingSettings.ALL)
                .addAll(SlurmPrograms.ALL)
                .build();
        var sacctmgr = new HangingSacctmgr();
        // Nothing is read, so nothing is appended to a log.
        var poller = new RecordsPoller(
                sacctmgr,
                gate,
                AccountingSettings.read(Config.of(keys), false),
                Duration.ofDays(1),
                null,
                clock,
                monitoring);
        var poll = new FutureTask<>(poller::poll);
        var lookup = new FutureTask<>(() -> gate.ask(AccountingGate.Purpose.LOOKUP, now -> "answered"));
        try {
            new Thread(poll).start();
            sacctmgr.calls.acquire();
            new Thread(lookup).start();

            assertThat(lookup).succeedsWithin(Duration.ofMinutes(1)).isEqualTo("answered");
        } finally {
            poll.cancel(true);
        }
    }

    private static final class HangingSacctmgr implements ClusterRecords {
        final Semaphore calls = new Semaphore(0);

        @Override
        public Map<String, AccountTree> accountTrees() throws InterruptedException {
            calls.release();
            new Semaphore(0).acquire();
            throw new AssertionError("only an interrupt ends the call");
        }

        @Override
        public List<String> clusters() throws AccountingException {
            throw AccountingException.outage("no answer", null);
        }

        @Override
        public List<NodeEvent> nodeEvents(String cluster, long since) throws AccountingException {
            throw AccountingException.outage("no answer", null);
        }
    }
}
