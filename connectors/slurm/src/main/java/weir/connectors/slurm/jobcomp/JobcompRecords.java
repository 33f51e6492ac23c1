package weir.connectors.slurm.jobcomp;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonLocation;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import java.time.LocalDateTime;
import java.time.OffsetDateTime;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.avro.Event;
import weir.schemas.avro.JobcompRecord;
import weir.schemas.slurm.JobState;

/**
 * Turns a start or finish record of jobcomp/kafka into an event. Each method throws IllegalArgumentException with the
 * cause, which never quotes more than one value, because a record can hold the job's script.
 *
 * @param zone of the times, which carry none
 * @param forcedCluster replaces the name in the record
 * @param defaultCluster for a record without one, as from a cluster with no slurmdbd
 */
public record JobcompRecords(
        ZoneId zone,
        @Nullable String forcedCluster,
        @Nullable String defaultCluster) {
    /** A record has about a hundred. Each takes far more of the heap than of the file. */
    private static final int MOST_TOKENS = 100_000;

    private static final JsonMapper JSON = JsonMapper.builder(JsonFactory.builder()
                    .streamReadConstraints(StreamReadConstraints.builder()
                            .maxTokenCount(MOST_TOKENS)
                            .build())
                    .build())
            .enable(JsonReadFeature.ALLOW_UNESCAPED_CONTROL_CHARS)
            .enable(JsonReadFeature.ALLOW_TRAILING_COMMA, JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
            .build();
    private static final Pattern COUNT = Pattern.compile("\\d{1,10}");
    private static final long LARGEST = 0xFFFF_FFFFL;

    // Only what is named here is kept, so neither the script nor whatever a later release adds can reach a topic.
    private static final List<String> TIMES = List.of("@submit", "@eligible", "@start", "@end");
    private static final List<String> COUNTS = words("""
            jobid user_id group_id array_job_id array_task_id het_job_id het_job_offset total_cpus total_nodes
            time_limit priority ntasks""");
    private static final List<String> TEXTS = words("""
            state exit_code derived_ec failed_node job_name username groupname account partition qos
            reservation_name wc_key features work_dir std_out std_err comment admin_comment nodes tres_req tres_alloc
            sluid""");

    public static JsonNode parse(String text) {
        try {
            return JSON.readTree(text);
        } catch (StreamConstraintsException e) {
            throw new IllegalArgumentException(
                    "the record is beyond a limit: " + e.getOriginalMessage().replaceFirst(", from `.*`", ""));
        } catch (JsonProcessingException e) {
            JsonLocation at = e.getLocation();
            throw new IllegalArgumentException("not valid JSON"
                    + (at == null ? "" : " at character " + (at.getCharOffset() + 1) + " of " + text.length()));
        }
    }

    /** Takes the record itself, or the envelope in which {@code kcat -J} prints it. */
    public Event toEvent(JsonNode json, boolean imported) {
        var record = unwrap(json);
        if (!record.hasNonNull("jobid")) {
            throw new IllegalArgumentException("not a jobcomp record: it has no jobid");
        }
        var fields = new TreeMap<String, String>();
        for (String name : TEXTS) {
            if (record.hasNonNull(name)) {
                fields.put(name, scalar(record, name));
            }
        }
        for (String name : COUNTS) {
            if (record.hasNonNull(name)) {
                fields.put(name, count(name, scalar(record, name)));
            }
        }
        readTimes(record, fields);
        fields.remove("state", "");
        String state = fields.get("state");
        if (state != null && JobState.parse(state).isEmpty()) {
            throw new IllegalArgumentException("state " + quoted(state) + " is not a job state");
        }
        if (state == null && fields.containsKey("@end")) {
            throw new IllegalArgumentException("the record has an @end and no state");
        }
        required(fields, "@submit");
        long stamp = Events.stampOfSecond(required(fields, state == null ? "@start" : "@end"));
        long jobId = required(fields, "jobid");
        return new Event(cluster(record), jobId, stamp, 0L, imported, new JobcompRecord(fields));
    }

    private static JsonNode unwrap(JsonNode json) {
        var payload = json.path("payload");
        if (payload.isTextual()) {
            return parse(payload.asText());
        }
        return payload.isObject() ? payload : json;
    }

    private void readTimes(JsonNode record, Map<String, String> fields) {
        long earliest = 0;
        for (String name : TIMES) {
            String text = record.hasNonNull(name) ? scalar(record, name).strip() : "";
            if (!text.isEmpty() && !text.equals("Unknown") && !text.equals("None")) {
                long time = time(name, text, earliest);
                fields.put(name, Long.toString(time));
                // A job can be cancelled before it is eligible.
                earliest = name.equals("@eligible") ? earliest : time;
            }
        }
    }

    private long time(String name, String text, long earliest) {
        if (COUNT.matcher(text).matches()) {
            return Long.parseLong(text);
        }
        try {
            var time = DateTimeFormatter.ISO_DATE_TIME.parseBest(
                    text.replace(' ', 'T'), OffsetDateTime::from, LocalDateTime::from);
            if (time instanceof OffsetDateTime zoned) {
                return zoned.toEpochSecond();
            }
            // The hour before the clocks go back comes twice.
            var first = ((LocalDateTime) time).atZone(zone);
            return (first.toEpochSecond() >= earliest ? first : first.withLaterOffsetAtOverlap()).toEpochSecond();
        } catch (DateTimeParseException e) {
            throw new IllegalArgumentException(
                    name + " " + quoted(text) + " is not a time; write it as 2026-03-01T14:30:00 or in epoch seconds");
        }
    }

    private String cluster(JsonNode record) {
        String named = record.hasNonNull("cluster") ? scalar(record, "cluster") : "";
        String cluster = forcedCluster != null ? forcedCluster : named.isEmpty() ? defaultCluster : named;
        if (cluster == null) {
            throw new IllegalArgumentException(
                    "the record names no cluster; give one with --cluster, or as jobcomp.cluster");
        }
        return cluster;
    }

    private static String scalar(JsonNode record, String name) {
        var value = record.path(name);
        if (!value.isValueNode()) {
            throw new IllegalArgumentException(name + " is not a single value");
        }
        // Tools that pass JSON through floating point write 5 as 5.0.
        return value.isNumber() && value.canConvertToExactIntegral() && value.canConvertToLong()
                ? Long.toString(value.asLong())
                : value.asText();
    }

    private static String count(String name, String text) {
        if (!COUNT.matcher(text.strip()).matches()) {
            throw new IllegalArgumentException(name + " " + quoted(text) + " is not a whole number");
        }
        return text.strip();
    }

    private static long required(Map<String, String> fields, String name) {
        long value = Long.parseLong(fields.getOrDefault(name, "0"));
        if (value <= 0 || value > LARGEST) {
            throw new IllegalArgumentException(name + " is missing or out of range");
        }
        return value;
    }

    private static String quoted(String value) {
        return '"' + (value.length() > 40 ? value.substring(0, 40) + "..." : value) + '"';
    }

    private static List<String> words(String text) {
        return List.of(text.split("\\s+"));
    }
}
