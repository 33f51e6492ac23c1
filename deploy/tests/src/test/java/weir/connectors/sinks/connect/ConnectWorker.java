package weir.connectors.sinks.connect;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import weir.deploy.tests.testing.ChildJvm;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.Tethered;
import weir.schemas.testing.Checkout;

/** A real standalone Connect worker that runs the shipped configuration, with only addresses and secrets changed. */
final class ConnectWorker implements AutoCloseable {
    private static final String POM = "deploy/tests/src/test/connect/pom.xml";

    private final Path log;
    private final Process process;

    ConnectWorker(Path dir, Map<String, Object> kafka, Map<String, String> database) throws IOException {
        Properties worker = shipped("worker.properties");
        kafka.forEach((key, value) -> List.of("", "consumer.").forEach(prefix -> worker.put(prefix + key, "" + value)));
        worker.put("listeners", "http://127.0.0.1:" + FreePorts.one());
        worker.put("offset.storage.file.filename", dir.resolve("offsets").toString());
        // The sink is on the class path, and scanning that for plugins would take a minute.
        worker.remove("plugin.path");
        worker.put("plugin.discovery", "service_load");
        worker.put("consumer.metadata.max.age.ms", "500");
        Properties tables = shipped("tables.properties");
        tables.putAll(database);
        log = dir.resolve("connect.log");
        process = Tethered.start(
                log,
                ChildJvm.command(
                        "-Xmx400m",
                        "-cp",
                        classPath(),
                        "org.apache.kafka.connect.cli.ConnectStandalone",
                        store(worker, dir.resolve("worker.properties")),
                        store(tables, dir.resolve("tables.properties"))));
    }

    /** For a wait to give up at once when the worker or its task has died. */
    void checkAlive() throws IOException {
        String output = Files.readString(log);
        if (!process.isAlive() || output.contains("unrecoverable exception")) {
            throw new IllegalStateException("the Connect worker failed\n" + output);
        }
    }

    @Override
    public void close() {
        process.destroyForcibly().onExit().join();
    }

    /** Maven is asked once for each version of the POM. */
    private static String classPath() throws IOException {
        Path pom = Checkout.path(POM);
        Path file = Files.createDirectories(Checkout.path("deploy").resolve("target"))
                .resolve("connect-worker-"
                        + Integer.toHexString(Files.readString(pom).hashCode()) + ".classpath");
        if (!Files.exists(file)) {
            Shell.run(
                            Checkout.path("deploy/bin/maven").toString(),
                            "--quiet",
                            "--file=" + POM,
                            "dependency:build-classpath",
                            "-Dmdep.outputFile=" + file)
                    .checked();
        }
        return Files.readString(file).strip();
    }

    private static Properties shipped(String name) throws IOException {
        var properties = new Properties();
        try (var in = Files.newBufferedReader(Checkout.path("deploy/connect/" + name))) {
            properties.load(in);
        }
        return properties;
    }

    private static String store(Properties properties, Path file) throws IOException {
        try (var out = Files.newBufferedWriter(file)) {
            properties.store(out, null);
        }
        return file.toString();
    }
}
