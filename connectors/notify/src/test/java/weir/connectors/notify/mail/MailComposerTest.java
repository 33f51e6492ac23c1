package weir.connectors.notify.mail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static weir.connectors.notify.mail.MailGallery.COMPOSER;
import static weir.connectors.notify.outbox.SampleNotices.completed;
import static weir.connectors.notify.outbox.SampleNotices.notice;
import static weir.connectors.notify.outbox.SampleNotices.task;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import weir.schemas.avro.Gap;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.avro.TaskOutcome;
import weir.streams.views.report.Reporter;

class MailComposerTest {
    @Test
    void endedMailReadsAsAWhole() {
        ComposedMail mail = compose(notice(MailType.ENDED, "ada", completed(7)));

        assertThat(mail.subject()).isEqualTo("[lab] Job 7 completed: align");
        assertThat(mail.text())
                .startsWith("Job 7 completed\n\"align\" on lab\n\nIt ran for 1 h.\n\nEfficiency\n")
                .containsPattern("CPU .* 90.00%")
                .containsPattern("Memory .* 75.00% +6.00 GiB of 8.00 GiB")
                .endsWith("""
                        Details
                          State:       COMPLETED
                          Exit code:   0
                          Partition:   cpu
                          Nodes:       c1
                          Resources:   4 CPUs, 8.00 GiB
                          Submitted:   Mon 2 Mar 2026, 10:00:00 CET
                          Started:     Mon 2 Mar 2026, 10:05:00 CET
                          Ended:       Mon 2 Mar 2026, 11:05:00 CET
                          Run time:    01:00:00
                          Time limit:  01:30:00
                          User:        ada
                          Account:     physics
                          Directory:   /home/ada
                          Output:      /home/ada/slurm-7.out

                        https://weir.example.org/jobs/lab/7?run=1772442000

                        --\s
                        Research Computing
                        help@example.org
                        """);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            BEGAN              | COMPLETED     | began
            ENDED              | FAILED        | failed
            ENDED              | CANCELLED     | was cancelled
            FAILED             | TIMEOUT       | timed out
            FAILED             | OUT_OF_MEMORY | ran out of memory
            FAILED             | NODE_FAIL     | was stopped by a node failure
            FAILED             | PREEMPTED     | was preempted
            REQUEUED           | REQUEUED      | was requeued
            TIME_LIMIT         | RUNNING       | reached its time limit
            TIME_LIMIT_90      | RUNNING       | has used 90% of its time limit
            TIME_LIMIT_80      | RUNNING       | has used 80% of its time limit
            TIME_LIMIT_50      | RUNNING       | has used 50% of its time limit
            INVALID_DEPENDENCY | PENDING       | has a dependency that can never be met
            STAGE_OUT          | COMPLETED     | finished staging out
            """)
    void subjectTellsTheOutcomeAndNotOnlyTheEvent(MailType type, String state, String words) {
        assertThat(compose(notice(type, "ada", task(7, 2).setState(state))).subject())
                .isEqualTo("[lab] Job 7_2 " + words + ": align");
    }

    @ParameterizedTest
    @EnumSource(MailType.class)
    void everyTypeCanBeWrittenKnowingNothingButTheId(MailType type) {
        for (boolean summary : List.of(false, true)) {
            Notice notice = notice(type, "ada", completed(7));
            notice.setRuns(List.of());
            notice.getRequest().setEnv(Map.of());
            notice.getRequest().setJobName(null);
            notice.getRequest().setState(null);
            notice.getRequest().setArraySummary(summary);

            ComposedMail mail = compose(notice);

            assertThat(mail.subject()).startsWith(summary ? "[lab] Array 7 " : "[lab] Job 7 ");
            assertThat(mail.text() + mail.html()).doesNotContain("null", "{{", "never ran");
        }
    }

    @Test
    void beganMailKeepsSilentAboutAnEndThatCameSince() {
        Notice notice = notice(MailType.BEGAN, "ada", completed(7));
        notice.getRequest().setState("RUNNING");

        assertThat(compose(notice).text())
                .contains("Ends by:     Mon 2 Mar 2026, 11:35:00 CET")
                .doesNotContain("COMPLETED", "Ended", "%");
    }

    @Test
    void jobThatSlurmStoppedShowsNoExitCodeOfZero() {
        assertThat(compose(notice(MailType.FAILED, "ada", completed(7).setState("TIMEOUT")))
                        .text())
                .contains("State:       TIMEOUT")
                .doesNotContain("Exit code");
    }

    @Test
    void componentsFiguresStandApartFromItsFacts() {
        Notice notice = notice(MailType.ENDED, "ada", completed(7));
        notice.setRuns(List.of(
                completed(7)
                        .setHetJobId(7L)
                        .setHetJobOffset(0L)
                        .setDisplayId("7+0")
                        .build(),
                completed(8)
                        .setHetJobId(7L)
                        .setHetJobOffset(1L)
                        .setDisplayId("7+1")
                        .build()));

        assertThat(compose(notice).text()).contains("Component 7+1\n  State:", "4 CPUs, 8.00 GiB\n\n  CPU ");
    }

    @Test
    void warningSaysHowLongIsLeft() {
        Notice notice = notice(MailType.TIME_LIMIT_80, "ada", completed(7).setState("RUNNING"));
        notice.getRequest().getEnv().put("SLURM_JOB_RUN_TIME", "01:12:00");

        assertThat(compose(notice).text()).contains("It has run for 1 h 12 min. Slurm will stop it in about 18 min.");
    }

    @Test
    void mailAtTheDeadlineHasWhatSlurmSaidAndNoFigureOfZero() {
        assertThat(compose(MailGallery.late()).text())
                .contains(
                        "failed with exit code 3",
                        "It ran for 12 min 3 s.",
                        "did not have Slurm's full accounting",
                        "/home/ada/slurm-48216.out")
                .doesNotContain("%");
    }

    @Test
    void mailBlamesNoSourceForWhatIsMissing() {
        Notice notice = MailGallery.late();
        notice.setMissing(List.of(Gap.ACCOUNTING, Gap.STATISTICS));

        assertThat(Jsoup.parse(compose(notice).html()).text())
                .contains(
                        "Weir did not have Slurm's full accounting when it wrote this mail",
                        "Weir did not have the statistics from Prometheus")
                .doesNotContain("did not answer");
    }

    @Test
    void arrayMailNamesTheTasksToRunAgain() {
        ComposedMail mail = compose(MailGallery.array());

        assertThat(mail.subject()).isEqualTo("[lab] Array 48300 ended, 12 of 200 tasks failed: sweep");
        for (String body : List.of(mail.text(), Jsoup.parse(mail.html()).text())) {
            assertThat(body)
                    .contains(
                            "8 tasks timed out: tasks 40-47",
                            "--array=17,40-47,143,199-200",
                            "of 196 tasks",
                            "/home/ada/logs/sweep_48300_%a.out")
                    .containsPattern("Run time +00:00:12 +00:45:10 +01:30:00");
        }
    }

    @Test
    void arrayIsNotCalledCompletedWhileTasksAreUnheardOf() {
        Notice notice = MailGallery.array();
        notice.getDigest().setOutcomes(List.of(new TaskOutcome("COMPLETED", 200L, "1-200")));
        notice.getDigest().setExpectedTaskCount(300L);

        assertThat(compose(notice).text()).contains("Array 48300 ended with failures", "300, of which Weir knows 200");
    }

    @Test
    void accountingIsNotCalledLateForTasksThatItNeverRecorded() {
        Notice notice = MailGallery.array();
        notice.setMissing(List.of(Gap.ACCOUNTING));
        notice.getDigest().setExpectedTaskCount(204L);

        assertThat(compose(notice).text()).contains("has no record of 4 tasks").doesNotContain("did not have");

        notice.getDigest().getCpuEfficiency().setCount(150);

        assertThat(compose(notice).text())
                .contains("did not have Slurm's full accounting")
                .doesNotContain("no record");
    }

    @Test
    void digestNamesEveryNoticeOnce() {
        ComposedMail mail = COMPOSER.compose(MailGallery.digest());

        assertThat(mail.subject()).isEqualTo("[lab] Digest of 502 job notices, 5 failed");
        assertThat(mail.text()).contains("""
                Array 50000: sweep
                  COMPLETED, 495 tasks: 501-506,508-606,608-706,708-806,808-906,908-1000
                  FAILED, 5 tasks: 507,607,707,807,907

                Jobs: align
                  COMPLETED, 2 jobs: 1001-1002
                """);
    }

    @Test
    void htmlNeedsNothingFetched() throws IOException {
        assertThat(MailGallery.mails().values())
                .isNotEmpty()
                .allSatisfy(
                        mail -> assertThat(Jsoup.parse(mail.html()).select("img, link, script, style, [style*=url]"))
                                .isEmpty());
    }

    @Test
    void mailsOfOneJobShareAThreadAcrossRequeues() {
        var began = compose(notice(MailType.BEGAN, "ada", completed(7)));
        var ended = compose(
                notice(MailType.ENDED, "ada", completed(7).setSubmitTime(1L).setRunKey("lab/7/1")));
        var other = compose(notice(MailType.ENDED, "ada", completed(8)));

        assertThat(began.headers().get("References"))
                .isEqualTo(ended.headers().get("References"))
                .isNotEqualTo(other.headers().get("References"));
    }

    @Test
    void siteReplacesTemplatesFileByFile() {
        var composer = new MailComposer(
                new Templates(Map.of(
                        "subject.txt", "{{state}} {{job_id}} & {{run.account}}\n",
                        "failed.html", "<p>{{job_name}} {{> help}}</p>",
                        "help.html", "ask {{env.SLURM_JOB_USER}}",
                        "footer.txt", "Our own footer")),
                Reporter.standard(),
                ZoneOffset.UTC,
                "",
                JobLinks.NONE);

        ComposedMail failed = composer.compose(
                "<id>",
                notice(MailType.FAILED, "ada", completed(7).setState("FAILED").setJobName("<b>")));
        ComposedMail ended = composer.compose("<id>", notice(MailType.ENDED, "ada", completed(7)));

        assertThat(failed.subject()).isEqualTo("FAILED 7 & physics");
        assertThat(failed.html()).isEqualTo("<p>&lt;b&gt; ask ada</p>");
        assertThat(failed.text()).contains("\"<b>\" on lab", "Details").endsWith("Our own footer\n");
        assertThat(ended.html()).contains("Details").doesNotContain("href");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            job.txt   | {{#facts}} never closed | job.txt: Failed to close 'facts'
            job.html  | {{> nowhere}}           | nowhere.html not found
            faild.txt | text                    | faild.txt would never be used
            """)
    void faultyTemplateIsFoundAtOnce(String name, String source, String complaint) {
        assertThatIllegalArgumentException()
                .isThrownBy(() -> new Templates(Map.of(name, source)))
                .withMessageContaining(complaint);
    }

