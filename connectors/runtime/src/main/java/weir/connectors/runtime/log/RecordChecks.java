package weir.connectors.runtime.log;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;
import java.util.function.Supplier;
import org.apache.kafka.common.errors.SerializationException;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.AlertLine;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsRequest;
import weir.schemas.avro.WriteBack;

/**
 * What every reader takes for granted in a record that decodes. Other programs can write to the topics, and so can a
 * newer Weir.
 */
public final class RecordChecks {
    /** Names become parts of keys, which must stay small beside a value of the largest size. */
    private static final int LONGEST_NAME = 1000;

    private RecordChecks() {}

    /** @throws SerializationException with the reason, as for a record that does not decode */
    public static void check(@Nullable Object value) {
        if (value instanceof Run run) {
            checkKey(run);
            checkRun(run);
        } else if (value instanceof MailRequest request) {
            checkName("id", request.getId());
            checkName("cluster", request.getCluster());
        } else if (value instanceof StatsRequest request) {
            checkRun(request.getRun());
        } else if (value instanceof Outgoing outgoing) {
            check(outgoing.getBody());
        } else if (value instanceof WriteBack writeBack) {
            checkRun(writeBack.getRun());
        } else if (value instanceof Notice notice) {
            notice.getRuns().forEach(RecordChecks::checkRun);
            check(notice.getAlert());
        } else if (value instanceof Alert alert) {
            checkAlert(alert);
        }
    }

    private static void checkAlert(Alert alert) {
        checkName("id", alert.getId());
        List<AlertLine> lines = alert.getFindings().stream()
                .flatMap(finding -> finding.getLines().stream())
                .toList();
        if (alert.getKind() == AlertKind.SUMMARY && alert.getCluster() == null) {
            return;
        }
        try {
            checkArgument(!lines.isEmpty() || (alert.getKind() == AlertKind.REPORT && alert.getCluster() == null));
            lines.forEach(line -> RunKey.parse(String.valueOf(line.getRunKey())));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            throw new SerializationException(
                    "the alert " + PlainText.line(alert.getId()) + " does not name its runs by their keys");
        }
    }

    private static void checkKey(Run run) {
        checkName("run_key", run.getRunKey());
        RunKey key = read(run, "run_key", run.getRunKey(), () -> RunKey.parse(run.getRunKey()));
        if (key.jobId() != run.getJobId() || !key.cluster().equals(run.getCluster())) {
            throw new SerializationException(
                    "the run " + run.getRunKey() + " names another cluster or job than its key");
        }
    }

    private static void checkRun(Run run) {
        read(run, "state", run.getState(), () -> Runs.state(run));
        read(run, "suspensions", run.getSuspensions(), () -> Runs.suspensions(run));
        read(run, "run_key", run.getRunKey(), () -> Runs.since(run));
    }

    private static void checkName(String field, String name) {
        if (name.length() > LONGEST_NAME) {
            throw new SerializationException(
                    "its " + field + " has " + name.length() + " characters, and the limit is " + LONGEST_NAME);
        }
    }

    private static <T> T read(Run run, String field, @Nullable String text, Supplier<T> reading) {
        try {
            return reading.get();
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            // Without its cause, which would be reported in its place.
            throw new SerializationException("the run %s has the unknown %s \"%s\""
                    .formatted(
                            PlainText.excerpt(run.getRunKey(), 100),
                            field,
                            PlainText.excerpt(String.valueOf(text), 100)));
        }
    }
}
