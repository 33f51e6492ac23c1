package weir.connectors.relay;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.connectors.relay.dbd.Frames.about;
import static weir.connectors.relay.dbd.Frames.batch;
import static weir.connectors.relay.dbd.Frames.blank;
import static weir.connectors.relay.dbd.Frames.idRc;
import static weir.connectors.relay.dbd.Frames.rc;
import static weir.connectors.relay.dbd.Frames.recorded;
import static weir.connectors.relay.dbd.Frames.replies;
import static weir.connectors.relay.dbd.Frames.waiting;
import static weir.connectors.relay.dbd.Frames.with;
import static weir.connectors.relay.dbd.MessageType.JOB_COMPLETE;
import static weir.connectors.relay.dbd.MessageType.JOB_START;
import static weir.connectors.relay.dbd.MessageType.PERSIST_INIT;
import static weir.deploy.tests.testing.TestWeir.PATIENCE;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weir.connectors.relay.dbd.AcceptedMessage;
import weir.connectors.relay.dbd.CaptureFrames.Kind;
import weir.connectors.relay.dbd.Frames;
import weir.connectors.relay.dbd.Message;
import weir.connectors.relay.dbd.Recordings;
import weir.connectors.relay.dbd.Segment;
import weir.deploy.tests.testing.FreePorts;

