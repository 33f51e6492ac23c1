package weir.deploy.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.CallFiles;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Topic;

/** Reads from the broker's system calls what a power cut would leave at each moment. */
class PowerCutIT {
    private static final Pattern CALL =
            Pattern.compile("(\\d+) +(\\w+)\\((?:\\d+<.*?/kafka/([^/>]+)/\\d+\\.log>)?(.*)");
    private static final Pattern SYNC_RESUMED = Pattern.compile("(\\d+) +<\\.\\.\\. f(?:data)?sync resumed>.*= 0");
    private static final int JOBS = 20;

    /** By partition, whether all that was written to its log has been synced. */
    private final Map<String, Boolean> synced = new HashMap<>();

    private final List<Map<String, Boolean>> atEachDeletion = new ArrayList<>();

    @Test
    void factsAreOnDiskBeforeTheirFileIsDeletedOrTheirWriterGoesOn(@TempDir Path directory) throws IOException {
        Path trace = directory.resolve("trace");
        var jobs = new MadeUpJobs();
        try (TestWeir weir = TestWeir.create().set("roles", "agent").set("kafka.partitions", 1)) {
            Files.createDirectories(weir.spoolDir());
            for (long job = 1; job <= JOBS; job++) {
                for (Call call : jobs.endCalls(job)) {
                    CallFiles.write(call, weir.spoolDir());
                }
            }
            Files.writeString(weir.spoolDir().resolve("damaged.call"), "not a call");
            weir.under(
                            "strace",
                            "-D",
                            "-f",
                            "--seccomp-bpf",
                            "-qq",
                            "-y",
                            "-s",
                            "0",
                            "-o",
                            trace.toString(),
                            "-e",
                            "signal=none",
                            "-e",
                            "trace=write,writev,pwrite64,fsync,fdatasync,unlink,unlinkat")
                    .startProcess();

            await().atMost(PATIENCE).until(() -> read(trace) == 2 * JOBS + 1);
            assertThat(atEachDeletion)
                    .allSatisfy(logs -> assertThat(logs)
                            .containsEntry("weir.events-0", true)
                            .containsEntry("weir.mail-requests-0", true)
                            .containsEntry("weir.rejected-0", true));

            var topics = weir.topics();
            for (Topic<?> topic :
                    List.of(topics.events(), topics.clusterFacts(), topics.deliveries(), topics.outbox())) {
                weir.log().append(topic, "acknowledged", null).join();
                read(trace);
                assertThat(synced).containsEntry(topic.name() + "-0", true);
            }

            weir.log().append(topics.jobs(), "lab/1/1", null).join();
            await().atMost(PATIENCE).untilAsserted(() -> {
                read(trace);
                assertThat(synced).as("the rest follows by itself").containsEntry("weir.jobs-0", true);
            });
        }
    }

    /** Returns the number of spool files deleted. */
    private int read(Path trace) throws IOException {
        synced.clear();
        atEachDeletion.clear();
        var syncing = new HashMap<String, String>();
        for (String line : Files.readAllLines(trace)) {
            Matcher call = CALL.matcher(line);
            Matcher resumed = SYNC_RESUMED.matcher(line);
            if (resumed.matches() && syncing.containsKey(resumed.group(1))) {
                synced.put(syncing.remove(resumed.group(1)), true);
            } else if (call.matches() && call.group(3) != null) {
                boolean sync = call.group(2).endsWith("sync");
                synced.put(call.group(3), sync && (line.endsWith("= 0") || synced.getOrDefault(call.group(3), false)));
                if (sync && line.endsWith("<unfinished ...>")) {
                    syncing.put(call.group(1), call.group(3));
                }
            } else if (call.matches() && call.group(2).startsWith("unlink") && line.contains(".call\"")) {
                atEachDeletion.add(Map.copyOf(synced));
            }
        }
        return atEachDeletion.size();
    }
}
