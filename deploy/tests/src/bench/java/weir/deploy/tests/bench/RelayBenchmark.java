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

    private record Load(String name, List<byte[]> requests, byte[] reply, int perRound) {}

    private static volatile byte[] reply;

    private RelayBenchmark() {}

    public static void main(String[] args) throws Exception {
        Path spool = Files.createTempDirectory("weir-relay");
        try {
            roundTrips(spool);
            memory(spool);
        } finally {
            MoreFiles.deleteRecursively(spool, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }

    private static void roundTrips(Path spool) throws IOException {
        int relayPort = FreePorts.one();
        try (var farEnd = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
                var relay = new RelayProcess(relayPort, farEnd.getLocalPort(), spool, "--dedupe")) {
            daemon(() -> answerAll(farEnd));
            var forwarder = new ProcessBuilder(
                            Path.of(System.getProperty("java.home"), "bin", "java")
                                    .toString(),
                            "-cp",
                            System.getProperty("java.class.path"),
                            Forwarder.class.getName(),
                            String.valueOf(farEnd.getLocalPort()))
                    .start();
            try (var plain =
                            End.connect(Integer.parseInt(forwarder.inputReader().readLine()));
                    var relayed = End.connect(relayPort)) {
                reply = End.onTheWire(Frames.rc(0, Frames.RELEASE.protocolVersion()));
                relayed.ask(Frames.recorded(MessageType.PERSIST_INIT));
                System.out.println("median round trip     forwarder      relay   ratio (target: at most 1.5)");
                for (var load : loads()) {
                    compare(load, plain, relayed);
                }
                System.out.printf("peak resident after these: %.0f MB%n", relay.peakMegabytes());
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
                new Load("job start", List.of(Frames.waiting(1, 10), Frames.waiting(1, 20)), Frames.idRc(1, 0), 1000),
                new Load("step end", List.of(Frames.recorded(MessageType.STEP_COMPLETE)), Frames.rc(0, 1441), 1000),
                new Load(
                        "batch of 100", List.of(starts(1, 100, 30), starts(1, 100, 40)), Frames.replies(answers), 100));
    }

    private static byte[] starts(int firstJob, int count, int timeLimit) {
        return Frames.batch(IntStream.range(firstJob, firstJob + count)
                .mapToObj(job -> Frames.waiting(job, timeLimit))
                .toArray(byte[][]::new));
    }

    private static void compare(Load load, End plain, End relayed) throws IOException {
        reply = End.onTheWire(load.reply());
        var requests = load.requests().stream().map(End::onTheWire).toList();
        var plainTimes = new ArrayList<Long>();
        var relayedTimes = new ArrayList<Long>();
        for (int round = -WARM_ROUNDS; round < ROUNDS; round++) {
            for (var end : List.of(plain, relayed)) {
                for (int at = 0; at < load.perRound(); at++) {
                    long start = System.nanoTime();
                    end.sendBytes(requests.get(at % requests.size()));
                    end.receive();
                    if (round >= 0) {
                        (end == plain ? plainTimes : relayedTimes).add(System.nanoTime() - start);
                    }
                }
            }
        }
        double base = medianMicros(plainTimes);
        double ours = medianMicros(relayedTimes);
        System.out.printf("%-20s %7.1f us %7.1f us   %.2f%n", load.name(), base, ours, ours / base);
    }

    private static double medianMicros(List<Long> nanos) {
        return nanos.stream().sorted().toList().get(nanos.size() / 2) / 1e3;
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
            System.out.printf(
                    "peak resident of a new relay (target: under 100 MB)%n  idle: %.0f MB%n", relay.peakMegabytes());
            for (int client = 0; client < 300; client++) {
                clients.add(End.connect(port));
                clients.get(client).ask(Frames.recorded(MessageType.PERSIST_INIT));
            }
            System.out.printf("  and 300 open connections: %.0f MB%n", relay.peakMegabytes());

            slurmdbd.answerSacctWith(1 << 30);
            var sacct = clients.get(1);
            sacct.send(AgreeableSlurmdbd.getJobs());
            sacct.in().skipNBytes(sacct.in().readInt());
            System.out.printf("  and a reply of 1 GiB to sacct: %.0f MB%n", relay.peakMegabytes());

            var batches = IntStream.range(0, 20)
                    .mapToObj(batch -> starts(1 + 1000 * batch, 1000, 10))
                    .toList();
            for (int pass = 0; pass < 10; pass++) {
                for (byte[] batch : batches) {
                    clients.get(0).ask(batch);
                }
            }
            System.out.printf("  and 20,000 waiting tasks sent ten times: %.0f MB%n", relay.peakMegabytes());

            byte[] largest = Frames.batch(Frames.blank(1498, 8_000_000), Frames.waiting(1, 10), Frames.waiting(1, 10));
            for (int pass = 0; pass < 10; pass++) {
                clients.get(0).ask(largest);
            }
            System.out.printf("  and the largest batch that it reads, ten times: %.0f MB%n", relay.peakMegabytes());
        } finally {
            for (var client : clients) {
                client.close();
            }
        }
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
