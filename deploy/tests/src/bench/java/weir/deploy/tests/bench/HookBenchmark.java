package weir.deploy.tests.bench;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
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
 * each and flatter the ratio. The optional argument is the number of calls.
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
        int calls = args.length > 0 ? Integer.parseInt(args[0]) : 2000;
        try (TestWeir weir = TestWeir.create()) {
            var spool = new Spool(weir.spoolDir());
            spool.create();
            Path empty = Files.write(weir.dataDir().resolveSibling("empty"), "#!/bin/sh\n".getBytes(UTF_8));
            Files.setAttribute(empty, "unix:mode", 0755);

            System.out.println("              empty script          weir-hook    ratio of\n"
                    + "            median     p99     median     p99     medians");
            measure("stopped", empty, spool, calls);
            weir.startProcess();
            await().atMost(TestWeir.PATIENCE).until(() -> spool.list().isEmpty());
            measure("running", empty, spool, calls);
            await().atMost(TestWeir.PATIENCE).until(() -> spool.list().isEmpty());
            long heard = weir.read(weir.topics().events()).stream()
                    .filter(entry -> entry.value().getBody() instanceof HookCall)
                    .count();
            System.out.println(heard + " of " + 2 * calls + " calls reached Kafka. Times are in microseconds.");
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
        List<String[]> rows =
                Shell.run(bash).checked().lines().map(line -> line.split(" ")).toList();
        long[] base = column(rows, 0);
        long[] hook = column(rows, 1);
        int median = calls / 2;
        int p99 = calls * 99 / 100;
        System.out.printf(
                Locale.ROOT,
                "%-10s %7d %7d    %7d %7d    %8.2f%n",
                label,
                base[median],
                base[p99],
                hook[median],
                hook[p99],
                (double) hook[median] / base[median]);
    }

    private static long[] column(List<String[]> rows, int index) {
        long[] values =
                rows.stream().mapToLong(row -> Long.parseLong(row[index])).toArray();
        Arrays.sort(values);
        return values;
    }
}
