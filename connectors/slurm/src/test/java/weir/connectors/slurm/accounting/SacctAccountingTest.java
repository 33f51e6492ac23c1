package weir.connectors.slurm.accounting;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Step;

/** Answers that a real sacct gives only at unlucky moments. */
class SacctAccountingTest {
    private static final long END = 1_780_000_000;
    private static final List<Lookup> JOB = List.of(new Lookup("lab", 7L, false, 0L));
    private static final String JOB_LINE =
            "7~7~lab~alice~cpu~CANCELLED by 0~StartRecieved~0:0~1779999900~1780000000~00:00:00~~sim~";
    private static final String OPEN_STEP =
            "7.batch~7.batch~lab~~~CANCELLED~~0:0~1779999900~1780000000~00:00:00~~batch~";
    private static final String ENDED_STEP =
            "7.0~7.0~lab~~~FAILED~~1:0~1779999900~1779999990~00:01.500~energy=0~solver~";

    @TempDir
    Path dir;

    @Test
    void aJobIsNotSettledWhileAStepShowsItsEndAndNoUsage() throws Exception {
        var early = row(60, JOB_LINE, OPEN_STEP, ENDED_STEP);

        assertThat(early.getSettled()).isFalse();
        assertThat(early.getSteps().get(0).getEndTime()).isNull();
        assertThat(early.getSteps().get(0).getTotalCpuMicros()).isNull();
        assertThat(row(1, JOB_LINE, ENDED_STEP).getSettled()).isTrue();
        assertThat(row(120, JOB_LINE, OPEN_STEP, ENDED_STEP).getSettled()).isTrue();
    }

    @Test
    void theFirstJobAfterAStartWaitsForItsUsageLikeAnyOther() throws Exception {
        assertThat(row(60, JOB_LINE, OPEN_STEP).getSettled()).isFalse();
    }

    @Test
    void aSiteThatHasProvedToGatherNoUsageWaitsOnlyBriefly() throws Exception {
        String oldJob = JOB_LINE.replace("1780000000", "1779999800");
        String oldStep = OPEN_STEP.replace("1780000000", "1779999800");

        assertThat(row(5, oldJob, oldStep, JOB_LINE, OPEN_STEP).getSettled()).isFalse();
        assertThat(row(10, oldJob, oldStep, JOB_LINE, OPEN_STEP).getSettled()).isTrue();
        assertThat(row(10, oldJob, oldStep, ENDED_STEP, JOB_LINE, OPEN_STEP).getSettled())
                .isFalse();
    }

    @Test
    void aStepWithAnExitStatusHasEndedThoughItUsedNothing() throws Exception {
        assertThat(row(1, JOB_LINE, OPEN_STEP.replace("~0:0~", "~0:15~")).getSettled())
                .isTrue();
    }

    @Test
    void aRowThatSlurmdbdMadeUpIsNotSettledAndNamesNobody() throws Exception {
        String madeUp = JOB_LINE.replace("~alice~cpu~", "~root~~").replace("~sim~", "~allocation~");

        var early = row(5, madeUp);

        assertThat(early.getSettled()).isFalse();
        assertThat(early.getState()).isEqualTo("CANCELLED");
        assertThat(early.getJobName()).isNull();
        assertThat(early.getUserName()).isNull();
        assertThat(row(120, madeUp).getSettled()).isTrue();
        assertThat(row(5, JOB_LINE.replace("~sim~", "~allocation~")).getSettled())
                .isTrue();
    }

    @Test
    void aJobIsNotSettledBeforeItsStartRecordHasArrived() throws Exception {
        assertThat(row(5, JOB_LINE.replace("StartRecieved", "SchedMain"), ENDED_STEP)
                        .getSettled())
                .isFalse();
    }

    @Test
    void halfAnAnswerIsNoAnswer() throws Exception {
        var rows = new ArrayList<JobWithSteps>();
        var source = source(0, print(JOB_LINE) + "echo 'sacct: error: slurmdbd: Connection reset' >&2");

        assertThatThrownBy(() -> source.lookUp("lab", JOB, rows::add)).hasMessageContaining("Connection reset");
        assertThat(rows).isEmpty();
    }

    @Test
    void aSacctThatHangsIsEnded() throws Exception {
        var sacct = new Sacct("sleep", Duration.ofMillis(100));

        assertThatThrownBy(() -> sacct.text("6001"))
                .isInstanceOf(AccountingException.class)
                .hasMessageContaining("no answer");
        assertThat(ProcessHandle.current().children())
                .noneMatch(child -> child.info().commandLine().orElse("").endsWith("sleep 6001"));
    }

    @Test
    void afterDowntimeThePollCatchesUpInBoundedWindows() throws Exception {
        var source = source(86_400, "");
        var progress = source.poll("lab", Map.of("time", Long.toString(END)), row -> {});
        int calls = 1;
        for (; !progress.done(); calls++) {
            progress = source.poll("lab", progress.mark(), row -> {});
        }

        assertThat(calls).isEqualTo(4);
        assertThat(source.calls()).as("with --version and --helpformat").isEqualTo(6);
    }

