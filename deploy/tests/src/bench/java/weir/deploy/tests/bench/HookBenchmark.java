package weir.deploy.tests.bench;

import static com.google.common.base.Preconditions.checkState;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.RecordedCalls;
import weir.connectors.slurm.spool.Spool;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.HookCall;
import weir.schemas.testing.Captures;
import weir.schemas.testing.Checkout;

/**
 * What a call of weir-hook costs slurmctld, against an empty shell script with the same environment. The two take
 * turns, so that both meet the same load. Bash times them, since starting a process from Java would add a fixed cost to
 * each and flatter the ratio.
 */
public final class HookBenchmark {
    private static final String LOOP = """
            for ((n = 1; n <= $2; n++)); do
              export SLURM_JOB_ID=$n
              a=$EPOCHREALTIME; "$0"; b=$EPOCHREALTIME; "$1"; c=$EPOCHREALTIME
              echo $((${b/./} - ${a/./})) $((${c/./} - ${b/./}))
            done
            """;

    private HookBenchmark() {}

    public static void main(String[] args) throws IOException {
        int calls = Arguments.of("hook [CALLS]", args).number(0, 2000);
        try (TestWeir weir = TestWeir.create()) {
            var spool = new Spool(weir.spoolDir());
            spool.create();
            Path empty = Files.write(weir.dataDir().resolveSibling("empty"), "#!/bin/sh\n".getBytes(UTF_8));
            Files.setAttribute(empty, "unix:mode", 0755);

            measure("stopped", empty, spool, calls);
            try (var daemon = new Daemon(weir, Map.of())) {
                await().atMost(TestWeir.PATIENCE).until(() -> spool.list().isEmpty());
                measure("running", empty, spool, calls);
                await().atMost(TestWeir.PATIENCE).until(() -> spool.list().isEmpty());
                long heard = weir.read(weir.topics().events()).stream()
                        .filter(entry -> entry.value().getBody() instanceof HookCall)
                        .count();
                checkState(heard == 2L * calls, "%s of %s calls reached Kafka", heard, 2 * calls);
            }
        }
    }

    private static void measure(String label, Path empty, Spool spool, int calls) throws IOException {
        Call epilog = RecordedCalls.read(Captures.open("slurm-25.11/mixed/epilog.jsonl"))
                .get(0);
        var bash = new ProcessBuilder(
                "/bin/bash",
                "-c",
                LOOP,
                empty.toString(),
                Checkout.path("deploy/hooks/weir-hook").toString(),
                String.valueOf(calls));
        bash.environment().clear();
        bash.environment().putAll(epilog.env());
        bash.environment().put("WEIR_SPOOL", spool.dir().toString());
        var base = new Samples();
        var hook = new Samples();
        Shell.run(bash).checked().lines().map(line -> line.split(" ")).forEach(micros -> {
            base.add(Long.parseLong(micros[0]) / 1e3);
            hook.add(Long.parseLong(micros[1]) / 1e3);
        });
        Row.of("A call of the hook while Weir is %s", label)
                .compare("%.2f ms", hook, "an empty script", base)
                .print();
    }
}
