package weir.connectors.runtime.command;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedOutputStream;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.TimeZone;

/**
 * A command's streams and environment, which tests replace. A command or mixin gets it by taking it as the one
 * argument of its public constructor. Both outputs are UTF-8; {@code out} is buffered until the command ends.
 */
public record Terminal(InputStream in, PrintStream out, PrintStream err, Map<String, String> environment) {
    public static Terminal system() {
        var out = new PrintStream(
                new BufferedOutputStream(new FileOutputStream(FileDescriptor.out), 1 << 16), false, UTF_8);
        var err = new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8);
        return new Terminal(System.in, out, err, System.getenv());
    }

    /** An environment variable; one that is set to nothing counts as unset. */
    public Optional<String> variable(String name) {
        String value = environment.get(name);
        return value == null || value.isEmpty() ? Optional.empty() : Optional.of(value);
    }

    /** The user's time zone. Asking Java would load its whole zone database, which takes as long as a query. */
    public String zone() {
        Path link = Path.of("/etc/localtime");
        String named = variable("TZ").orElse(link.toString());
        if (!named.endsWith(link.toString())) {
            return named;
        }
        String linked;
        try {
            linked = Files.readSymbolicLink(link).toString();
        } catch (IOException notALink) {
            linked = "";
        }
        return linked.contains("zoneinfo/")
                ? linked
                : TimeZone.getDefault().toZoneId().normalized().getId();
    }
}
