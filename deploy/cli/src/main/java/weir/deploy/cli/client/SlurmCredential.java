package weir.deploy.cli.client;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.text.Causes;
import weir.deploy.cli.protocol.Sack;

/** Proves to the service which user runs this command, at a site with {@code AuthType=auth/slurm}. */
final class SlurmCredential {
    private SlurmCredential() {}

    /**
     * Empty unless the service offers this and this host has Slurm's socket.
     *
     * @param serviceUid from the service's refusal
     */
    static Optional<String> make(Terminal terminal, @Nullable String serviceUid) {
        if (serviceUid == null || !serviceUid.matches("\\d{1,10}")) {
            return Optional.empty();
        }
        return Sack.find(terminal.variable("SLURM_SACK_SOCKET").map(Path::of)).map(sack -> {
            try {
                return sack.create((int) Long.parseLong(serviceUid), Sack.PAYLOAD + UUID.randomUUID());
            } catch (IOException e) {
                throw new Failure(
                        "the service wants to know who you are, but Slurm's " + sack.socket() + " gives no token: "
                                + Causes.of(e),
                        e);
            }
        });
    }
}
