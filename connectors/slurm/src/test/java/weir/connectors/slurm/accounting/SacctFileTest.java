package weir.connectors.slurm.accounting;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Step;
import weir.schemas.testing.Captures;

class SacctFileTest {
    private static final String CLEAN = """
            JobID|User|State|Submit|Start|End|AllocTRES|MaxRSS|JobName
            11|ada|COMPLETED|1780000000|1780000005|1780000065|cpu=2,mem=4G||sim
            11.0||COMPLETED|1780000005|1780000005|1780000065|cpu=2,mem=4G|100K|solver
            12|bo|FAILED|1780000001|1780000006|1780000016|cpu=1,mem=1G||1,3-diol
            """;

    private static final class Read implements SacctFile.Sink {
        final List<JobWithSteps> rows = new ArrayList<>();
        final List<String> problems = new ArrayList<>();

        @Override
        public void row(JobWithSteps row) {
            rows.add(row);
        }

        @Override
        public void problem(long line, String reason) {
            problems.add(line + ": " + reason);
        }

        AccountingRow job(long id) {
            return rows.stream()
                    .filter(row -> row.jobId() == id)
                    .findFirst()
                    .orElseThrow()
                    .row();
        }
    }

    @Test
    void everyColumnOfSlurm2205WithAnAwkwardNameMidRow() throws IOException {
        var read = read(Captures.bytes("slurm-22.05/cli/sacct-all.psv"), ZoneOffset.UTC);

        assertThat(read.problems).isEmpty();
        assertThat(read.rows).hasSize(20).allMatch(row -> row.cluster().equals("lab"));
        assertThat(read.job(13).getJobName()).startsWith("it's `odd` | a\\b $HOME `id`; é日本🧪\n");
        assertThat(read.job(13).getComment()).isEqualTo("c|o'm\"m\nent é");
        assertThat(read.job(13).getWorkDir()).isEqualTo("/home/alice");
        assertThat(read.job(1).getStartTime()).isEqualTo(1798194807);
        assertThat(read.job(15).getCancelledBy()).isEqualTo(1002);
        assertThat(read.job(10).getHetJobId()).isEqualTo(9);
        assertThat(read.job(18).getArrayTaskId()).isEqualTo(2);
        assertThat(read.job(11).getSteps())
                .extracting(Step::getStepId, Step::getExitCode)
                .containsExactly(tuple("batch", 0L), tuple("0", 0L), tuple("1", 7L), tuple("2", 0L));
    }

    @Test
    void slurm2511WithTheNameLast() throws IOException {
        var read = read(Captures.bytes("slurm-25.11/mixed/sacct.psv"), ZoneOffset.UTC);

        assertThat(read.problems).isEmpty();
        assertThat(read.job(18).getJobName()).isEqualTo("a|b");
        assertThat(read.job(23).getJobName()).endsWith("\nBcc: x@example.org");
        assertThat(read.job(12).getArrayTasks()).isEqualTo("1-50");
        assertThat(read.job(12).getStartTime()).isZero();
        assertThat(read.job(12).getNodeList()).isEmpty();
        assertThat(read.job(2).getDbIndex()).isEqualTo(3442591466762720256L);
        assertThat(read.job(2).getSteps())
                .extracting(Step::getTotalCpuMicros, Step::getTotalRssBytes)
                .containsExactly(tuple(2_435_000L, 88200L * 1024));
    }

    @Test
    void theColumnsThatJobstatsAsksForLeaveTheRestUnknown() throws IOException {
        var read = read(Captures.bytes("slurm-22.05/cli/sacct-jobstats.psv"), ZoneOffset.UTC);

        assertThat(read.problems).isEmpty();
        assertThat(read.job(1).getSubmitTime()).isNull();
        assertThat(read.job(1).getNodeList()).isNull();
        assertThat(read.rows.get(0).eventsOfFile().get(0).getStamp()).isEqualTo(1798194816_000000L);
    }

