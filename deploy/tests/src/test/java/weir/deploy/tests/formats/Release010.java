package weir.deploy.tests.formats;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import weir.schemas.testing.Checkout;

/** The files that release 0.1.0 wrote. They are never recorded again. */
final class Release010 {
    private Release010() {}

    static Path file(String name) {
        return Checkout.path("deploy/tests/src/test/resources/weir/deploy/tests")
                .resolve("formats/0.1.0")
                .resolve(name);
    }

    static List<String> lines(String name) throws IOException {
        return Files.readAllLines(file(name));
    }

    /** Keeps each file's time, since that is the time of a hook call and a part of its mail's id. */
    static void unzip(String name, Path directory) throws IOException {
        Files.createDirectories(directory);
        try (var zip = new ZipInputStream(Files.newInputStream(file(name)))) {
            for (ZipEntry entry = zip.getNextEntry(); entry != null; entry = zip.getNextEntry()) {
                Path target = directory.resolve(entry.getName());
                if (entry.isDirectory()) {
                    Files.createDirectories(target);
                } else {
                    Files.copy(zip, target);
                    Files.setLastModifiedTime(target, entry.getLastModifiedTime());
                }
            }
        }
    }
}
