package weir.connectors.slurm.spool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.testing.Captures;

class MailCallsTest {
    private static final Instant NOW = Instant.parse("2026-03-02T12:00:00Z");

    @Test
    void commaInTheJobName() {
        MailRequest request =
                parse("Slurm Job_id=7002 Name=1,3-diol-Zn2+ Ended, Run time 00:10:00, COMPLETED, ExitCode 0", Map.of());

        assertThat(request)
                .extracting(
                        MailRequest::getCluster,
                        MailRequest::getJobId,
                        MailRequest::getJobName,
                        MailRequest::getType,
                        MailRequest::getState)
                .containsExactly("fallback", 7002L, "1,3-diol-Zn2+", MailType.ENDED, "COMPLETED");
    }

    @Test
    void environmentOverrulesTheSubject() {
        MailRequest request = parse(
                "Slurm Job_id=1 Name=x Ended, Run time 00:00:01, COMPLETED",
                Map.of(
                        "SLURM_CLUSTER_NAME",
                        "alpha",
                        "SLURM_JOB_ID",
                        "25",
                        "SLURM_JOB_NAME",
                        "y",
                        "SLURM_JOB_MAIL_TYPE",
                        "Began",
                        "SLURM_JOB_STATE",
                        "RUNNING"));

        assertThat(request)
                .extracting(
                        MailRequest::getCluster,
                        MailRequest::getJobId,
                        MailRequest::getJobName,
                        MailRequest::getType,
                        MailRequest::getState)
                .containsExactly("alpha", 25L, "y", MailType.BEGAN, "RUNNING");
    }

    @Test
    void nameCannotTurnAJobIntoAnArraySummary() {
        MailRequest request = parse(
                "Slurm Job_id=3 Name=Slurm Array Summary Job_id=9_* (9) Name=z Began, Queued time 00:00:01", Map.of());

        assertThat(request.getArraySummary()).isFalse();
        assertThat(request.getJobId()).isEqualTo(3);
    }

    @Test
    void summaryOfAnArrayThatNeverRanTakesItsArrayIdFromTheSubject() {
        MailRequest request = parse(
                "Slurm Array Summary Job_id=16_* (16) Name=a Ended, Mixed, MaxSignal [9]",
                Map.of("SLURM_JOB_ID", "16"));

        assertThat(request)
                .extracting(MailRequest::getArraySummary, MailRequest::getArrayJobId, MailRequest::getArrayTaskId)
                .containsExactly(true, 16L, null);
    }

    @ParameterizedTest
    @ValueSource(strings = {"slurm-22.05/hooks/MailProg.jsonl", "slurm-25.11/mixed/mailprog.jsonl"})
    void subjectAloneAgreesWithTheEnvironmentOnEveryRecordedCall(String capture) throws IOException {
        List<Call> calls = RecordedCalls.read(Captures.open(capture));

        assertThat(calls).hasSizeGreaterThan(30).allSatisfy(call -> {
            MailRequest full = MailCalls.parse(call, "fallback");
            MailRequest bare = MailCalls.parse(new Call(call.time(), call.arguments(), Map.of()), full.getCluster());
            assertThat(full.getType()).isNotEqualTo(MailType.OTHER);
            for (String field : List.of(
                    "job_id", "job_name", "type", "array_summary", "array_job_id", "array_task_id", "recipients")) {
                assertThat(bare.get(field)).as(field).isEqualTo(full.get(field));
            }
        });
        assertThat(calls)
                .extracting(call -> MailCalls.parse(call, "fallback").getId())
                .doesNotHaveDuplicates();
    }

    @Test
    void sameWordsAtAnotherTimeAreAnotherMail() {
        var call = new Call(NOW, List.of("-s", "Slurm Job_id=5 Name=cron Began", "ada"), Map.of());

        assertThat(MailCalls.parse(call, "c").getId())
                .isEqualTo(MailCalls.parse(new Call(NOW, call.arguments(), call.env()), "c")
                        .getId())
                .isNotEqualTo(MailCalls.parse(new Call(NOW.plusSeconds(60), call.arguments(), call.env()), "c")
                        .getId());
    }

    @Test
    void callThatSlurmCannotHaveMadeSaysWhatIsMissing() {
        assertThatThrownBy(() -> parse("hello", Map.of())).hasMessageContaining("names a job");
        assertThatThrownBy(() -> parse("hello", Map.of("SLURM_JOB_ID", "7x")))
                .hasMessageContaining("SLURM_JOB_ID is \"7x\"");
        assertThatThrownBy(() -> MailCalls.parse(new Call(NOW, List.of(), Map.of("SLURM_JOB_MAIL_TYPE", "Ended")), "c"))
                .hasMessageContaining("must pass on \"$@\"");
    }

    private static MailRequest parse(String subject, Map<String, String> env) {
        return MailCalls.parse(new Call(NOW, List.of("-s", subject, "ada@example.org"), env), "fallback");
    }
}
