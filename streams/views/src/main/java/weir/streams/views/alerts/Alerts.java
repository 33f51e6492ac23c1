package weir.streams.views.alerts;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertFinding;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.AlertLine;
import weir.streams.views.index.TimeRange;

/** Makes alerts, and says what follows from their fields. */
public final class Alerts {
    private Alerts() {}

    /** The journal gives it its id. It has no recipients until they are set. */
    public static Alert of(AlertKind kind, TimeRange judged, long now, List<AlertFinding> findings) {
        return Alert.newBuilder()
                .setId("")
                .setPosition(0)
                .setTime(now)
                .setKind(kind)
                .setStartTime(judged.start())
                .setEndTime(judged.end())
                .setFindings(findings)
                .build();
    }

    /** What follows a CANCELLING. Only a cancellation is mailed. */
    public static Alert outcome(Alert cancelling, @Nullable String whyNot) {
        Alert outcome = Alert.newBuilder(cancelling)
                .setKind(whyNot == null ? AlertKind.CANCELLED : AlertKind.NOT_CANCELLED)
                .build();
        if (whyNot == null) {
            outcome.setRecipients(requireNonNullElse(outcome.getUserName(), ""));
        } else {
            lines(outcome).forEach(line -> line.setDetail(whyNot));
        }
        return outcome;
    }

    public static List<AlertLine> lines(Alert alert) {
        return alert.getFindings().stream()
                .flatMap(finding -> finding.getLines().stream())
                .toList();
    }

    public static List<String> runKeys(Alert alert) {
        return lines(alert).stream()
                .map(AlertLine::getRunKey)
                .filter(Objects::nonNull)
                .toList();
    }

    /** The rule of an alert about running jobs, which has exactly one finding. */
    public static String rule(Alert alert) {
        return alert.getFindings().stream()
                .map(AlertFinding::getRule)
                .findFirst()
                .orElse("");
    }

    /** Whether a record of the topic counts: its writer had read all the records before it. */
    public static boolean isValid(TopicRecord<Alert> entry) {
        Alert alert = entry.value();
        return alert != null && (alert.getImported() || alert.getPosition() == entry.offset());
    }

    /** A copy that names only these runs. */
    public static Alert about(Alert alert, Set<String> runKeys) {
        Alert copy = Alert.newBuilder(alert).build();
        copy.getFindings()
                .forEach(finding -> finding.setLines(finding.getLines().stream()
                        .filter(line -> line.getRunKey() != null && runKeys.contains(line.getRunKey()))
                        .toList()));
        copy.setFindings(copy.getFindings().stream()
                .filter(finding -> !finding.getLines().isEmpty())
                .toList());
        return copy;
    }
}