    @Test
    void jobsThatNeverRanAndComponentsNeedNoRawId() throws IOException {
        var read = read("""
                JobID|Start|End|State|TimelimitRaw|NodeList
                7000_[1-5]|None|2026-03-02T12:58:39|CANCELLED by 1001|Partition_Limit|None assigned
                7003+1|2026-03-02T12:58:39|Unknown|RUNNING|UNLIMITED|c1
                7010_2|2026-03-02T12:58:39|Unknown|RUNNING|10|c1
                """);

        assertThat(read.job(7000).getTimeLimit()).isEqualTo("Partition_Limit");
        assertThat(read.job(7004).getEndTime()).isNull();
        assertThat(read.problems).singleElement().asString().startsWith("4: ").contains("add JobIDRaw");
    }

    @Test
    void noNameHarmsItsJobOrAnotherInAnyColumnOrder() throws IOException {
        var names =
                List.of("a|b", "|", "a\nb", "a\n\nb|c", "x||||||||y", "\"q", "1,3", "a\rb", "x\nJobID|State", "7|8");
        var random = new Random(1);
        for (int round = 0; round < 200; round++) {
            var columns = new ArrayList<>(List.of("JobID", "State", "User", "Start", "NCPUS", "JobName"));
            Collections.shuffle(columns, random);
            String name = names.get(round % names.size());
            var text = new StringBuilder(String.join("|", columns)).append('\n');
            for (int id = 1; id <= 3; id++) {
                var values = Map.of(
                        "JobID",
                        "" + id,
                        "State",
                        "FAILED",
                        "User",
                        "ada",
                        "Start",
                        "1780000000",
                        "NCPUS",
                        "4",
                        "JobName",
                        id == 2 ? name : "plain");
                text.append(columns.stream().map(values::get).collect(Collectors.joining("|", "", "\n")));
            }

            assertThat(read(text.toString()).rows)
                    .as(text.toString())
                    .extracting(row -> row.row().getJobName(), row -> row.row().getUserName())
                    .containsExactly(tuple("plain", "ada"), tuple(name, "ada"), tuple("plain", "ada"));
        }
    }

    @Test
    void invalidUtf8SpoilsOnlyItsOwnCharacter() throws IOException {
        var read = read(CLEAN.replace("sim", "café").getBytes(ISO_8859_1), ZoneOffset.UTC);

        assertThat(read.rows).extracting(row -> row.row().getJobName()).containsExactly("caf\uFFFD", "1,3-diol");
    }

    @Test
    void filesAsPeopleSaveThemReadLikeACleanOne() throws IOException {
        var clean = read(CLEAN).rows;
        var lines = CLEAN.lines().toList();
        for (String saved : List.of(
                CLEAN.replace("|", ";"),
                CLEAN.replace("|", "\t"),
                CLEAN.replace("|", ","),
                CLEAN.replace("|", "^|^"),
                CLEAN.replace("|", " | "),
                CLEAN.replace("\n", "|\n"),
                CLEAN.replace("\n", "\r\n"),
                CLEAN.replace("\n", "\r"),
                CLEAN.replace("\n", "\n\n"),
                CLEAN.replace("11.0|", "11|"),
                CLEAN.replace("1780000005", "2026-05-28 20:26:45"),
                CLEAN.replace("|", "\",\"").replaceAll("(?m)^(.+)$", "\"$1\""),
                CLEAN.strip(),
                "\uFEFF" + CLEAN,
                "Jobs of May\n$ sacct -P -o User,JobID,State\n\n" + CLEAN,
                String.join("\n", lines.get(0), lines.get(2), lines.get(3), lines.get(0), lines.get(1)))) {
            var read = read(saved);
            assertThat(read.problems).as(saved).isEmpty();
            assertThat(read.rows).as(saved).isEqualTo(clean);
        }
        assertThat(read("```\n" + CLEAN + "```\n").rows).isEqualTo(clean);
        assertThat(read(("\uFEFF" + CLEAN).getBytes(UTF_16LE), ZoneOffset.UTC).rows)
                .isEqualTo(clean);
    }

