package weir.deploy.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.client.ServiceException;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir ingest}: uploads files to the service. */
@Command(
        description = "Load DBD captures, jobcomp records, sacct -P output with its header, or Weir's own export,"
                + " gzipped or not. Returns once queries show the result. Sends no mail.")
public final class IngestCommand implements Callable<Integer> {
    private static final String STDIN = "-";

    @Mixin
    private ServiceClient client;

    @Parameters(paramLabel = "FILE", arity = "1..*", description = "A file, or - for standard input.")
    private List<String> files = new ArrayList<>();

    @Option(
            names = {"-M", "--cluster"},
            paramLabel = "NAME",
            description = "Load the jobs under this cluster. Default: the file's own, else the only one Weir knows.")
    private @Nullable String cluster;

    @Option(
            names = "--time-zone",
            paramLabel = "ZONE",
            description = "The zone of times that have none, such as Europe/Oslo. Default for sacct output:"
                    + " $TZ, else the service's. For jobcomp records: jobcomp.time-zone.")
    private @Nullable String zone;

    @Override
    public Integer call() {
        files.stream().filter(file -> !file.equals(STDIN)).forEach(IngestCommand::checkReadable);
        boolean sound = true;
        for (int at = 0; at < files.size(); at++) {
            try {
                sound &= report(files.get(at), upload(files.get(at), at == files.size() - 1));
            } catch (ServiceException e) {
                throw e.mayHaveActed() || (at > 0 && e.status() == 0) ? partial(files.get(at), e) : e;
            }
        }
        return sound ? 0 : 1;
    }

    private static Failure partial(String file, ServiceException cause) {
        return new Failure(
                PlainText.line(file) + ": the load is partial: " + cause.getMessage()
                        + ". Repeat the command once the service is well; what is loaded already is not counted twice",
                cause);
    }

    private static void checkReadable(String file) {
        var path = Path.of(file);
        if (!Files.isReadable(path) || Files.isDirectory(path)) {
            String why =
                    Files.isDirectory(path) ? "is a directory" : Files.exists(path) ? "cannot be read" : "no such file";
            throw new Failure(PlainText.line(file) + ": " + why + "; nothing was loaded");
        }
    }

    private JsonNode upload(String file, boolean last) {
        var target = RequestTarget.of("/api/v1/ingest")
                .with("name", file)
                .with("cluster", cluster)
                .with("time_zone", zone)
                .with("tz", client.terminal().variable("TZ").orElse(null))
                .with("wait", last ? null : "false");
        try (InputStream in = file.equals(STDIN) ? client.terminal().in() : Files.newInputStream(Path.of(file))) {
            return Json.read(client.text(client.post(target, in)));
        } catch (IOException e) {
            throw new Failure(PlainText.line(file) + ": " + Causes.of(e), e);
        } catch (ServiceException e) {
            throw e.exitCode() == 2 ? Failure.usage(PlainText.line(file) + ": " + e.getMessage()) : e;
        }
    }

    /** Returns whether all of the file was loaded. */
    private boolean report(String file, JsonNode tally) {
        var err = client.terminal().err();
        tally.path("notes").forEach(note -> err.println(PlainText.line(file + ": " + note.asText())));
        tally.path("problems").forEach(problem -> err.println(PlainText.line(file + ": " + problem.asText())));
        long problems = tally.path("problem_count").asLong();
        if (problems > tally.path("problems").size()) {
            err.println(PlainText.line(file + ": and "
                    + Words.count(problems - tally.path("problems").size(), "more problem")));
        }
        var loaded = new ArrayList<String>();
        tally.path("loaded")
                .properties()
                .forEach(count -> loaded.add(Words.count(count.getValue().asLong(), count.getKey())));
        var clusters = new ArrayList<String>();
        tally.path("clusters").forEach(name -> clusters.add(name.asText()));
        String format = tally.path("format").asText();
        client.terminal()
                .out()
                .println(PlainText.line(file + ": loaded "
                        + (loaded.isEmpty() ? "nothing" : String.join(" and ", loaded))
                        + (clusters.isEmpty() ? "" : " of " + String.join(", ", clusters))
                        + (format.isEmpty() ? "" : " from " + format)
                        + (problems == 0 ? "" : ", with " + Words.count(problems, "problem"))));
        client.terminal().out().flush();
        return problems == 0;
    }
}
