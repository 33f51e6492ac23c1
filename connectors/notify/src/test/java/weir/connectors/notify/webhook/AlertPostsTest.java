package weir.connectors.notify.webhook;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.connectors.notify.mail.AlertView;
import weir.connectors.notify.mail.JobLinks;
import weir.connectors.notify.mail.SampleAlerts;
import weir.connectors.notify.outbox.AlertNotices;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.text.Json;
import weir.schemas.avro.Alert;
import weir.streams.views.report.Reporter;

class AlertPostsTest {
    private static final Payloads PAYLOADS = new Payloads(Reporter.standard(), JobLinks.NONE);
    private static Map<String, Alert> alerts;

    @BeforeAll
    static void makeAlerts() throws Exception {
        alerts = SampleAlerts.of("<!channel>");
    }

    @Test
    void postListsEveryJobOfAWarning() {
        JsonNode post = Json.read(PAYLOADS.json("id", new AlertView(alerts.get("idle-warning-of-several"))));

        assertThat(post.path("type").asText()).isEqualTo("idle_warning");
        assertThat(post.path("rule").asText()).isEqualTo("idle-for-a-while");
        assertThat(post.path("grace_seconds").isNull()).isTrue();
        assertThat(post.path("jobs").findValuesAsText("job_id")).containsExactly("48310_1", "48310_2", "48310_3");
    }

    @Test
    void jobNameCannotAddressAChat() {
        assertThat(PAYLOADS.slack(new AlertView(alerts.get("idle-cancelled"))))
                .contains("Job 48301 was cancelled for idle GPUs", "&lt;!channel&gt;")
                .doesNotContain("<!channel>");
    }

    @Test
    void filtersApplyAndThePeriodicMailIsNeverPosted() {
        assertThat(posted("users=alice"))
                .containsExactlyInAnyOrder("idle-warning", "idle-warning-of-several", "idle-cancelled");
        assertThat(posted("types=failed,IDLE_CANCELLED")).containsExactly("idle-cancelled");
        assertThat(posted("types=failed")).isEmpty();
        assertThat(posted("accounts=chemistry")).isEmpty();
    }

    private static List<String> posted(String filter) {
        Config config = Config.of(
                WebhookSettings.ALL,
                "webhooks.a.url=http://127.0.0.1/",
                "webhooks.a.format=slack",
                "webhooks.a." + filter);
        Webhook webhook = WebhookSettings.read(config).webhooks().get("a");
        return alerts.keySet().stream()
                .filter(name -> webhook.wants(AlertNotices.of(alerts.get(name))))
                .toList();
    }
}
