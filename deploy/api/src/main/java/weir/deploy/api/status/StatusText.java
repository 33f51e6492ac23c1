package weir.deploy.api.status;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.schemas.slurm.SlurmTime;

/** The status as a person reads it. */
final class StatusText {
    private static final TextTable FIELDS = new TextTable(2, -20);
    private static final TextTable COUNTS = new TextTable(2, 8);

    private static final DateTimeFormatter TIME = DateTimeFormatter.ISO_LOCAL_DATE_TIME;

    private final StringBuilder text = new StringBuilder();

    private StatusText() {}

    static String of(Status status, ZoneId zone) {
        var page = new StatusText();
        page.line("Weir " + status.version(), verdict(status));
        page.line("up", SlurmTime.formatDuration(status.uptimeSeconds()));
        page.line(
                "roles", String.join(", ", status.roles()) + (status.shadow() ? "; shadow mode, nothing is sent" : ""));
        page.line("working", working(status));
        page.line("kafka", status.kafka());
        status.details().forEach((name, value) -> page.line(name, words(Json.MAPPER.valueToTree(value))));

        page.section(
                "Degraded",
                status.health().stream()
                        .filter(part -> !part.up())
                        .map(part -> part.title() + ", since "
                                + TIME.format(Instant.ofEpochSecond(requireNonNull(part.since()))
                                        .atZone(zone)) + ": " + part.cause()));
        page.section(
                "Lag",
                status.lag().stream()
                        .map(lag -> COUNTS.line(
                                Long.toString(lag.lag()),
                                lag.group() + " on " + lag.topic(),
                                lag.members() == 0 ? "(no instance runs it)" : "")));
        page.section(
                "Queues",
                status.queues().entrySet().stream()
                        .map(queue -> COUNTS.line(queue.getValue().toString(), queue.getKey())));
        page.section(
                "Throttles",
                status.throttles().stream()
                        .map(throttle -> COUNTS.line(
                                throttle.rate(),
                                throttle.name() + ": " + Words.count(throttle.calls(), "call")
                                        + (throttle.restSeconds() > 0
                                                ? "; slowed, resting %.0f s after each"
                                                        .formatted(throttle.restSeconds())
                                                : ""))));
        page.section(
                "Worker failures",
                status.workerFailures().entrySet().stream().map(each -> each.getKey() + ": " + each.getValue()));
        Status.Rejected rejected = status.rejected();
        if (rejected != null) {
            page.text.append("\nRejected: ").append(rejected.count()).append('\n');
            rejected.latest().forEach(each -> page.item(each.describe(zone)));
        }
        return page.text.toString();
    }

    private static String verdict(Status status) {
        var faults = new ArrayList<String>();
        if (!status.ready()) {
            faults.add("waiting for " + String.join(", ", status.waitingFor()));
        }
        if (status.degraded()) {
            faults.add("degraded: "
                    + status.health().stream()
                            .filter(part -> !part.up())
                            .map(Status.Part::title)
                            .collect(joining(", ")));
        }
        return faults.isEmpty() ? "ready" : PlainText.line(String.join("; ", faults));
    }

    /** Workers are many, and are only counted. */
    private static String working(Status status) {
        List<Status.Part> up = status.health().stream().filter(Status.Part::up).toList();
        List<String> named = up.stream()
                .filter(part -> !part.kind().equals(HealthPart.Kind.WORKER.label()))
                .map(Status.Part::title)
                .toList();
        return PlainText.line(Stream.concat(named.stream(), Stream.of(Words.count(up.size() - named.size(), "worker")))
                .collect(joining(", ")));
    }

    private static String words(JsonNode value) {
        if (value.isObject()) {
            return value.propertyStream()
                    .filter(field -> !field.getValue().isNull())
                    .map(field -> field.getKey().replace('_', ' ') + " " + words(field.getValue()))
                    .collect(joining(", "));
        }
        return value.isArray() ? value.valueStream().map(StatusText::words).collect(joining("; ")) : value.asText();
    }

    private void line(String label, String value) {
        text.append(FIELDS.line(label, value)).append('\n');
    }

    private void section(String title, Stream<String> lines) {
        List<String> items = lines.toList();
        if (!items.isEmpty()) {
            text.append('\n').append(title).append('\n');
            items.forEach(this::item);
        }
    }

    private void item(String item) {
        text.append("  ").append(PlainText.line(item)).append('\n');
    }
}