    @Test
    void aBadLineIsNamedAndCostsNoOtherJob() throws IOException {
        var read = read(CLEAN + """
                13|bo|FAILED|03/04/2026 10:00|1780000006|1780000016|cpu=1||a
                14|bo|FAILED|17800
                15|bo|FAILED|2026-02-30T10:00:00|1780000006|1780000016|cpu=1||a
                16|bo|FAILED|1780000001|1780000006|1780000016|cpu=1||a
                """);

        assertThat(read.rows).extracting(JobWithSteps::jobId).containsExactly(11L, 12L, 16L);
        assertThat(read.problems)
                .containsExactly(
                        "5: Submit is \"03/04/2026 10:00\", which is not a time such as 2026-03-01T12:00:00, or epoch seconds",
                        "6: 4 fields where the header has 9",
                        "7: Submit is \"2026-02-30T10:00:00\", and there is no such time");
    }

    @Test
    void anHourThatComesTwiceIsToldApartByTheElapsedTime() throws IOException {
        String text = "JobID|Start|End|Elapsed\n1|2026-10-25T02:10:00|2026-10-25T02:20:00|01:10:00\n";

        var row = read(text.getBytes(UTF_8), ZoneId.of("Europe/Berlin")).job(1);

        assertThat(Instant.ofEpochSecond(row.getStartTime())).isEqualTo("2026-10-25T00:10:00Z");
        assertThat(Instant.ofEpochSecond(row.getEndTime())).isEqualTo("2026-10-25T01:20:00Z");
    }

    @Test
    void outputWithoutDelimitersOrHeaderSaysHowToRunSacct() {
        assertThatThrownBy(() -> read("JobID    State\n------ -------\n1       FAILED\n"))
                .hasMessageContaining("with -P");
        assertThatThrownBy(() -> read("1|FAILED\n")).hasMessageContaining("without -n");
    }

    private static Read read(String text) throws IOException {
        return read(text.getBytes(UTF_8), ZoneOffset.UTC);
    }

    private static Read read(byte[] bytes, ZoneId zone) throws IOException {
        var read = new Read();
        SacctFile.read(new ByteArrayInputStream(bytes), () -> "alpha", zone, read);
        return read;
    }

    @Test
    void aRowOrALineBeyondItsLimitIsNamedAndTheOthersLoad() throws IOException {
        for (String header : List.of("JobID|JobName|State\n", "JobID|State|JobName\n")) {
            String row = header.endsWith("State\n") ? "%d|%s|FAILED\n" : "%d|FAILED|%s\n";
            for (var size : Map.of(2_000_000, "the limit is 500000", 5_000_000, "limit of 4194304 characters")
                    .entrySet()) {
                var read = read(header
                        + row.formatted(1, "a")
                        + row.formatted(2, "x".repeat(size.getKey()))
                        + row.formatted(3, "c"));

                assertThat(read.rows)
                        .extracting(each -> each.row().getJobName())
                        .containsExactly("a", "c");
                assertThat(read.problems)
                        .singleElement()
                        .asString()
                        .startsWith("3: ")
                        .contains(size.getValue());
            }
        }
    }

    @Test
    void aLongValueThatIsNotKeptCostsItsRowNothing() throws IOException {
        var read = read("JobID|SubmitLine|State\n1|" + "x".repeat(2_000_000) + "|FAILED\n");

        assertThat(read.problems).isEmpty();
        assertThat(read.rows).hasSize(1);
    }

