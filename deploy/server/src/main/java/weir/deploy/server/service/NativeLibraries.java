package weir.deploy.server.service;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.rocksdb.NativeLibraryLoader;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.text.Causes;

/** Jars unpack their native code to a file and load that, which fails on a file system that is mounted noexec. */
final class NativeLibraries {
    private static boolean loaded;

    private NativeLibraries() {}

    /** Loads RocksDB, and tells the compressors where to unpack. LZ4 falls back to Java by itself. */
    static synchronized void load(Path dataDir) {
        if (loaded) {
            return;
        }
        List<Path> places = Stream.of(
                        System.getenv("ROCKSDB_SHAREDLIB_DIR"),
                        System.getProperty("java.io.tmpdir"),
                        dataDir.toString(),
                        System.getenv("XDG_RUNTIME_DIR"),
                        System.getenv("HOME"),
                        "/var/tmp",
                        "/dev/shm")
                .filter(place -> place != null && !place.isEmpty())
                .map(Path::of)
                .toList();
        Path place = places.stream()
                .filter(NativeLibraries::allowsCode)
                .findFirst()
                .orElseThrow(
                        () -> new Failure(
                                "cannot load RocksDB, since each of " + places
                                        + " is mounted noexec or cannot be written; name another directory with WEIR_JAVA_OPTS=-Djava.io.tmpdir=DIR"));
        System.getProperties().putIfAbsent("ZstdTempFolder", place.toString());
        System.getProperties().putIfAbsent("org.xerial.snappy.tempdir", place.toString());
        try {
            Path directory = Files.createTempDirectory(place, "weir-native");
            try {
                NativeLibraryLoader.getInstance().loadLibrary(directory.toString());
            } finally {

                delete(directory);
            }
        } catch (IOException | UnsatisfiedLinkError e) {
            throw new Failure("cannot load RocksDB from " + place + ": " + Causes.of(e), e);
        }
        loaded = true;
    }

    private static boolean allowsCode(Path directory) {
        try {
            Path probe = Files.createTempFile(
                    directory,
                    "weir-native",
                    null,
                    PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            boolean allowed = Files.isExecutable(probe);
            Files.delete(probe);
            return allowed;
        } catch (IOException e) {
            return false;
        }
    }

    /** RocksDB deletes its copy only at an exit that runs every hook. A library that is loaded needs its file no more. */
    private static void delete(Path directory) {
        try {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        } catch (IOException e) {
            LoggerFactory.getLogger(NativeLibraries.class).debug("NFS keeps a file that is in use", e);
        }
    }
}