    @Test
    void stepsThatEndedBeforeTheWindowAreReadToo() throws Exception {
        // As in slurmdbd, --starttime hides the step that ended before it.
        String answer = print(JOB_LINE) + "case \"$*\" in *starttime=2026-05-28T20:25:00*) " + print(ENDED_STEP)
                + ";; esac\n" + print(OPEN_STEP);
        long afterTheStep = END - 5;
        var page = new ArrayList<JobWithSteps>();

        source(600, answer).history("lab", 0, Map.of("time", Long.toString(afterTheStep)), page::add);
        var lookedUp = source(600, answer).lookUp("lab", List.of(new Lookup("lab", 7L, false, afterTheStep)));

        assertThat(List.of(page, lookedUp))
                .allSatisfy(rows -> assertThat(rows)
                        .singleElement()
                        .satisfies(job -> assertThat(job.row().getSteps())
                                .extracting(Step::getStepId)
                                .containsExactly("0", "batch")));
    }

    @Test
    void aRunWithinTheWindowIsReadOnce() throws Exception {
        var source = source(600, print(JOB_LINE, ENDED_STEP));

        assertThat(source.lookUp("lab", List.of(new Lookup("lab", 7L, false, END - 100))))
                .hasSize(1);
        assertThat(source.calls()).as("with --version and --helpformat").isEqualTo(3);
    }

    @Test
    void backfillAndPollNarrowTheirWindowsToMaxQueryTimeRange() throws Exception {
        var source = source(7200, maxQueryTimeRange(1800));
        var progress = source.history("lab", END, Map.of(), row -> {});
        for (int page = 0; page < 20 && !progress.done(); page++) {
            progress = source.history("lab", END, progress.mark(), row -> {});
        }
        assertThat(progress.done()).isTrue();

        var poll = source(7200, maxQueryTimeRange(1800));
        progress = new LiveAccounting.Progress(Map.of("time", Long.toString(END)), END, false);
        for (int page = 0; page < 20 && !progress.done(); page++) {
            progress = poll.poll("lab", progress.mark(), row -> {});
        }
        assertThat(progress.done()).isTrue();
    }

    @Test
    void aMaxQueryTimeRangeThatNoWindowFitsIsNamed() throws Exception {
        var source = source(0, maxQueryTimeRange(60));

        assertThatThrownBy(() -> source.poll("lab", Map.of(), row -> {}))
                .hasMessageContainingAll("MaxQueryTimeRange", "operator");
    }

    @Test
    void pageOfHistoryThatTurnsOutHugeIsAskedForAgainInAShorterWindow() throws Exception {
        var source = source(7200, "yes '" + JOB_LINE + "' | head -n 10001 | sed \"s/~/$delimiter/g\"");
        var mark = Map.of("time", Long.toString(END - 200));
        var rows = new ArrayList<JobWithSteps>();

        assertThat(source.history("lab", 0, mark, rows::add).mark()).isEqualTo(mark);
        assertThat(rows).isEmpty();
    }

    @Test
    void looksBackForAnEarlierEndOnlyUntilItFindsOneOrIsRefused() throws Exception {
        assertThat(source(0, print(JOB_LINE)).quietSince("lab", END)).isEqualTo(END);
        assertThat(source(0, maxQueryTimeRange(86_400)).quietSince("lab", END)).isEqualTo(END - 9 * 3600);
        assertThat(source(0, "").quietSince("lab", END)).isEqualTo(END - 585 * 3600);
    }

    private static String maxQueryTimeRange(long seconds) {
        return """
                for argument; do
                  case $argument in
                    --starttime=*) from=$(date -d "${argument#*=}" +%s) ;;
                    --endtime=*) to=$(date -d "${argument#*=}" +%s) ;;
                  esac
                done
                [ $((to - from)) -le LIMIT ] || { echo 'sacct: error: slurmdbd: Too wide of a date range in query' >&2; exit 1; }
                """.replace("LIMIT", Long.toString(seconds));
    }

    private AccountingRow row(long secondsAfterEnd, String... lines) throws Exception {
        var rows = source(secondsAfterEnd, print(lines)).lookUp("lab", JOB);
        return rows.get(rows.size() - 1).row();
    }

    private static String print(String... lines) {
        return "printf '%s\\n' '" + String.join("' '", lines) + "' | sed \"s/~/$delimiter/g\"\n";
    }

    private SacctAccounting source(long secondsAfterEnd, String answer) throws IOException {
        Path program = Files.writeString(Files.createTempFile(dir, "sacct", ""), """
                #!/bin/sh
                for argument; do
                  case $argument in
                    --version) echo slurm 22.05.8; exit ;;
                    --helpformat) echo JobID JobIDRaw Cluster State Flags Start End TotalCPU TRESUsageInTot ExitCode JobName Partition User; exit ;;
                    --delimiter=*) delimiter=${argument#*=} ;;
                  esac
                done
                """ + answer);
        Files.setPosixFilePermissions(program, PosixFilePermissions.fromString("rwx------"));
        var clock = Clock.fixed(Instant.ofEpochSecond(END + secondsAfterEnd), ZoneOffset.UTC);
        return new SacctAccounting(
                new SacctAccounting.Settings(program.toString(), Duration.ofMinutes(4), null), clock);
    }
}