    @Test
    void templatesSavedOnWindowsReadTheSameAndOtherFilesAreLeftAlone(@TempDir Path directory) throws IOException {
        Files.writeString(directory.resolve("footer.txt"), "\uFEFFone\r\ntwo\r\n");
        Files.writeString(directory.resolve("footer.txt~"), "{{#");

        assertThat(Templates.read(directory)).isEqualTo(Map.of("footer.txt", "one\ntwo\n"));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        job requeued in held state         | was requeued and is held | Release it with scontrol release 7_2
        job requeued in special exit state | was requeued and is held | Release it with scontrol release 7_2
        JobHeldUser                        | was requeued and is held | Release it with scontrol release 7_2
        JobHeldAdmin                       | was requeued and is held | An administrator must release it
        BeginTime                          | was requeued             | will start again from the beginning
                                           | was requeued             | unless it is held
        """)
    void requeueSaysWhetherTheJobWillStartByItself(String nextReason, String words, String advice) {
        Notice notice = notice(MailType.REQUEUED, "ada", task(7, 2).setState("REQUEUED"));
        notice.setNextReason(nextReason);

        ComposedMail mail = compose(notice);

        assertThat(mail.subject()).isEqualTo("[lab] Job 7_2 " + words + ": align");
        assertThat(mail.text().replace('\n', ' ')).contains(advice);
        assertThat(mail.text().contains("will start")).isEqualTo("BeginTime".equals(nextReason));
    }

    @Test
    void failureBeginsWithItsCauseItsPlaceAndItsFiles() {
        var run = completed(7)
                .setState("FAILED")
                .setExitCode(127L)
                .setStdErr("%x-%j.err")
                .setFailedStepId("2")
                .setFailedStepName("<bwa>")
                .setFailedStepState("FAILED")
                .setFailedStepExit("127:0")
                .setFailedStepNodes("c1")
                .setFailedStepCount(1);

        ComposedMail mail = compose(notice(MailType.FAILED, "ada", run));

        assertThat(mail.subject()).isEqualTo("[lab] Job 7 failed with exit code 127 (command not found): align");
        for (String body : List.of(mail.text(), Jsoup.parse(mail.html()).text())) {
            assertThat(body)
                    .containsSubsequence(
                            "could not find a command",
                            "2 (<bwa>)",
                            "c1",
                            "/home/ada/slurm-7.out",
                            "/home/ada/align-7.err",
                            "Efficiency")
                    .containsOnlyOnce("align-7.err");
        }
    }

    @Test
    void failureSaysSoWhenItsOutputIsNotKnown() {
        assertThat(compose(notice(
                                MailType.FAILED,
                                "ada",
                                completed(7).setState("FAILED").setStdOut(null)))
                        .text())
                .contains("not known; without --output, sbatch writes /home/ada/slurm-7.out");
    }

    @Test
    void killForMemoryWithoutCgroupsGetsARequestAboveItsPeak() {
        var run = completed(7)
                .setState("FAILED")
                .setExitSignal(9L)
                .setMemoryUsedBytes(20L << 30)
                .setMemoryEfficiency(250.0);

        assertThat(compose(notice(MailType.FAILED, "ada", run)).text())
                .startsWith("Job 7 ran out of memory")
                .contains("#SBATCH --mem=40G");
    }

    @Test
    void requeueNamesTheNodeFailureBehindIt() {
        assertThat(compose(notice(MailType.REQUEUED, "ada", completed(7).setState("NODE_FAIL")))
                        .text())
                .startsWith("Job 7 was requeued")
                .contains("It was stopped by a node failure.");
    }

    private static ComposedMail compose(Notice notice) {
        return COMPOSER.compose("<id>", notice);
    }
}
