package weir.connectors.notify.mail;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Duration;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import weir.connectors.slurm.accounting.SacctFile;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.CallFiles;
import weir.connectors.slurm.spool.RecordedCalls;
import weir.connectors.slurm.spool.Spool;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Captures;
import weir.schemas.testing.Checkout;

/** Plays Slurm's part towards a whole Weir: hook calls go through the spool, and accounting's rows into the log. */
record RecordedCluster(TestWeir weir) {

    List<Call> spool(String capture) throws IOException {
        List<Call> calls = RecordedCalls.read(Captures.open(capture));
        for (Call call : calls) {
            CallFiles.write(call, weir.spoolDir());
        }
        return calls;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    void account(String cluster, String sacctOutput) throws IOException {
        try (var in = new ByteArrayInputStream(sacctOutput.getBytes(UTF_8))) {
            for (var event : SacctFile.events(in, cluster, ZoneOffset.UTC)) {
                event.setImported(false);
                weir.log().append(event);
            }
        }
        weir.log().flush();
    }

    /** Runs the hook as slurmctld runs MailProg. */
    void mailProg(String subject, String recipient, Map<String, String> env) {
        var hook = new ProcessBuilder(Checkout.path("deploy/hooks/weir-hook").toString(), "-s", subject, recipient);
        hook.environment().clear();
        hook.environment().putAll(env);
        hook.environment().put("WEIR_SPOOL", weir.spoolDir().toString());
        Shell.run(hook).checked();
    }

    /** Returns once the dispatcher knows all that was said, so that no mail's deadline races with it. */
    void awaitKnown() {
        await().atMost(TestWeir.PATIENCE)
                .until(() -> new Spool(weir.spoolDir()).list().isEmpty());
        assertThat(weir.service().ledger().awaitFolded(TestWeir.PATIENCE)).isTrue();
        var jobs = weir.topics().jobs();
        Map<Integer, Long> ends = weir.log().endOffsets(jobs);
        await().atMost(TestWeir.PATIENCE).pollInterval(Duration.ofMillis(100)).until(() -> {
            var committed = weir.log().committed(weir.topics().prefix() + "dispatcher", jobs.name());
            // The last offset is a transaction's marker.
            return ends.entrySet().stream()
                    .allMatch(end -> committed.getOrDefault(end.getKey(), 0L) >= end.getValue() - 1);
        });
    }
}
