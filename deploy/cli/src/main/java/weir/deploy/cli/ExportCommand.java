package weir.deploy.cli;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Locale;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.text.Causes;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** Saves the service's export. */
@Command(
        name = "export",
        description = "Write the log to a portable file, which 'weir ingest' loads. It holds every user's jobs.")
public final class ExportCommand implements Callable<Integer> {
    private static final RequestTarget EXPORT = RequestTarget.of("/api/v1/export");

    @Mixin
    private ServiceClient client;

    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "Gets mode 0600, and appears only when whole. Default: standard output.")
    private @Nullable String file;

    @Option(
            names = {"-o", "--output"},
            paramLabel = "FILE",
            description = "The same as FILE.")
    private @Nullable String output;

    public ExportCommand(Terminal terminal) {
        client = new ServiceClient(terminal);
    }

    @Override
    public Integer call() throws IOException {
        if (file != null && output != null) {
            throw Failure.usage("name the file once");
        }
        String name = file != null ? file : requireNonNullElse(output, "-");
        if (!name.equals("-")) {
            save(Path.of(name).toAbsolutePath());
            return 0;
        }
        if (file == null && output == null && System.console() != null) {
            throw Failure.usage("an export is not text; name a file, or redirect standard output");
        }
        client.print(client.adminGet(EXPORT));
        if (client.terminal().out().checkError()) {
            throw new Failure("cannot write all of the export to standard output");
        }
        return 0;
    }

    private void save(Path target) throws IOException {
        if (Files.exists(target) && !Files.isRegularFile(target)) {
            throw new Failure(target + " is not a regular file; redirect standard output to write there");
        }
        Path draft = null;
        try (InputStream export = client.adminGet(EXPORT)) {
            // Yesterday's backup must outlive a failure of today's.
            draft = Files.createTempFile(requireNonNull(target.getParent()), ".weir-export", ".part");
            try (var out = new FileOutputStream(draft.toFile())) {
                export.transferTo(out);
                out.getFD().sync();
            }
            Files.move(draft, target, StandardCopyOption.ATOMIC_MOVE);
            client.terminal()
                    .err()
                    .println(String.format(Locale.ROOT, "wrote %s, %,d bytes", target, Files.size(target)));
        } catch (IOException e) {
            throw new Failure("cannot export to " + target + ": " + Causes.of(e), e);
        } finally {
            if (draft != null) {
                Files.deleteIfExists(draft);
            }
        }
    }
}
