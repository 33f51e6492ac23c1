package weir.deploy.tests.releases;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.slurm.accounting.worker.RecordedDatabase;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.CallFiles;
import weir.connectors.slurm.spool.RecordedCalls;
import weir.schemas.testing.Captures;

/**
 * Plays the mixed workload as Slurm 26.05 ran it to a Weir of each mode. To play another recording, such as one that
 * {@link SlurmReleaseIT} left, name its directory in WEIR_RECORDING.
 */
class RecordedReleaseIT {
    @TempDir
    static Path dir;

    private static Recording recording;
    private static RecordedDatabase database;
    private static Weirs weirs;

    @BeforeAll
    static void play() throws IOException {
        String other = System.getenv("WEIR_RECORDING");
        recording = new Recording(other == null ? Captures.path("slurm-26.05") : Path.of(other));
        recording.installCommands(Files.createDirectory(dir.resolve("bin")));
        database = new RecordedDatabase(
                dir,
                Files.writeString(dir.resolve("tables.sql"), "SET NAMES utf8mb4;\n" + recording.text("tables.sql")));
        weirs = new Weirs();
        weirs.start(dir.resolve("bin"), database.settings());
        for (Call call : RecordedCalls.read(recording.open("hooks.jsonl"))) {
            for (Mode mode : Mode.values()) {
                if (mode == Mode.SQL || !call.env().containsKey("JOBSTATE")) {
                    CallFiles.write(call, weirs.get(mode).spoolDir());
                }
            }
        }
        weirs.get(Mode.RELAY)
                .cli("ingest", recording.file("wire.dbdcap").toString())
                .ok();
        // The recording is older than the first poll looks back.
        String began = Listing.parse(recording.text("sacct")).rows().get(0).get("Submit");
        Stream.of(Mode.SACCT, Mode.SQL)
                .forEach(mode ->
                        weirs.get(mode).cli("backfill", "--since", began).ok());
    }

    @AfterAll
    static void stop() {
        try (var first = database;
                var second = weirs) {
            // Either may be missing after a failed start.
        }
    }

    @Test
    void everyColumnOfEveryRunAndStepIsSaccts() throws IOException {
        // Weir names a group as its own host does, which need not be as the recorded one did.
        Listing sacct = Listing.parse(recording.text("sacct")).without("Group");

        assertThat(sacct.runs()).hasSizeGreaterThan(45);
        weirs.awaitNo((mode, weir) -> sacct.differences(weir, mode));
    }

    @Test
    void usageIsSreports() throws IOException {
        Listing sacct = Listing.parse(recording.text("sacct"));
        var sreport = new UsageReport(recording.text("sreport"));

        weirs.awaitNo((mode, weir) -> sreport.differences(weir, sacct));
    }
}
