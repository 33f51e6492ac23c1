package weir.deploy.standins;

import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.io.Closer;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import weir.connectors.relay.RelayProcess;
import weir.connectors.runtime.text.Json;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestCertificate;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/** A lab with the stand-ins installed, and a Weir for them that has not been started. */
public final class StandInSite implements AutoCloseable {
    /** How Weir hears of accounting. */
    public enum Source {
        RELAY,
        SQL,
        SACCT
    }

    private final Closer closer = Closer.create();
    private final TestWeir weir = TestWeir.create();
    private final Lab lab = Lab.create();
    private final Map<String, String> variables = new HashMap<>();

    public StandInSite(Source source) throws IOException {
        closer.register(weir::close);
        if (source == Source.RELAY) {
            closer.register(new RelayProcess(lab.sparePort(), lab.dbdPort(), weir.spoolDir())::close);
            lab.dbdVia(lab.sparePort());
        } else {
            lab.hooks(weir.spoolDir());
        }
        closer.register(lab::close);
        lab.start();
        // The lab's users may be unable to enter the checkout.
        lab.run(
                "sh",
                "-ec",
                """
                mkdir -m 755 "$1"
                install -m 755 "$0/weir-stand-in" "$1"
                for name in sacct squeue seff jobstats; do ln -s weir-stand-in "$1/$name"; done
                """,
                Checkout.path("deploy/stand-ins").toString(),
                scripts().toString());
        Stream.of("squeue", "sinfo", "scontrol", "sdiag", "sacctmgr").forEach(lab::program);
        weir.set(
                        source == Source.SACCT
                                ? Map.of("accounting.source", "sacct", "accounting.sacct", lab.program("sacct"))
                                : lab.sqlSettings())
                .set("scheduler.source", "cli")
                .set("scheduler.bin-dir", lab.program("squeue").getParent())
                .set("access.munge.socket", lab.mungeSocket());
        variables.putAll(lab.environment());
        variables.put("WEIR_URL", weir.url());
        variables.put("WEIR_STAND_INS_CONF", "/dev/null");
        variables.put("WEIR_MUNGE_SOCKET", lab.mungeSocket().toString());
    }

    public Lab lab() {
        return lab;
    }

    public TestWeir weir() {
        return weir;
    }

    /** Sets a variable for later commands. */
    public void export(String name, String value) {
        variables.put(name, value);
    }

    /** For Weir's next start. */
    public void useTls() {
        var certificate = TestCertificate.in(lab.dir());
        weir.set("http.tls.key", certificate.key()).set("http.tls.certificate", certificate.file());
        export("WEIR_URL", weir.url().replace("http:", "https:"));
        export("WEIR_CA_FILE", certificate.file().toString());
    }

    /** Starts Weir through its launcher, and waits until it is ready. */
    public void launch() {
        Process process = weir.asShipped().launch();
        await().atMost(TestWeir.PATIENCE)
                .pollInterval(Duration.ofMillis(500))
                .failFast("Weir has exited", () -> !process.isAlive())
                .until(() -> get("/health/ready").exitCode() == 0);
    }

    /** What {@code /api/v1/load} says. */
    public JsonNode load() {
        return Json.read(get("/api/v1/load").checked());
    }

    /** A command as one of the lab's users, with the stand-ins first on PATH or without them. */
    public ProcessBuilder command(String user, boolean withStandIns, List<String> command) {
        var line = new ArrayList<>(List.of("setpriv", "--reuid", user, "--regid", user, "--init-groups"));
        line.addAll(command);
        var builder = new ProcessBuilder(line).directory(lab.dir().toFile());
        builder.environment().putAll(variables);
        builder.environment().putAll(Map.of("USER", user, "LOGNAME", user));
        if (withStandIns) {
            builder.environment().merge("PATH", scripts().toString(), (path, first) -> first + ":" + path);
        }
        return builder;
    }

    public Shell.Result run(String user, String... command) {
        return Shell.run(command(user, true, List.of(command)));
    }

    @Override
    public void close() throws IOException {
        closer.close();
    }

    private Path scripts() {
        return lab.dir().resolve("stand-ins");
    }

    private Shell.Result get(String path) {
        var curl = new ArrayList<>(List.of("curl", "-fsS", "--noproxy", "*", variables.get("WEIR_URL") + path));
        if (variables.containsKey("WEIR_CA_FILE")) {
            curl.addAll(List.of("--cacert", variables.get("WEIR_CA_FILE")));
        }
        return Shell.run(Map.of(), curl);
    }
}
