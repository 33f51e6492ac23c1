package weir.connectors.relay.dbd;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.schemas.testing.Captures;

/** Compares every field with the listings that came with the recordings, which another decoder made. */
class MessageTest {
    private static final ObjectMapper JSON = new ObjectMapper();
    private static final Set<String> LISTING_ONLY = Set.of("type", "type_id", "size", "offset", "time", "dir");
    private static final Map<String, String> OTHER_SPELLINGS = Map.ofEntries(
            Map.entry("step_sluid", "sluid"),
            Map.entry("usage", "jobacct"),
            Map.entry("user_sec", "user_cpu_sec"),
            Map.entry("user_usec", "user_cpu_usec"),
            Map.entry("sys_sec", "sys_cpu_sec"),
            Map.entry("sys_usec", "sys_cpu_usec"),
            Map.entry("energy", "consumed_energy"),
            Map.entry("rc", "return_code"));

    @ParameterizedTest
    @ValueSource(strings = {"24.05", "24.11", "25.05", "25.11"})
    void readsWhatSlurmPackedForEachRelease(String name) throws IOException {
        var lines = Captures.lines("slurm-25.11/repacked/" + name + ".jsonl.gz");
        for (String line : lines) {
            var record = JSON.readTree(line);
            var release = Release.of(record.get("protocol_version").asInt()).orElseThrow();
            var message =
                    Message.decode(HexFormat.of().parseHex(record.get("hex").asText()), release);

            assertThat(release).hasToString(name);
            assertThat("DBD_" + message.type()).isEqualTo(record.at("/msg/type").asText());
            assertSame(message.fields(), record.get("msg"));
        }
        assertThat(lines).hasSize(221);
    }

    @ParameterizedTest
    @ValueSource(strings = {"mixed", "outage", "flood-large"})
    void readsEveryMessageOfARunning2511(String folder) throws IOException {
        String stem = "slurm-25.11/" + folder + "/wire.";
        assertThat(compare(stem + "dbdcap.gz", stem + "jsonl.gz", Release.V25_11))
                .isGreaterThan(100);
    }

    @Test
    void readsEveryMessageOfARunning2205() throws IOException {
        assertThat(compare(Recordings.OLD, "slurm-22.05/dbd/controller.jsonl", Release.V22_05))
                .isGreaterThan(200);
    }

    @Test
    void anotherReleasesLayoutIsRefusedAndNotMisread() {
        assertThatThrownBy(() -> Message.decode(firstJobStart(), Release.V22_05))
                .isInstanceOf(MalformedMessageException.class)
                .hasMessageStartingWith("not a JOB_START of Slurm 22.05");
    }

    @Test
    void slurm2611IsReadByTheLayoutsOf2605() {
        // The newest recording that has every kind of message; 26.05 changed only the starts of jobs and steps.
        var frames = Recordings.frames(Recordings.MIXED).stream()
                .filter(frame -> frame.type() == MessageType.JOB_COMPLETE || frame.type() == MessageType.STEP_COMPLETE)
                .toList();
        var release = Release.of(0x2E00).orElseThrow();

        assertThat(release).hasToString("26.11");
        assertThat(frames)
                .isNotEmpty()
                .allSatisfy(frame -> assertThat(
                                Message.decode(frame.bytes(), release).fields().number("end_time"))
                        .isPositive()
                        .isEqualTo(Message.decode(frame.bytes(), Release.V25_11)
                                .fields()
                                .number("end_time")));
    }

    @Test
    void everyTruncationIsRefused() {
        byte[] frame = firstJobStart();
        for (int length = 0; length < frame.length; length++) {
            byte[] cut = Arrays.copyOf(frame, length);
            assertThatThrownBy(() -> Message.decode(cut, Release.V25_11)).isInstanceOf(MalformedMessageException.class);
        }
    }

    @Test
    void theCommandLineIsLeftOutAndTheRestKept() {
        var whole = Message.decode(firstJobStart(), Release.V25_11);
        byte[] stored = whole.withoutSecrets();
        var kept = Message.decode(stored, Release.V25_11).fields();

        assertThat(whole.fields().text("submit_line")).contains("sbatch");
        assertThat(new String(stored, ISO_8859_1)).doesNotContain("sbatch");
        assertThat(kept.text("work_dir")).isEqualTo(whole.fields().text("work_dir"));
        assertThat(kept.number("submit_time")).isEqualTo(whole.fields().number("submit_time"));
    }

    @Test
    void aSiteCanKeepTheCommandLineButNoCaptureDoes() {
        var kept =
                Message.decode(Message.decode(firstJobStart(), Release.V25_11).withoutSecrets(true), Release.V25_11);
        var heard = new AcceptedMessage("lab", 1, 0, kept);

        assertThat(kept.fields().text("script_hash")).isNull();
        assertThat(DbdEvents.of(heard, DbdNames.NONE, false).toString()).contains("sbatch");
        assertThat(DbdEvents.of(heard, DbdNames.NONE, true).toString()).doesNotContain("sbatch");
    }

    private static byte[] firstJobStart() {
        return Recordings.frames(Recordings.MIXED).stream()
                .filter(frame -> frame.type() == MessageType.JOB_START)
                .findFirst()
                .orElseThrow()
                .bytes();
    }

    private static int compare(String capture, String listing, Release release) throws IOException {
        var lines = Captures.lines(listing).iterator();
        int compared = 0;
        for (var frame : Recordings.frames(capture)) {
            var line = JSON.readTree(lines.next());
            var listed = line.has("msg") ? line.get("msg") : line;
            if (frame.bytes() == null || listed.has("opaque") || listed.has("undecoded_bytes")) {
                continue;
            }
            var items = Batch.decode(frame.bytes(), release).items();
            var nested = listed.has("items") ? listed.get("items") : listed.get("messages");
            assertThat(items).hasSize(nested == null ? 1 : nested.size());
            for (int at = 0; at < items.size(); at++) {
                var message = items.get(at).message();
                assertThat(items.get(at).fault()).isEmpty();
                if (message.type().layout() != Layouts.UNREAD) {
                    assertSame(message.fields(), nested == null ? listed : nested.get(at));
                    compared++;
                }
            }
        }
        assertThat(lines).isExhausted();
        return compared;
    }

    private static void assertSame(PackedRecord fields, JsonNode listed) {
        for (var entry : listed.properties()) {
            if (LISTING_ONLY.contains(entry.getKey())) {
                continue;
            }
            String name = ourName(fields, entry.getKey());
            var value = entry.getValue();
            switch (fields.layout().field(fields.layout().indexOf(name)).kind()) {
                case TEXT -> assertThat(fields.text(name)).as(name).isEqualTo(value.textValue());
                case U32_ARRAY, U64_ARRAY ->
                    assertThat(fields.numbers(name))
                            .as(name)
                            .isEqualTo(
                                    value.valueStream().map(JsonNode::longValue).toList());
                case LIST, OPTIONAL -> {
                    var records = fields.records(name);
                    assertThat(records).as(name).hasSize(value.isObject() ? 1 : value.size());
                    for (int at = 0; at < records.size(); at++) {
                        assertSame(records.get(at), value.isObject() ? value : value.get(at));
                    }
                }
                default -> assertThat(fields.number(name)).as(name).isEqualTo(value.longValue());
            }
        }
    }

    private static String ourName(PackedRecord fields, String name) {
        for (String ours : Arrays.asList(
                name, name + "_str", "req_" + name, "tres_usage_" + name, OTHER_SPELLINGS.getOrDefault(name, ""))) {
            if (fields.has(ours)) {
                return ours;
            }
        }
        throw new AssertionError("no field is " + name);
    }
}
