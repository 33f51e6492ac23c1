package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.avro.Alert;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.streams.views.alerts.Alerts;

/** How an alert travels on the outbox. */
public final class AlertNotices {
    /** The types that a webhook can ask for. The periodic mail is never posted. */
    public static final List<String> POSTED = List.of("idle-warning", "idle-cancelled");

    private AlertNotices() {}

    public static Notice of(Alert alert) {
        boolean ofRunningJobs = alert.getCluster() != null;
        MailRequest request = MailRequest.newBuilder()
                .setId(alert.getId())
                .setCluster(requireNonNullElse(alert.getCluster(), ""))
                .setJobId(
                        ofRunningJobs
                                ? RunKey.parse(Alerts.runKeys(alert).get(0)).jobId()
                                : 0)
                .setStamp(Events.stampOfSecond(alert.getTime()))
                .setType(MailType.OTHER)
                .setRecipients(alert.getRecipients())
                .setSubject("")
                .build();
        return Notice.newBuilder().setRequest(request).setAlert(alert).build();
    }

    /** As a webhook's {@code types} spell it. */
    public static String type(Alert alert) {
        return switch (alert.getKind()) {
            case WARNED -> "idle-warning";
            case CANCELLED -> "idle-cancelled";
            case REPORT -> "waste-report";
            case SUMMARY -> "waste-summary";
            case RESUMED, CANCELLING, NOT_CANCELLED, OTHER -> "other";
        };
    }
}
