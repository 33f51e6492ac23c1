package weir.deploy.tests.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Starts a server that ends when its input closes, and so however this JVM ends. */
public final class Tethered {
    private static final String TETHER = "exec 3<&0; (read -r _ <&3; kill $$) >/dev/null 2>&1 & exec \"$@\"";

    private Tethered() {}

    public static Process start(Path log, List<String> command) {
        var words = new ArrayList<>(List.of("sh", "-c", TETHER, "sh"));
        words.addAll(command);
        try {
            return new ProcessBuilder(words)
                    .redirectErrorStream(true)
                    .redirectOutput(log.toFile())
                    .start();
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
