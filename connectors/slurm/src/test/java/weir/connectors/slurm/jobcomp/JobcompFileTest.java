package weir.connectors.slurm.jobcomp;

import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import weir.schemas.avro.Event;
import weir.schemas.avro.JobcompRecord;
import weir.schemas.testing.Captures;

class JobcompFileTest {
    private static final List<String> KCAT = Captures.lines("slurm-25.11/mixed/jobcomp-finish.jsonl");
    private static final List<String> BARE = KCAT.stream()
            .map(line -> JobcompRecords.parse(line).get("payload").asText())
            .toList();

    private final List<String> faults = new ArrayList<>();
    private JobcompRecords records = new JobcompRecords(UTC, null, null);

    static Stream<Named<byte[]>> asPeopleSaveIt() {
        String bare = String.join("\n", BARE);
        var indented = BARE.stream()
                .map(line -> JobcompRecords.parse(line).toPrettyString())
                .toList();
        return Stream.of(
                saved("bare", bare),
                saved("CRLF and a BOM", "\uFEFF" + String.join("\r\n", KCAT) + "\r\n"),
                saved("blank lines", "\n" + String.join("\n \n", KCAT)),
                saved("a title", "Jobs of the {demo} cluster\n[December]\n\n" + bare),
                saved("kcat's remarks", String.join("\n% Reached end of topic jobs [0] at offset 3\n", KCAT)),
                saved("indented", String.join("\n", indented)),
                saved("pasted from a page", "```json\n" + bare.replace("\"}", "\",}") + "\n```"),
                saved("an array", "[" + String.join(",", BARE) + "]"),
                saved("times with a space", bare.replace("-25T", "-25 ")),
                saved("times with a zone", bare.replaceAll("T10(:\\d\\d:\\d\\d)", "T12$1+02:00")),
                saved("epoch times", bare.replace("\"2026-12-25T10:32:57\"", "1798194777")),
                Named.of("UTF-16", ("\uFEFF" + bare).getBytes(UTF_16LE)));
    }

    @ParameterizedTest
    @MethodSource
    void asPeopleSaveIt(byte[] file) throws IOException {
        assertThat(JobcompFile.recognises(file)).isTrue();
        assertThat(read(file)).hasSize(KCAT.size()).isEqualTo(read(String.join("\n", KCAT)));
        assertThat(faults).isEmpty();
    }

    @Test
    void aRecordIsStampedWithItsOwnEnd() throws IOException {
        var event = read(KCAT.get(0)).get(0);

        assertThat(event.getCluster() + "/" + event.getJobId()).isEqualTo("demo/5");
        assertThat(event.getStamp()).isEqualTo(1_798_194_777_000_000L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            "jobid":5             | "jobid":"five"      | jobid "five" is not a whole number
            "jobid":5             | "job":5             | not a jobcomp record: it has no jobid
            CANCELLED             | GONE                | state "GONE" is not a job state
            2026-12-25T10:32:57   | 01/02/2026 10:32    | @submit "01/02/2026 10:32" is not a time
            "@submit"             | "submit"            | @submit is missing
            "cluster":"demo",     | ''                  | the record names no cluster
            "elapsed":0,          | "elapsed":,         | not valid JSON at character
            physics"}             | phys                | the record is cut short
            """)
    void aBadRecordIsNamedAndHidesNoOther(String good, String bad, String reason) throws IOException {
        var events = read(String.join("\n", BARE.get(1), BARE.get(0).replace(good, bad), BARE.get(2)));

        assertThat(events).hasSize(2);
        assertThat(faults).singleElement().asString().startsWith("line 2: " + reason);
    }

    @Test
    void theScriptIsDropped() throws IOException {
        var events = read(BARE.get(0).replace("{", "{\"script\":\"export TOKEN=hunter2 {\","));

        assertThat(events).singleElement().asString().doesNotContain("hunter2");
    }

    @Test
    void localTimesAreReadInTheGivenZoneAndNeverRunBackwards() throws IOException {
        records = new JobcompRecords(ZoneId.of("Europe/Berlin"), "other", null);

        var event = read("""
                {"jobid":1,"state":"COMPLETED","cluster":"demo","@submit":"2026-10-25T02:40:00",
                 "@start":"2026-10-25T02:50:00","@end":"2026-10-25T02:10:00"}""").get(0);

        assertThat(event.getCluster()).isEqualTo("other");
        assertThat(((JobcompRecord) event.getBody()).getFields())
                .contains(Map.entry("@start", "1792889400"), Map.entry("@end", "1792890600"));
    }

    @Test
    void otherFilesAreNotMistakenForIt() {
        assertThat(List.of(
                        "slurm-25.11/mixed/sacct.psv", "slurm-25.11/mixed/epilog.jsonl", "slurm-22.05/rest/jobs.json"))
                .noneMatch(name -> JobcompFile.recognises(Captures.bytes(name)));
    }

    private static Named<byte[]> saved(String name, String text) {
        return Named.of(name, text.getBytes(UTF_8));
    }

    private List<Event> read(String text) throws IOException {
        return read(text.getBytes(UTF_8));
    }

    private List<Event> read(byte[] file) throws IOException {
        var events = new ArrayList<Event>();
        new JobcompFile(records, events::add, fault -> faults.add(fault.toString()))
                .read(new ByteArrayInputStream(file));
        return events;
    }
}
