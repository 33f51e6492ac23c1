package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.TreeMap;
import weir.connectors.notify.outbox.Digest;
import weir.connectors.notify.outbox.DigestEntry;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.MailType;

/** Many notices, grouped by array or by job name and then by what happened, so that each is named exactly once. */
public record DigestView(Digest digest) {
    /** Beyond this many names, plain jobs are listed together. */
    private static final int MOST_NAMES = 25;

    /** @param event Slurm's state for an end, otherwise a few words */
    public record Row(String event, int count, String ids, boolean ofTasks) {}

    public record Group(String heading, List<Row> rows) {}

    public Headline headline() {
        long bad = digest.entries().stream()
                .filter(member ->
                        ArrayView.colour(requireNonNullElse(member.state(), "")).equals(Headline.Tone.BAD.colour()))
                .count();
        return new Headline(
                "Digest of " + Words.count(digest.entries().size(), "job notice")
                        + (bad == 0 ? "" : ", " + Words.number(bad) + " failed"),
                "So many notices came in a short time that the rest are gathered here. None is left out.",
                bad == 0 ? Headline.Tone.NEUTRAL : Headline.Tone.BAD);
    }

    public List<Group> groups() {
        boolean byName = digest.entries().stream()
                        .filter(it -> it.arrayTaskId() == null)
                        .map(DigestEntry::jobName)
                        .distinct()
                        .count()
                <= MOST_NAMES;
        boolean oneCluster =
                digest.entries().stream().map(DigestEntry::cluster).distinct().count() == 1;
        var groups = new LinkedHashMap<String, Map<String, List<DigestEntry>>>();
        for (DigestEntry member : digest.entries()) {
            String heading = (member.arrayTaskId() == null ? "Jobs" : "Array " + member.arrayJobId())
                    + (oneCluster ? "" : " on " + member.cluster())
                    + (member.jobName().isEmpty() || (member.arrayTaskId() == null && !byName)
                            ? ""
                            : ": " + member.jobName());
            groups.computeIfAbsent(PlainText.line(heading), key -> new TreeMap<>())
                    .computeIfAbsent(event(member), key -> new ArrayList<>())
                    .add(member);
        }
        return groups.entrySet().stream()
                .map(group -> new Group(
                        group.getKey(),
                        group.getValue().entrySet().stream()
                                .map(row -> row(row.getKey(), row.getValue()))
                                .toList()))
                .toList();
    }

    Map<String, Object> values(ZoneId zone) {
        LongSummaryStatistics times =
                digest.entries().stream().mapToLong(DigestEntry::time).summaryStatistics();
        return Map.of(
                "cluster",
                        PlainText.line(digest.entries().stream()
                                .map(DigestEntry::cluster)
                                .distinct()
                                .sorted()
                                .collect(joining(", "))),
                "facts",
                        new LabelledRows(zone)
                                .time("First", times.getMin())
                                .time("Last", times.getMax())
                                .rows(),
                "groups",
                        groups().stream()
                                .map(group -> Map.of(
                                        "heading",
                                        group.heading(),
                                        "rows",
                                        group.rows().stream()
                                                .map(DigestView::values)
                                                .toList()))
                                .toList());
    }

    private static Map<String, String> values(Row row) {
        return Map.of(
                "event", row.event(),
                "count", Words.count(row.count(), row.ofTasks() ? "task" : "job"),
                "ids", row.ids(),
                "colour", ArrayView.colour(row.event().matches("[A-Z_]+") ? row.event() : ""));
    }

    private static Row row(String event, List<DigestEntry> entries) {
        long[] ids = entries.stream()
                .mapToLong(it -> requireNonNullElse(it.arrayTaskId(), it.jobId()))
                .sorted()
                .toArray();
        var ranges = new ArrayList<String>();
        int from = 0;
        for (int i = 0; i < ids.length; i++) {
            if (i + 1 == ids.length || ids[i + 1] != ids[i] + 1) {
                ranges.add(from == i ? Long.toString(ids[i]) : ids[from] + "-" + ids[i]);
                from = i + 1;
            }
        }
        return new Row(
                event, ids.length, String.join(",", ranges), entries.get(0).arrayTaskId() != null);
    }

    private static String event(DigestEntry member) {
        return member.state() != null ? member.state() : event(member.type());
    }

    private static String event(MailType type) {
        return switch (type) {
            case BEGAN -> "Began";
            case ENDED -> "Ended";
            case FAILED -> "Ended with failures";
            case REQUEUED -> "Requeued";
            case TIME_LIMIT -> "Reached the time limit";
            case TIME_LIMIT_90 -> "Used 90% of the time limit";
            case TIME_LIMIT_80 -> "Used 80% of the time limit";
            case TIME_LIMIT_50 -> "Used 50% of the time limit";
            case INVALID_DEPENDENCY -> "Invalid dependency";
            case STAGE_OUT -> "Staged out";
            case OTHER -> "Other news";
        };
    }
}