    @Test
    void largeRowsAreHandedOnLongBeforeTwoThousandHaveGathered() throws IOException {
        var read = new Read();
        var heldAtEnd = new int[1];
        var text = new StringBuilder("JobID|JobName|State\n");
        IntStream.rangeClosed(1, 150).forEach(id -> text.append(id + "|" + "x".repeat(400_000) + "|FAILED\n"));
        var file = new ByteArrayInputStream(text.toString().getBytes(UTF_8)) {
            @Override
            public synchronized int read(byte[] bytes, int offset, int length) {
                heldAtEnd[0] = 150 - read.rows.size();
                return super.read(bytes, offset, length);
            }
        };
        SacctFile.read(file, () -> "alpha", ZoneOffset.UTC, read);

        assertThat(read.rows).hasSize(150);
        assertThat(heldAtEnd[0]).isLessThan(90);
    }

    @Test
    void aLineOfDelimitersAndADamagedStretchHideNoLaterRow() throws IOException {
        var read = read("JobID|JobName|State\n1|a" + "|".repeat(3_000_000) + "\n" + "4|b|c|d\n".repeat(3000)
                + "2|two|FAILED\n");

        assertThat(read.rows).extracting(JobWithSteps::jobId).containsExactly(2L);
        assertThat(read.problems).hasSize(3001).first().asString().contains("limit of 20000 fields");
    }

    @Test
    void scriptsOfHundredsOfLinesAreWithinTheLimitOnJoiningHoweverManyJobsHaveOne() throws IOException {
        String script =
                "module load something/1.2.3\nzcat input.gz | sort -k2 > sorted.txt\necho done\n".repeat(130) + "exit";
        for (String row : List.of("%1$s|%2$s|%3$s|%4$s\n", "%1$s|%3$s|%4$s|%2$s\n")) {
            var text = new StringBuilder(row.formatted("JobID", "Comment", "State", "Start"));
            IntStream.rangeClosed(1, 30).forEach(id -> text.append(row.formatted(id, script, "FAILED", "1780000000")));
            var read = read(text.toString());

            assertThat(read.problems).isEmpty();
            assertThat(read.rows)
                    .hasSize(30)
                    .allMatch(each -> script.equals(each.row().getComment()));
        }
    }

    @Test
    void usageIsKeptWithItsNodesAndTasksButNoCommandLine() throws IOException {
        var job = read("""
                JobID|NodeList|Priority|Flags|SubmitLine|TRESUsageInAve|TRESUsageInMax|TRESUsageInMaxNode|TRESUsageInMaxTask
                1|c[1-2]|40|SchedMain,StartRecieved|sbatch --export=KEY=secret||||
                1.0|c[1-2]|||srun secret|cpu=00:00:02,mem=2K,pages=lots|mem=3K|mem=c2|mem=5
                """).job(1);

        assertThat(job.getPriority()).isEqualTo(40);
        assertThat(job.getFlags()).isEqualTo("SchedMain,StartReceived");
        assertThat(job.getSteps().get(0).getUsageIn()).isEqualTo("cpu=:2000::::::,mem=:2048:3072:1:5:::");
        assertThat(job.toString()).doesNotContain("secret");
        assertThat(job.getAccountedStartTime())
                .as("a file is not taken for Slurm's own row")
                .isNull();
    }

    @Test
    void stepsWithLongNodeListsAreSpreadOverEventsThatKafkaTakes() throws IOException {
        var text = new StringBuilder("JobID|State|NodeList\n1|FAILED|c1\n");
        IntStream.range(0, 200).forEach(step -> text.append("1." + step + "|FAILED|" + "c1,".repeat(4000) + "c2\n"));
        var parts = read(text.toString()).rows.get(0).eventsOfFile().stream()
                .map(event -> (AccountingRow) event.getBody())
                .toList();

        assertThat(parts).allMatch(part -> part.toString().length() < 500_000 && part.getStepCount() == 200);
        assertThat(parts.stream().flatMap(part -> part.getSteps().stream())).hasSize(200);
    }
}