/** The test plays both slurmctld and slurmdbd, over real sockets, so as to make faults that Slurm will not make on demand. */
@Timeout(value = 240, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class RelayTest {
    private static final int FAILURE = 7000;
    private static final byte[] OPENED = rc(0, 0x2C00);
    private static final byte[] DONE = rc(0, 1424);

    private final List<String> log = new CopyOnWriteArrayList<>();
    private final List<End> ends = new ArrayList<>();

    @TempDir
    private Path spool;

    private ServerSocket upstream;
    private Relay relay;
    private End controller;
    private End slurmdbd;

    @BeforeEach
    void listen() throws IOException {
        upstream = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
    }

    @AfterEach
    void stop() throws IOException {
        relay.close();
        upstream.close();
        for (var end : ends) {
            end.close();
        }
    }

    @ParameterizedTest
    @CsvSource({
        "mixed, 89, 2",
        "flood, 160, 79",
        "flood-priority, 142, 65",
        "flood-large, 1758, 1222",
        "outage, 22, 0",
        "external-host, 0, 0"
    })
    void recordedFloodsLoseExactlyTheirDroppableStarts(String folder, int starts, int droppable) throws IOException {
        try (var agreeable = new AgreeableSlurmdbd()) {
            start(agreeable.port(), true);
            var clients = new HashMap<Integer, End>();
            String name =
                    "slurm-25.11/" + folder + (folder.equals("external-host") ? "/wire.dbdcap" : "/wire.dbdcap.gz");
            for (var frame : Recordings.frames(name)) {
                if (frame.kind() == Kind.OPENED) {
                    clients.put(frame.connection(), track(End.connect(relay.port())));
                } else if (frame.kind() == Kind.REQUEST) {
                    byte[] reply = clients.get(frame.connection()).ask(frame.bytes());
                    assertThat(Frames.split(reply)).hasSameSizeAs(Frames.split(frame.bytes()));
                }
            }

            assertThat(relay.count(RelayCounter.ANSWERED)).isEqualTo(droppable);
            assertThat(agreeable.jobStarts()).isEqualTo(starts - droppable);
            assertThat(spooled())
                    .filteredOn(heard -> heard.message().type() == JOB_START)
                    .hasSize(starts);
        }
    }

    @ParameterizedTest
    @ValueSource(strings = {Recordings.OLD, "slurm-22.05/dbd/flood.bin.gz", "slurm-25.11/flood/wire.dbdcap.gz"})
    void withoutDedupeEveryByteIsPassedOn(String name) throws IOException {
        start(upstream.getLocalPort(), false);
        connect();
        var frames = Recordings.frames(name);
        for (var frame : frames) {
            if (frame.bytes() != null && frame.connection() == frames.get(0).connection()) {
                boolean request = frame.kind() == Kind.REQUEST;
                (request ? controller : slurmdbd).send(frame.bytes());
                assertThat((request ? slurmdbd : controller).receive()).isEqualTo(frame.bytes());
            }
        }

        assertThat(relay.count(RelayCounter.UNREAD)).isZero();
        assertThat(spooled()).hasSizeGreaterThan(90);
    }

    @Test
    void aRepeatIsAnsweredWithItsOwnIndexEvenAbove2To63() throws IOException {
        open();
        stored(waiting(1, 20));

        byte[] reply = controller.ask(with(waiting(1, 20), "priority", 999));

        assertThat(reply).isEqualTo(idRc(1, 0));
        assertThat(Long.toUnsignedString(ByteBuffer.wrap(reply).getLong(6))).isEqualTo("10376293541461622785");
        stored(waiting(2, 20));
        assertThat(spooledJobs()).containsExactly(1L, 1L, 2L);
    }

    @Test
    void aThenBThenAIsForwardedEachTime() throws IOException {
        open();
        stored(waiting(1, 20));
        stored(waiting(1, 10));
        stored(waiting(1, 20));

        exchange(
                batch(waiting(1, 10), waiting(1, 10), waiting(1, 20), waiting(1, 10)),
                batch(waiting(1, 10), waiting(1, 20), waiting(1, 10)),
                replies(idRc(1, 0), idRc(1, 0), idRc(1, 0)),
                replies(idRc(1, 0), idRc(1, 0), idRc(1, 0), idRc(1, 0)));
    }

    @Test
    void aBatchOfNothingButRepeatsIsAnsweredAlone() throws IOException {
        open();
        stored(waiting(1, 20));
        stored(waiting(2, 20));

        assertThat(controller.ask(batch(waiting(2, 20), waiting(1, 20)))).isEqualTo(replies(idRc(2, 0), idRc(1, 0)));
        stored(waiting(3, 20));
    }

    @Test
    void nothingIsAcknowledgedAfterAFailureInTheMiddleOfABatch() throws IOException {
        open();
        stored(waiting(1, 20));

        exchange(
                batch(
                        waiting(1, 20),
                        about(JOB_COMPLETE, 2),
                        waiting(3, 20),
                        waiting(3, 20),
                        waiting(1, 20),
                        waiting(4, 20)),
                batch(about(JOB_COMPLETE, 2), waiting(3, 20), waiting(4, 20)),
                replies(DONE, idRc(3, FAILURE), idRc(4, 0)),
                replies(idRc(1, 0), DONE, idRc(3, FAILURE)));

        stored(waiting(3, 20));
        assertThat(spooledJobs()).containsExactly(1L, 1L, 2L, 4L, 3L);
    }

    @Test
    void aShortReplyListAcknowledgesNothingFromTheFirstUnansweredMessageOn() throws IOException {
        open();
        stored(waiting(1, 20));

        exchange(
                batch(waiting(2, 20), waiting(1, 20), waiting(3, 20), waiting(3, 20), waiting(1, 20)),
                batch(waiting(2, 20), waiting(3, 20)),
                replies(idRc(2, 0)),
                replies(idRc(2, 0), idRc(1, 0)));

        stored(waiting(3, 20));
        assertThat(spooledJobs()).containsExactly(1L, 2L, 1L, 3L);
    }

    @Test
    void theBackupServesWhileThePrimaryIsDownAndOnlyThen() throws IOException {
        var primary = new InetSocketAddress("127.0.0.1", FreePorts.one());
        start(0, List.of(primary, new InetSocketAddress("127.0.0.1", upstream.getLocalPort())), true);
        reconnect();
        stored(waiting(1, 20));
        assertThat(relay.count(RelayCounter.UPSTREAM_FAILURES)).isZero();

        try (var backup = upstream) {
            upstream = new ServerSocket(primary.getPort(), 50, primary.getAddress());
            reconnect();
            stored(waiting(1, 20));
        }
        upstream.close();

        assertThat(track(End.connect(relay.port())).isClosedWithoutAWord()).isTrue();
        assertThat(relay.count(RelayCounter.UPSTREAM_FAILURES)).isOne();
        await().atMost(PATIENCE)
                .until(() -> log.stream()
                        .anyMatch(
                                line -> line.contains(":" + primary.getPort()) && line.contains("trying its backup")));
    }

    @Test
    void aPrimaryThatNeverAnswersIsPassedOver() throws IOException {
        try (var silent = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            // With its backlog full, the kernel ignores further attempts, as a host that is off does.
            track(End.connect(silent.getLocalPort()));
            track(End.connect(silent.getLocalPort()));
            start(
                    0,
                    List.of(
                            new InetSocketAddress("127.0.0.1", silent.getLocalPort()),
                            new InetSocketAddress("127.0.0.1", upstream.getLocalPort())),
                    true);

            reconnect();

            stored(waiting(1, 20));
        }
    }

    @Test
    void aBatchRefusedAsAWholeAcknowledgesNothing() throws IOException {
        open();
        stored(waiting(1, 20));

        exchange(batch(waiting(1, 20), waiting(2, 20)), batch(waiting(2, 20)), rc(FAILURE, 1474), rc(FAILURE, 1474));

        stored(waiting(2, 20));
        assertThat(spooledJobs()).containsExactly(1L, 2L);
    }

    @Test
    void aLostReplyClosesTheConnectionAndTheNextOneRemembersNothing() throws IOException {
        open();
        stored(waiting(1, 20));
        byte[] request = batch(waiting(1, 20), waiting(2, 20));
        controller.send(request);
        assertThat(slurmdbd.receive()).isEqualTo(batch(waiting(2, 20)));
        slurmdbd.sendBytes(Arrays.copyOf(End.onTheWire(replies(idRc(2, 0))), 20));
        slurmdbd.close();

        assertThat(controller.isClosedWithoutAWord()).isTrue();
        reconnect();
        exchange(request, request, replies(idRc(1, 0), idRc(2, 0)), replies(idRc(1, 0), idRc(2, 0)));
        assertThat(spooledJobs()).containsExactly(1L, 1L, 2L);
    }

    @Test
    void anUnreadableReplyToAShortenedBatchNeverReachesTheController() throws IOException {
        open();
        stored(waiting(1, 20));
        controller.send(batch(waiting(1, 20), waiting(2, 20)));
        slurmdbd.receive();

        slurmdbd.send(Arrays.copyOf(replies(idRc(2, 0)), 20));

        assertThat(controller.isClosedWithoutAWord()).isTrue();
    }

    @Test
    void theControllerLearnsAtOnceThatSlurmdbdHasGone() throws IOException {
        open();
        slurmdbd.close();
        assertThat(controller.isClosedWithoutAWord()).isTrue();

        upstream.close();
        assertThat(track(End.connect(relay.port())).isClosedWithoutAWord()).isTrue();
        await().atMost(PATIENCE).until(() -> log.toString().contains("Cannot reach slurmdbd"));
    }

    @Test
    void framesMayBeSplitAnywhereOrJoined() throws IOException {
        start(upstream.getLocalPort(), true);
        connect();
        byte[] opening = recorded(PERSIST_INIT);
        byte[] request = batch(waiting(1, 20), waiting(2, 20));

        controller.send(opening, waiting(1, 20), waiting(1, 20));
        trickle(controller, request);
        assertThat(slurmdbd.receive()).isEqualTo(opening);
        trickle(slurmdbd, OPENED);
        assertThat(slurmdbd.receive()).isEqualTo(waiting(1, 20));
        trickle(slurmdbd, idRc(1, 0));
        assertThat(slurmdbd.receive()).isEqualTo(batch(waiting(2, 20)));
        trickle(slurmdbd, replies(idRc(2, 0)));

        byte[] expected = End.onTheWire(OPENED, idRc(1, 0), idRc(1, 0), replies(idRc(1, 0), idRc(2, 0)));
        assertThat(controller.receiveBytes(expected.length)).isEqualTo(expected);
    }

    @Test
    void tlsIsPassedOnFromItsFirstByte() throws IOException {
        start(upstream.getLocalPort(), true);
        connect();

        controller.sendBytes(new byte[] {0x16, 3});
        assertThat(slurmdbd.receiveBytes(2)).containsExactly(0x16, 3);
        slurmdbd.sendBytes(new byte[] {0x16});
        assertThat(controller.receiveBytes(1)).containsExactly(0x16);
        assertThat(relay.count(RelayCounter.OPAQUE_CONNECTIONS)).isOne();
    }

    @ParameterizedTest
    @CsvSource({"6500, 0, 0x2F00", "6501, 0, 0x2A00", "6500, 7000, 0x2C00"})
    void anUnknownVersionAnUpgradeToTlsAndARefusalArePassedOnUnread(int type, int code, int version)
            throws IOException {
        start(upstream.getLocalPort(), true);
        connect();
        byte[] opening =
                ByteBuffer.wrap(recorded(PERSIST_INIT)).putShort((short) type).array();
        exchange(opening, opening, rc(code, version), rc(code, version));

        stored(waiting(1, 20));
        stored(waiting(1, 20));

        assertThat(spooled()).isEmpty();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void whatCannotBeDecodedIsPassedOnOnceAndMakesTheRelayForget(boolean dedupe) throws IOException {
        start(upstream.getLocalPort(), dedupe);
        reconnect();
        byte[] damaged = Arrays.copyOf(waiting(1, 10), 100);
        byte[] falseCount = ByteBuffer.wrap(batch(waiting(1, 10)))
                .putInt(2, Integer.MAX_VALUE)
                .array();
        for (byte[] request : List.of(damaged, falseCount, batch(damaged), blank(1476, 50))) {
            stored(waiting(1, 20));
            exchange(request, request, DONE, DONE);
        }

        stored(waiting(1, 20));
        assertThat(relay.count(RelayCounter.UNREAD)).isEqualTo(3);
    }

    @Test
    void aFalseLengthIsStreamedWithoutWaitingForTheRest() throws IOException {
        open();
        byte[] beginning = ByteBuffer.allocate(100)
                .putInt(0xF000_0000)
                .putShort((short) 1474)
                .array();

        controller.sendBytes(beginning);

        assertThat(slurmdbd.receiveBytes(100)).isEqualTo(beginning);
    }

    @Test
    void largeFramesAreReadOneAfterAnotherWithoutRunningOutOfMemory() throws IOException {
        open();
        byte[] request = batch(blank(1498, 3 << 20), about(JOB_COMPLETE, 1));
        for (int round = 0; round < 5; round++) {
            AgreeableSlurmdbd.daemon(() -> controller.send(request));
            assertThat(Arrays.equals(slurmdbd.receive(), request)).isTrue();
            slurmdbd.send(replies(DONE, DONE));
            controller.receive();
        }

        assertThat(spooledJobs()).hasSize(5);
    }

    @Test
    void credentialsScriptsAndCommandLinesNeverReachTheSpool() throws IOException {
        open();
        byte[] heavy = ByteBuffer.allocate(40)
                .putShort((short) 1498)
                .put("TOKEN=hunter2".getBytes(ISO_8859_1))
                .array();
        byte[] request = batch(recorded(JOB_START), heavy);
        exchange(heavy, heavy, DONE, DONE);
        exchange(request, request, replies(idRc(1, 0), DONE), replies(idRc(1, 0), DONE));

        assertThat(new String(request, ISO_8859_1)).contains("sbatch");
        assertThat(spooledJobs()).hasSize(1);
        try (var files = Files.list(spool)) {
            for (var file : files.toList()) {
                assertThat(Files.readString(file, ISO_8859_1)).doesNotContain("MUNGE", "hunter2", "sbatch");
            }
        }
    }

    @Test
    void anUnwritableSpoolIsCountedAndUsedAgainOnceItIsBack() throws IOException {
        spool = Files.createFile(spool.resolve("in-the-way"));
        open();
        stored(waiting(1, 20));
        await().atMost(PATIENCE).until(() -> relay.count(RelayCounter.UNSPOOLED) == 1);

        Files.delete(spool);
        stored(waiting(2, 20));

        assertThat(spooledJobs()).containsExactly(2L);
        assertThat(RelayReport.readAll(spool)).singleElement().satisfies(report -> {
            assertThat(report.count(RelayCounter.UNSPOOLED)).isOne();
            assertThat(report.isUp(Instant.now())).isFalse();
        });
    }

    @Test
    void aDiskThatHangsHoldsUpNoMessage() throws Exception {
        try (var agreeable = new AgreeableSlurmdbd()) {
            int port = FreePorts.one();
            // Opening a pipe that nobody reads blocks, as a dead NFS server would.
            Path pipe = RelayReport.file(spool, "127.0.0.1:" + port);
            assertThat(new ProcessBuilder("mkfifo", pipe.toString()).start().waitFor())
                    .isZero();
            start(port, agreeable.port(), false);
            var client = track(End.connect(port));
            client.ask(recorded(PERSIST_INIT));
            byte[][] thousand = new byte[1000][];
            Arrays.fill(thousand, waiting(1, 20));

            for (int round = 0; round < 40; round++) {
                assertThat(Frames.split(client.ask(batch(thousand)))).hasSize(1000);
            }

            assertThat(relay.count(RelayCounter.UNSPOOLED)).isPositive();
            try (var reader = Files.newInputStream(pipe)) {
                Files.delete(pipe);
                reader.readAllBytes();
            }
            assertThat(spooled().size() + relay.count(RelayCounter.UNSPOOLED)).isEqualTo(40_000);
        }
    }

    @Test
    void whatAKilledRelayHadWrittenIsHandedOverByTheNext() throws IOException {
        open();
        stored(waiting(1, 20));
        int port = relay.port();
        relay.close();
        try (var files = Files.newDirectoryStream(spool, "*" + Segment.SUFFIX)) {
            Files.move(files.iterator().next(), spool.resolve(".relay-127.0.0.1:" + port + ".open"));
        }

        start(port, upstream.getLocalPort(), true);

        assertThat(spooledJobs()).containsExactly(1L);
    }

    private void start(int upstreamPort, boolean dedupe) throws IOException {
        start(0, upstreamPort, dedupe);
    }

    private void start(int port, int upstreamPort, boolean dedupe) throws IOException {
        start(port, List.of(new InetSocketAddress("127.0.0.1", upstreamPort)), dedupe);
    }

    private void start(int port, List<InetSocketAddress> upstreams, boolean dedupe) throws IOException {
        var settings =
                new Relay.Settings(new InetSocketAddress("127.0.0.1", port), upstreams, null, spool, dedupe, 16, false);
        relay = new Relay(settings, Clock.systemUTC(), log::add);
    }

    private void open() throws IOException {
        start(upstream.getLocalPort(), true);
        reconnect();
    }

    private void reconnect() throws IOException {
        connect();
        exchange(recorded(PERSIST_INIT), recorded(PERSIST_INIT), OPENED, OPENED);
    }

    private void connect() throws IOException {
        controller = track(End.connect(relay.port()));
        slurmdbd = track(new End(upstream.accept()));
    }

    private End track(End end) {
        ends.add(end);
        return end;
    }

    /** The job start reaches slurmdbd, which stores it. */
    private void stored(byte[] start) throws IOException {
        byte[] reply = idRc(Message.decode(start, Frames.RELEASE).jobId(), 0);
        exchange(start, start, reply, reply);
    }

    private void exchange(byte[] sent, byte[] forwarded, byte[] answered, byte[] received) throws IOException {
        controller.send(sent);
        assertThat(slurmdbd.receive()).as("what slurmdbd got").isEqualTo(forwarded);
        slurmdbd.send(answered);
        assertThat(controller.receive()).as("what slurmctld got").isEqualTo(received);
    }

    private static void trickle(End from, byte[] frame) throws IOException {
        for (byte next : End.onTheWire(frame)) {
            from.sendBytes(new byte[] {next});
        }
    }

    private List<Long> spooledJobs() throws IOException {
        return spooled().stream().map(heard -> heard.message().jobId()).toList();
    }

    /** Stops the relay, so that all is written. */
    private List<AcceptedMessage> spooled() throws IOException {
        relay.close();
        var all = new ArrayList<AcceptedMessage>();
        try (var files = Files.newDirectoryStream(spool, "*" + Segment.SUFFIX)) {
            for (var file : files) {
                Segment.decode(Files.readAllBytes(file), all::add);
            }
        }
        all.sort(Comparator.comparing(AcceptedMessage::stamp).thenComparing(AcceptedMessage::sequence));
        return all;
    }
}
