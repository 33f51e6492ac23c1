package weir.connectors.relay.dbd;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.Event;
import weir.schemas.testing.Captures;

class CaptureReaderTest {
    private final List<CaptureReader.Fault> faults = new ArrayList<>();

    @ParameterizedTest
    @ValueSource(strings = {Recordings.MIXED, Recordings.OUTAGE, Recordings.OLD, "slurm-22.05/dbd/flood.bin.gz"})
    void eventsAreInTheOrderOfTheirStampsAndTheSameEachTime(String name) throws IOException {
        var events = read(Captures.bytes(name));

        assertThat(faults).isEmpty();
        assertThat(events)
                .hasSizeGreaterThan(50)
                .isSortedAccordingTo(Comparator.comparing(Event::getStamp).thenComparing(Event::getSequence))
                .allMatch(event -> event.getImported() && event.getStamp() > 1_798_000_000_000_000L)
                .hasToString(read(Captures.bytes(name)).toString());
    }

    @Test
    void anOldReleasesFirstStartTakesItsIndexFromTheReply() throws IOException {
        assertThat(starts(read(Captures.bytes(Recordings.OLD)), 5))
                .extracting(DbdJobStart::getDbIndex)
                .containsExactly(9L, 37L, 37L);
    }

    @ParameterizedTest
    @ValueSource(strings = {Recordings.MIXED, Recordings.OLD})
    void namesComeFromTheCaptureAndNeverFromThisHost(String name) throws IOException {
        var start = starts(read(Captures.bytes(name)), name.equals(Recordings.OLD) ? 12 : 14)
                .get(0);

        assertThat(start.getTresNames()).contains(Map.entry("1001", "gres/gpu"));
        assertThat(start.getQosName()).isEqualTo("normal");
        assertThat(start.getUserName()).isNull();
    }

    @Test
    void noEventHoldsACredentialOrACommandLine() throws IOException {
        assertThat(read(Captures.bytes(Recordings.MIXED)).toString()).doesNotContain("MUNGE", "sbatch ", "--wrap");
    }

    @ParameterizedTest
    @ValueSource(strings = {Recordings.MIXED, Recordings.OLD})
    void aTruncatedCaptureGivesWhatIsWholeAndThePlace(String name) throws IOException {
        byte[] whole = Captures.bytes(name);
        var frames = Recordings.frames(name);
        long broken = frames.get(frames.size() / 2).offset();

        var events = read(Arrays.copyOf(whole, (int) broken + 7));

        assertThat(faults)
                .singleElement()
                .hasToString("byte " + broken + ": the capture is truncated: it ends inside this record");
        assertThat(events)
                .isNotEmpty()
                .hasToString(read(whole).subList(0, events.size()).toString());
    }

    @Test
    void aTruncatedGzipFileIsReadAsFarAsItGoes() throws IOException {
        byte[] packed = Files.readAllBytes(Captures.path(Recordings.MIXED));

        var events = read(new GZIPInputStream(new ByteArrayInputStream(packed, 0, packed.length / 2)));

        assertThat(events).hasSizeGreaterThan(50);
        assertThat(faults).singleElement().asString().contains("truncated");
    }

    @Test
    void anUnknownVersionIsNamedOnce() throws IOException {
        byte[] capture = Captures.bytes(Recordings.OLD);
        int endOfFirstReply = (int) Recordings.frames(Recordings.OLD).get(2).offset();
        ByteBuffer.wrap(capture).putShort(endOfFirstReply - 2, (short) 0x2F00);

        assertThat(read(capture)).isEmpty();
        assertThat(faults).singleElement().asString().contains("0x2F00 is not one of Slurm 22.05 to 26.11");
    }

    @Test
    void aRefusedMessageIsNoEvent() throws IOException {
        byte[] capture = Captures.bytes(Recordings.MIXED);
        int before = read(capture).size();
        var reply = Recordings.frames(Recordings.MIXED).stream()
                .filter(frame -> frame.type() == MessageType.ID_RC)
                .findFirst()
                .orElseThrow();
        capture[(int) reply.offset() + 17 + reply.bytes().length - 1] = 1;

        assertThat(read(capture)).hasSize(before - 1);
    }

    @Test
    void bareConnectionsMayFollowEachOther() throws IOException {
        var both = new ByteArrayOutputStream();
        both.writeBytes(Captures.bytes("slurm-22.05/dbd/sacct.bin"));
        both.writeBytes(Captures.bytes(Recordings.OLD));

        assertThat(read(both.toByteArray())).hasSameSizeAs(read(Captures.bytes(Recordings.OLD)));
        assertThat(faults).isEmpty();
    }

    private List<Event> read(byte[] capture) throws IOException {
        return read(new ByteArrayInputStream(capture));
    }

    private List<Event> read(InputStream capture) throws IOException {
        var events = new ArrayList<Event>();
        new CaptureReader(null, DbdNames.NONE, events::add, faults::add).read(capture);
        return events;
    }

    private static List<DbdJobStart> starts(List<Event> events, long jobId) {
        return events.stream()
                .filter(event -> event.getJobId() == jobId && event.getBody() instanceof DbdJobStart)
                .map(event -> (DbdJobStart) event.getBody())
                .toList();
    }
}
