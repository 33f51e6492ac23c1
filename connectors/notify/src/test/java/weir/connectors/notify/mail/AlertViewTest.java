package weir.connectors.notify.mail;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.jsoup.Jsoup;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.connectors.notify.outbox.AlertNotices;
import weir.schemas.avro.Alert;

class AlertViewTest {
    private static Map<String, Alert> alerts;

    @BeforeAll
    static void makeAlerts() throws Exception {
        alerts = SampleAlerts.of("train");
    }

    @Test
    void warningReadsAsAWhole() {
        ComposedMail mail = compose(alerts.get("idle-warning"));

        assertThat(mail.subject()).isEqualTo("[lab] Job 48301 has idle GPUs and may be cancelled: train");
        assertThat(mail.headers())
                .containsEntry("X-Slurm-Job-Id", "48301")
                .containsEntry("X-Slurm-Mail-Type", "IDLE_WARNING");
        assertThat(mail.text())
                .containsSubsequence(
                        "If nothing has changed 1 h\nafter this message, the job will be cancelled.",
                        "  48301 \"train\": 3 of 4 GPUs idle since it started 1 h ago\n",
                        "Safe until:  Mon 9 Mar 2026, 02:00:00 CET\n",
                        "https://weir.example.org/jobs/lab/48301?run=1773010800\n");
    }

    @Test
    void warningOfARuleThatNeverCancelsDoesNotSaySo() {
        ComposedMail mail = compose(alerts.get("idle-warning-of-several"));

        assertThat(mail.subject()).isEqualTo("[lab] 3 jobs have idle GPUs");
        assertThat(mail.text()).contains("48310_1", "48310_2", "48310_3").doesNotContain("cancelled", "Safe until");
    }

    @Test
    void periodicMailNamesItsDaysAndEachJobOnce() {
        ComposedMail mail = compose(alerts.get("waste-report"));

        assertThat(mail.subject()).isEqualTo("Your jobs held more than they used: 2 Mar to 8 Mar");
        // 3 idle GPUs for 20 hours, and 1 for 6.5.
        assertThat(mail.text()).contains("for 66.5 GPU-hours in all").doesNotContain("bob", "47005");
        assertThat(Jsoup.parse(mail.html()).select("a").eachText()).containsExactly("47001", "47002", "47003", "47004");
    }

    @Test
    void jobNameStaysText() throws Exception {
        assertThat(SampleAlerts.of("<img src=x>{{user}}\r\nBcc: eve@example.org")
                        .values())
                .map(AlertViewTest::compose)
                .anyMatch(mail -> Jsoup.parse(mail.html()).text().contains("<img src=x>{{user}}"))
                .allSatisfy(mail -> {
                    assertThat(Jsoup.parse(mail.html()).select("img")).isEmpty();
                    assertThat(mail.subject()).doesNotContain("\n", "\r");
                    assertThat(mail.text()).doesNotContain("\nBcc");
                });
    }

    private static ComposedMail compose(Alert alert) {
        return MailGallery.COMPOSER.compose("<id>", AlertNotices.of(alert));
    }
}
