package weir.connectors.runtime.host;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Secrets;

/** The directory that one service owns for as long as it runs. The kernel drops the lock when the process dies. */
public final class DataDirectory implements Closeable {

    // Closing any channel on a file drops the process's lock on it, so a second owner in this JVM must not open it.
    private static final Set<Path> OWNED = ConcurrentHashMap.newKeySet();

    private final Path path;
    private final FileChannel lock;

    private DataDirectory(Path path, FileChannel lock) {
        this.path = path;
        this.lock = lock;
    }

    public static DataDirectory lock(Path directory, long reserve) {
        try {
            if (!Files.isDirectory(directory)) {
                Files.createDirectories(directory);
                // Others may pass through to the spool, but everything else in here shows every user's jobs.
                Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx--x--x"));
            }
            Path path = directory.toRealPath();
            requireRoom(path, reserve);
            if (!OWNED.add(path)) {
                throw inUse(path, Long.toString(ProcessHandle.current().pid()));
            }
            try {
                return new DataDirectory(path, takeLock(path));
            } catch (IOException | RuntimeException e) {
                OWNED.remove(path);
                throw e;
            }
        } catch (IOException e) {
            throw new Failure("cannot use the data directory " + directory + ": " + Causes.of(e), e);
        }
    }

    /** Whether a service runs on the directory, judged without disturbing its lock. */
    public static boolean isInUse(Path directory) {
        try {
            if (OWNED.contains(directory.toRealPath())) {
                return true;
            }
            try (FileChannel channel = FileChannel.open(directory.resolve("lock"))) {
                return channel.tryLock(0, Long.MAX_VALUE, true) == null;
            }
        } catch (IOException e) {
            return false;
        }
    }

    /** Stopping before the last byte is gone lets the broker and the stores close whole. */
    public static void requireRoom(Path path, long reserve) {
        long free = path.toFile().getUsableSpace();
        if (free < reserve && Files.exists(path)) {
            throw new Failure(
                    "the disk of %s is full: %d MiB are free, and disk.reserve is %d MiB. Free some space and start Weir again; nothing in its log is lost"
                            .formatted(path, free >> 20, reserve >> 20));
        }
    }

    public Path path() {
        return path;
    }

    /** A directory within that only the service's user can enter. */
    public Path privateDirectory(String name) {
        try {
            Path directory = Files.createDirectories(path.resolve(name));
            return Files.setPosixFilePermissions(directory, PosixFilePermissions.fromString("rwx------"));
        } catch (IOException e) {
            throw new Failure("cannot create " + path.resolve(name) + ": " + Causes.of(e), e);
        }
    }

    /** The secret in the named file, which is made on first use with mode 0600. */
    public String secret(String name) {
        Path file = path.resolve(name);
        try {
            if (!Files.exists(file) || Files.readString(file).isBlank()) {
                byte[] random = new byte[24];
                new SecureRandom().nextBytes(random);
                // A temporary file starts out private, and the move leaves no half-written secret after a crash.
                Path draft = Files.createTempFile(path, name, ".new");
                Files.writeString(draft, HexFormat.of().formatHex(random) + "\n", WRITE, StandardOpenOption.SYNC);
                Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
            }
            String secret = Files.readString(file).strip();
            Secrets.hide(secret);
            return secret;
        } catch (IOException e) {
            throw new Failure("cannot keep " + file + ": " + Causes.of(e), e);
        }
    }

    @Override
    public void close() throws IOException {
        try {
            lock.close();
        } finally {
            OWNED.remove(path);
        }
    }

    private static FileChannel takeLock(Path path) throws IOException {
        Path file = path.resolve("lock");
        FileChannel channel = FileChannel.open(file, CREATE, WRITE);
        try {
            if (channel.tryLock() == null) {
                throw inUse(path, Files.readString(file).strip());
            }
            channel.truncate(0).write(UTF_8.encode(ProcessHandle.current().pid() + "\n"));
            return channel;
        } catch (IOException | RuntimeException e) {
            channel.close();
            throw e;
        }
    }

    private static Failure inUse(Path path, String pid) {
        return new Failure("another Weir (process " + pid + ") is using the data directory " + path
                + "; stop it, or give another --data-dir");
    }
}
