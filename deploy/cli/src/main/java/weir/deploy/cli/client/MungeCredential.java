package weir.deploy.cli.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.cli.protocol.MungePayload;

/** Proves to the service which user runs this command, the way Slurm's own commands do. */
final class MungeCredential {
    private MungeCredential() {}

    static String make(Terminal terminal) {
        var command = new ArrayList<>(List.of("munge", "--string", MungePayload.TEXT, "--ttl", "60"));
        terminal.variable("WEIR_MUNGE_SOCKET").ifPresent(socket -> command.add("--socket=" + socket));
        try {
            Process munge =
                    new ProcessBuilder(command).redirectErrorStream(true).start();
            String output = new String(munge.getInputStream().readAllBytes(), UTF_8).strip();
            if (munge.waitFor() != 0) {
                throw new Failure("the service wants to know who you are, but munge failed: " + output);
            }
            return output;
        } catch (IOException e) {
            throw new Failure(
                    "the service wants to know who you are, but munge cannot be run here; use a login node, or give --token-file",
                    e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new Failure("interrupted", e);
        }
    }
}
