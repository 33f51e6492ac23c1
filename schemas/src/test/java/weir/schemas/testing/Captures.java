package weir.schemas.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.zip.GZIPInputStream;

/** Recordings of real clusters, named like {@code slurm-22.05/cli/sacct-all.psv}. Each folder has a README. */
public final class Captures {
    private Captures() {}

    /** The file in the source tree, because a resource inside a test jar has no path to give to a command. */
    public static Path path(String name) {
        Path file = Checkout.path("schemas/src/test/resources/captures").resolve(name);
        if (!Files.exists(file)) {
            throw new IllegalArgumentException("no such capture: " + file);
        }
        return file;
    }

    /** Opens a capture, unpacking it if its name ends in {@code .gz}. */
    public static InputStream open(String name) throws IOException {
        InputStream in = Files.newInputStream(path(name));
        return name.endsWith(".gz") ? new GZIPInputStream(in) : in;
    }

    public static byte[] bytes(String name) {
        try (InputStream in = open(name)) {
            return in.readAllBytes();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static String text(String name) {
        return new String(bytes(name), UTF_8);
    }

    public static List<String> lines(String name) {
        return text(name).lines().toList();
    }
}
