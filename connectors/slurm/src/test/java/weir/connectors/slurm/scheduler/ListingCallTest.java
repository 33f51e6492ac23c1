package weir.connectors.slurm.scheduler;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ListingCallTest {
    private static final String HEADER = "JOBID#JOBID#STATE#UID#NAME#\n";
    private static final ListingCall NAMES = new ListingCall(ListingCall.Mode.BY_NAME, Map.of("Name", 'j'), null, true);

    @TempDir
    Path dir;

    @Test
    void aNameKeepsEveryByteAndForgesNoLine() throws Exception {
        QueueListing listing = run("""
                for word; do case $word in --Format=*) end=${word##*:0} ;; esac; done
                printf "%s$end" JOBID JOBID STATE UID NAME; echo
                printf "%s$end" 7 7 RUNNING 1000 "$(printf 'a|\\r\\n8|8|RUNNING|0|\\377\\r')"; echo""");

        assertThat(listing.jobs()).extracting(job -> job.value("Name")).containsExactly("a|\r\n8|8|RUNNING|0|\u00ff\r");
    }

    @Test
    void aComplaintIsAFailureEvenWithStatusZero() {
        assertThatIOException()
                .isThrownBy(() -> run("echo 'slurm_load_jobs error: Socket timed out' >&2"))
                .withMessageContaining("Socket timed out");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                HEADER + "7#7#RUNNING#10",
                HEADER + "what?\n7#7#RUNNING#0#a#\n",
                HEADER + "7#7-1#RUNNING#0#a#\n"
            })
    void noLineIsPassedOver(String output) {
        assertThatIOException().isThrownBy(() -> parse(output));
    }

    @Test
    void tasksThatShareARecordAreKeptAsOne() throws Exception {
        var output = new StringBuilder(HEADER).append("9#7_0#PENDING#0#a#\n");
        for (int task = 1; task <= 50_000; task++) {
            output.append("7#7_").append(task).append("#PENDING#0#a#\n");
        }

        assertThat(parse(output.toString()).jobs())
                .extracting(job -> job.id() + " " + job.form() + " " + job.tasks())
                .containsExactly("9 TASK ", "7 TASKS 1-50000");
    }

    private QueueListing run(String squeue) throws Exception {
        CannedSlurm.in(dir, "lab").script("squeue", squeue);
        return NAMES.run(new SlurmCommands(Optional.of(dir), Duration.ofMinutes(1)));
    }

    private static QueueListing parse(String output) throws IOException {
        return NAMES.parse(new SqueueRows("#"), SchedulerOutput.reader(output));
    }
}
