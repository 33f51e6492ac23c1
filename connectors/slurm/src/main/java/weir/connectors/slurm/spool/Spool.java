package weir.connectors.slurm.spool;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;

/** The directory in which the hook and the relay leave files. Hidden files and subdirectories are not part of it. */
public record Spool(Path dir) {
    /** A file that waits, as it was when listed. */
    public record Entry(Path path, Instant modified, long size, boolean regular) {
        String name() {
            return path.getFileName().toString();
        }
    }

    /** Makes the directory if it is missing, closed to other users. Files written in it get its group. */
    public void create() throws IOException {
        if (!Files.isDirectory(dir)) {
            Files.createDirectories(dir.toAbsolutePath().resolve("..").normalize());
            Files.createDirectories(
                    dir, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            Files.setAttribute(dir, "unix:mode", 02770);
        }
    }

    /** Oldest first. */
    public List<Entry> list() throws IOException {
        var entries = new ArrayList<Entry>();
        try (DirectoryStream<Path> paths = Files.newDirectoryStream(
                dir, path -> !path.getFileName().toString().startsWith("."))) {
            for (Path path : paths) {
                try {
                    var file = Files.readAttributes(path, BasicFileAttributes.class, NOFOLLOW_LINKS);
                    if (!file.isDirectory()) {
                        entries.add(new Entry(
                                path, file.lastModifiedTime().toInstant(), file.size(), file.isRegularFile()));
                    }
                } catch (NoSuchFileException e) {
                    // Taken since the listing began.
                }
            }
        }
        entries.sort(Comparator.comparing(Entry::modified).thenComparing(Entry::path));
        return entries;
    }

    /** Whether a relay has messages in a file that it has yet to hand to the agent. */
    public boolean hasOpenSegment() throws IOException {
        try (DirectoryStream<Path> open = Files.newDirectoryStream(dir, ".relay-*.open")) {
            return open.iterator().hasNext();
        }
    }

    /** Where rejected files stay if Kafka does not hold all of them, or they may be somebody else's. */
    public Path keptDir() {
        return dir.resolve("rejected");
    }

    void keep(Path file) throws IOException {
        Path kept = Files.createDirectories(keptDir()).resolve(file.getFileName());
        Files.move(
                file,
                Files.exists(kept, NOFOLLOW_LINKS)
                        ? keptDir().resolve(UUID.randomUUID().toString())
                        : kept);
    }
}
