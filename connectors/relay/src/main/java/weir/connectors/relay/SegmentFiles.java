package weir.connectors.relay;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Segment;

/** The relay's files in the spool. A segment is written under a hidden name, and handed to the agent by renaming it. */
final class SegmentFiles {
    private static final Set<PosixFilePermission> MODE = PosixFilePermissions.fromString("rw-r-----");

    private final Path dir;
    private final String name;
    private final Clock clock;
    private final Path hidden;
    private final ByteBuffer pending = ByteBuffer.allocate(128 * 1024);
    private @Nullable FileChannel open;
    private @Nullable Path handedOver;
    private long size;
    private long serial;

    SegmentFiles(Path dir, String name, Clock clock) {
        this.dir = dir;
        this.name = name;
        this.clock = clock;
        this.hidden = dir.resolve(".relay-" + name + ".open");
    }

    /** The size of the open segment, or 0 if there is none. */
    long size() {
        return size;
    }

    /** Whether the agent has dealt with the last segment. */
    boolean agentKeepsUp() {
        return handedOver == null || !Files.exists(handedOver);
    }

    /** Writes all of the records or none. */
    void append(List<byte[]> records) throws IOException {
        var channel = open;
        pending.clear();
        if (channel == null) {
            handOver();
            channel = create(hidden);
            open = channel;
            pending.put(Segment.header());
        }
        try {
            for (byte[] record : records) {
                for (int at = 0; at < record.length; ) {
                    int part = Math.min(pending.remaining(), record.length - at);
                    pending.put(record, at, part);
                    at += part;
                    if (!pending.hasRemaining()) {
                        drain(channel);
                    }
                }
            }
            drain(channel);
            size = channel.position();
        } catch (IOException e) {
            try {
                channel.truncate(size);
            } finally {
                handOver();
            }
            throw e;
        }
    }

    /** Closes the open segment, or takes one that a killed relay left behind, and lets the agent see it. */
    void handOver() throws IOException {
        var channel = open;
        open = null;
        size = 0;
        if (channel != null) {
            channel.close();
        }
        if (!Files.exists(hidden, NOFOLLOW_LINKS)) {
            return;
        }
        if (Files.size(hidden) == 0) {
            Files.delete(hidden);
        } else {
            var visible = dir.resolve(clock.millis() + "-" + name + "-" + serial++ + Segment.SUFFIX);
            handedOver = Files.move(hidden, visible, ATOMIC_MOVE);
        }
    }

    void write(RelayReport report) throws IOException {
        try (var channel = create(RelayReport.file(dir, name))) {
            channel.write(ByteBuffer.wrap(report.encode()), 0);
        }
    }

    private void drain(FileChannel channel) throws IOException {
        pending.flip();
        while (pending.hasRemaining()) {
            channel.write(pending);
        }
        pending.clear();
    }

    private FileChannel create(Path file) throws IOException {
        if (!Files.isDirectory(dir)) {
            Files.createDirectories(dir);
        }
        boolean isNew = !Files.exists(file, NOFOLLOW_LINKS);
        var channel = FileChannel.open(
                file, Set.of(CREATE, WRITE, NOFOLLOW_LINKS), PosixFilePermissions.asFileAttribute(MODE));
        try {
            if (isNew) {
                // The umask may have taken away the group's right to read, which the agent needs.
                Files.setPosixFilePermissions(file, MODE);
            }
            return channel;
        } catch (IOException e) {
            channel.close();
            throw e;
        }
    }
}
