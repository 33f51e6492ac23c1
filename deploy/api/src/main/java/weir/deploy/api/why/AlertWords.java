package weir.deploy.api.why;

import static java.util.stream.Collectors.joining;

import weir.connectors.runtime.text.Words;
import weir.schemas.avro.Alert;

/** Says what the rules against waste did about a job. */
final class AlertWords {
    private AlertWords() {}

    static String line(Alert alert, boolean withIds) {
        Long grace = alert.getGraceSeconds();
        String did = switch (alert.getKind()) {
            case WARNED ->
                (alert.getShadow() ? "would have warned" : "warned")
                        + (grace == null ? "" : " of a cancellation in " + Words.span(grace));
            case RESUMED -> "dropped the warning";
            case CANCELLING -> alert.getShadow() ? "would have cancelled the job" : "runs scancel";
            case CANCELLED -> "cancelled the job";
            case NOT_CANCELLED -> "did not cancel the job";
            case REPORT -> "named it in the periodic mail";
            case SUMMARY, OTHER -> "took note of it";
        };
        return alert.getFindings().stream()
                .flatMap(finding -> finding.getLines().stream()
                        .map(job -> (withIds ? "[" + job.getSubject() + "] " : "") + "rule " + finding.getRule() + " "
                                + did + ": " + job.getDetail()))
                .collect(joining("; "));
    }

    /** What its message is called. */
    static String message(Alert alert) {
        return switch (alert.getKind()) {
            case WARNED -> "warning";
            case CANCELLED -> "cancellation";
            default -> "periodic";
        };
    }
}
