package weir.deploy.tests.bench;

import static weir.connectors.relay.AgreeableSlurmdbd.daemon;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import weir.connectors.relay.AgreeableSlurmdbd;
import weir.connectors.relay.End;
import weir.connectors.relay.RelayProcess;
import weir.connectors.relay.dbd.Frames;
import weir.connectors.relay.dbd.MessageType;
import weir.deploy.tests.testing.FreePorts;

/**
 * The relay's round trip beside a plain TCP forwarder's, and its peak memory. For the round trip, the far end answers
 * at once with prepared bytes, which is the hardest case: a real slurmdbd adds the same SQL time to both.
 */
public final class RelayBenchmark {
    private static final int ROUNDS = 20;
    private static final int WARM_ROUNDS = 5;

    private record Load(String name, List<byte[]> requests, byte[] reply, int perRound, double target) {}

    private static volatile byte[] reply;

    private RelayBenchmark() {}

    public static void main(String[] args) throws Exception {
        Arguments.of("relay", args);
        Path spool = Files.createTempDirectory("weir-relay");
        try {
            roundTrips(spool);
            roundTrips(spool, "--dedupe");
            memory(spool);
        } finally {
            MoreFiles.deleteRecursively(spool, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static void roundTrips(Path spool, String... options) throws IOException {
        int relayPort = FreePorts.one();
        try (var farEnd = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                var relay = new RelayProcess(relayPort, farEnd.getLocalPort(), spool, options)) {
            daemon(() -> answerAll(farEnd));
            var forwarder = Jvm.command(List.of(), Forwarder.class, List.of("" + farEnd.getLocalPort()))
                    .start();
            try (var plain =
                            End.connect(Integer.parseInt(forwarder.inputReader().readLine()));
                    var relayed = End.connect(relayPort)) {
                reply = End.onTheWire(Frames.rc(0, Frames.RELEASE.protocolVersion()));
                relayed.ask(Frames.recorded(MessageType.PERSIST_INIT));
                for (var load : loads()) {
                    compare(load, plain, relayed)
                            .settings(options.length == 0 ? "" : "`" + String.join(" ", options) + "`")
                            .print();
                }
            } finally {
                forwarder.destroyForcibly();
            }
        }
    }

    /** No start equals the last one of its job, so every message is compared, forwarded and spooled. */
    private static List<Load> loads() {
        byte[][] answers = new byte[100][];
        Arrays.setAll(answers, job -> Frames.idRc(job + 1, 0));
        return List.of(
                new Load(
                        "a job start",
                        List.of(Frames.waiting(1, 10), Frames.waiting(1, 20)),
                        Frames.idRc(1, 0),
                        500,
                        1.5),
                new Load(
                        "a step's end",
                        List.of(Frames.recorded(MessageType.STEP_COMPLETE)),
                        Frames.rc(0, 1441),
                        500,
                        1.5),
                new Load(
                        "a batch of 100 job starts",
                        List.of(starts(1, 100, 30), starts(1, 100, 40)),
                        Frames.replies(answers),
                        100,
                        2));
    }

    private static byte[] starts(int firstJob, int count, int timeLimit) {
        return Frames.batch(IntStream.range(firstJob, firstJob + count)
                .mapToObj(job -> Frames.waiting(job, timeLimit))
                .toArray(byte[][]::new));
    }

    private static Row compare(Load load, End plain, End relayed) throws IOException {
        reply = End.onTheWire(load.reply());
        var requests = load.requests().stream().map(End::onTheWire).toList();
        var plainTimes = new Samples();
        var relayedTimes = new Samples();
        for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
            for (var end : List.of(plain, relayed)) {
                for (int at = 0; at < load.perRound(); at++) {
                    long start = System.nanoTime();
                    end.sendBytes(requests.get(at % requests.size()));
                    end.receive();
                    if (round >= 0) {
                        (end == plain ? plainTimes : relayedTimes).add(1e6 * Samples.secondsSince(start));
                    }
                }
            }
        }
        return Row.of("The relay's round trip for %s", load.name())
                .compare("%.0f µs", relayedTimes, "a plain forwarder", plainTimes)
                .atMost(load.target());
    }

    private static void answerAll(ServerSocket farEnd) throws IOException {
        while (true) {
            var client = new End(farEnd.accept());
            daemon(() -> {
                while (true) {
                    client.receive();
                    client.sendBytes(reply);
                }
            });
        }
    }

    private static void memory(Path spool) throws IOException {
        int port = FreePorts.one();
        var clients = new ArrayList<End>();
        try (var slurmdbd = new AgreeableSlurmdbd();
                var relay = new RelayProcess(port, slurmdbd.port(), spool, "--dedupe")) {
            peak("at its start", relay);
            for (int client = 0; client < 300; client++) {
                clients.add(End.connect(port));
                clients.get(client).ask(Frames.recorded(MessageType.PERSIST_INIT));
            }
            peak("after 300 open connections", relay);

            slurmdbd.answerSacctWith(1 << 30);
            var sacct = clients.get(1);
            sacct.send(AgreeableSlurmdbd.getJobs());
            sacct.in().skipNBytes(sacct.in().readInt());
            peak("after a reply of 1 GiB to sacct", relay);

            var batches = IntStream.range(0, 20)
                    .mapToObj(batch -> starts(1 + 1000 * batch, 1000, 10))
                    .toList();
            for (int pass = 0; pass < 10; pass++) {
                for (byte[] batch : batches) {
                    clients.get(0).ask(batch);
                }
            }
            peak("after 20,000 waiting tasks sent ten times", relay);

            byte[] largest = Frames.batch(Frames.blank(1498, 8_000_000), Frames.waiting(1, 10), Frames.waiting(1, 10));
            for (int pass = 0; pass < 10; pass++) {
                clients.get(0).ask(largest);
            }
            peak("after the largest batch that it reads, ten times", relay);
        } finally {
            for (var client : clients) {
                client.close();
            }
        }
    }

    private static void peak(String when, RelayProcess relay) throws IOException {
        double megabytes = relay.peakMegabytes();
        Row.of("The relay's peak resident memory %s", when)
                .weir("%.0f MB", megabytes)
                .target("under 100 MB", megabytes < 100)
                .settings("`--dedupe`")
                .print();
    }

    /** Copies bytes both ways for one connection, and prints its port first. */
    public static final class Forwarder {
        private Forwarder() {}

        public static void main(String[] args) throws IOException {
            var loopback = InetAddress.getLoopbackAddress();
            try (var listener = new ServerSocket(0, 1, loopback)) {
                System.out.println(listener.getLocalPort());
                try (var client = listener.accept();
                        var upstream = new Socket(loopback, Integer.parseInt(args[0]))) {
                    daemon(() -> copy(upstream, client));
                    copy(client, upstream);
                }
            }
        }

        private static void copy(Socket from, Socket to) throws IOException {
            to.setTcpNoDelay(true);
            var in = from.getInputStream();
            var out = to.getOutputStream();
            byte[] buffer = new byte[1 << 16];
            for (int length = in.read(buffer); length > 0; length = in.read(buffer)) {
                out.write(buffer, 0, length);
            }
        }
    }
}
