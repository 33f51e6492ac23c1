package weir.connectors.relay.dbd;

import com.sun.management.ThreadMXBean;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import weir.schemas.testing.Captures;

/**
 * Jazzer's target. An input's first byte chooses the entry point and the release. Any input may be refused with
 * {@link MalformedMessageException}; none may cause another exception, an allocation out of proportion to its size, or
 * more acknowledgements than it has messages.
 */
public final class DecoderFuzzer {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    private static final int FIXED_BYTES = 256 * 1024;
    private static final int BYTES_PER_BYTE = 1000;
    private static final int EXCHANGE = 0;
    private static final int CAPTURE = 1;
    private static final int SEGMENT = 2;

    private DecoderFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        // The first use of a path loads classes and links lambdas, so only an excess that repeats is one.
        long limit = FIXED_BYTES + (long) BYTES_PER_BYTE * input.length;
        if (input.length > 0 && allocatedBy(input) > limit && allocatedBy(input) > limit) {
            throw new AssertionError(input.length + " bytes of input allocate " + allocatedBy(input));
        }
    }

    /** Writes a first corpus, of one real input of each kind. */
    public static void seed(Path corpus) throws IOException {
        var seeds = new ArrayList<byte[]>();
        for (String name : List.of(Recordings.MIXED, Recordings.OLD)) {
            var release = name.equals(Recordings.OLD) ? Release.V22_05 : Release.V25_11;
            var frames = Recordings.frames(name);
            var seen = new HashSet<MessageType>();
            for (int at = 0; at + 1 < frames.size(); at++) {
                byte[] frame = frames.get(at).bytes();
                byte[] next = frames.get(at + 1).bytes();
                var type = frames.get(at).type();
                if (frame != null && next != null && frame.length < 4000 && next.length < 4000 && seen.add(type)) {
                    seeds.add(input(
                            EXCHANGE,
                            release,
                            ByteBuffer.allocate(2)
                                    .putShort((short) frame.length)
                                    .array(),
                            frame,
                            next));
                    if (type.isNews() || type.listsNames()) {
                        var heard = new AcceptedMessage("demo", 1, 1, Message.decode(frame, release));
                        seeds.add(input(SEGMENT, release, Segment.header(), Segment.encode(heard, true)));
                    }
                }
            }
            seeds.add(input(CAPTURE, release, Arrays.copyOf(Captures.bytes(name), 8000)));
        }
        byte[] repeats = Frames.batch(Frames.waiting(1, 1), Frames.waiting(1, 1), Frames.waiting(2, 1));
        byte[] length = ByteBuffer.allocate(2).putShort((short) repeats.length).array();
        seeds.add(
                input(EXCHANGE, Frames.RELEASE, length, repeats, Frames.replies(Frames.idRc(1, 0), Frames.idRc(2, 0))));
        for (int at = 0; at < seeds.size(); at++) {
            Files.write(corpus.resolve("seed-" + at), seeds.get(at));
        }
    }

    private static byte[] input(int entry, Release release, byte[]... parts) {
        var input = ByteBuffer.allocate(
                1 + Arrays.stream(parts).mapToInt(part -> part.length).sum());
        input.put((byte) (entry << 4 | List.of(Release.values()).indexOf(release)));
        Arrays.stream(parts).forEach(input::put);
        return input.array();
    }

    private static long allocatedBy(byte[] input) throws IOException {
        long before = THREADS.getCurrentThreadAllocatedBytes();
        var release = Release.values()[(input[0] & 15) % Release.values().length];
        byte[] rest = Arrays.copyOfRange(input, 1, input.length);
        try {
            switch (input[0] >> 4 & 3) {
                case EXCHANGE -> exchange(rest, release);
                case SEGMENT -> Segment.decode(rest, DecoderFuzzer::use);
                default -> readCapture(rest);
            }
        } catch (MalformedMessageException refused) {
            if (refused.getMessage().isBlank()) {
                throw new AssertionError("refused without a reason", refused);
            }
        }
        return THREADS.getCurrentThreadAllocatedBytes() - before;
    }

    private static void readCapture(byte[] capture) throws IOException {
        try {
            new CaptureReader(null, DbdNames.NONE, event -> {}, fault -> {}).read(new ByteArrayInputStream(capture));
        } catch (MalformedMessageException e) {
            throw new AssertionError("a capture's faults are reported, and never thrown", e);
        }
    }

    private static void exchange(byte[] both, Release release) {
        int split = Math.min(both.length, 2 + new Cursor(both).u16());
        byte[] request = Arrays.copyOfRange(both, 2, split);
        byte[] reply = Arrays.copyOfRange(both, split, both.length);
        var type = MessageType.of(new Cursor(request).u16());
        if (type == MessageType.PERSIST_INIT) {
            Handshake.cluster(request);
            Handshake.version(reply);
        } else if (type.listsNames()) {
            use(new AcceptedMessage("demo", 1, 1, Message.decode(request, release)));
        } else {
            var exchange = new DbdExchange(request, release, new RepeatFilter(1 << 20)::isRepeat);
            var outcome = exchange.forward() == null ? exchange.answerAlone() : exchange.finish(reply);
            if (exchange.isShortened()
                    && Batch.decode(outcome.reply(), release).items().size()
                            > Batch.decode(request, release).items().size()) {
                throw new AssertionError("more replies than messages");
            }
            outcome.accepted().forEach(message -> use(new AcceptedMessage("demo", 1, 1, message)));
        }
    }

    private static void use(AcceptedMessage heard) {
        try {
            Message.decode(
                    heard.message().withoutSecrets(), heard.message().fields().release());
            if (heard.message().type().listsNames()) {
                DbdNames.Listing.of(heard.message());
            } else {
                DbdEvents.of(heard, DbdNames.NONE, false);
            }
        } catch (MalformedMessageException e) {
            throw new AssertionError("what was decoded once must be usable", e);
        }
    }
}
