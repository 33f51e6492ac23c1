package weir.deploy.tests.testing;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Joiner;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.io.UncheckedIOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.apache.avro.specific.SpecificRecord;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.text.Json;
import weir.deploy.server.Main;
import weir.deploy.server.kafka.KafkaConnection;
import weir.deploy.server.kafka.KafkaSettings;
import weir.deploy.server.service.Configuration;
import weir.deploy.server.service.Service;
import weir.deploy.server.service.ServiceRole;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.serde.TopicSerdes;
import weir.schemas.testing.Checkout;

/**
 * A whole Weir with its own broker, ports and data directory. It asks no Slurm unless a test sets a source.
 *
 * <pre>{@code
 * weir = TestWeir.create().set("stats.window", "200ms").start();
 * assertThat(weir.cli("jobs", "-j", "42").stdout()).contains("COMPLETED");
 * }</pre>
 */
public final class TestWeir implements AutoCloseable {
    /** For anything that should come soon, on a machine that may be badly overloaded. */
    public static final Duration PATIENCE = Duration.ofSeconds(Long.getLong("weir.patience", 240));

    private static final HttpClient HTTP =
            HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

    /** What a command left behind. */
    public record Result(int exitCode, String stdout, String stderr) {
        /** The output of a command that must have succeeded. */
        public String ok() {
            assertThat(exitCode).as("exit code; stderr: %s", stderr).isZero();
            return stdout;
        }

        public JsonNode json() {
            return Json.read(ok());
        }
    }

    /** An HTTP answer. */
    public record Answer(int status, String body, java.net.http.HttpHeaders headers) {
        public JsonNode json() {
            return Json.read(body);
        }
    }

    private final Path home;
    private final Map<String, String> settings = new LinkedHashMap<>();
    private final Map<String, String> environment = new HashMap<>();
    private final List<String> jvmOptions = new ArrayList<>();
    private final List<String> wrapper = new ArrayList<>();
    private Clock clock = Clock.systemDefaultZone();
    private Class<?> mainClass = Main.class;
    private boolean shipped;
    private Service service;
    private Process process;
    private KafkaLog outsideLog;

    private TestWeir(Path home) {
        this.home = home;
        set("data-dir", home.resolve("data"));
        set("http.listen", "127.0.0.1:" + FreePorts.one());
        set("kafka.embedded.port", FreePorts.run(2));
        // A rebalance waits for a heartbeat, which would add seconds to each of some seventy starts.
        set("kafka.properties.heartbeat.interval.ms", 1000);
    }

    public static TestWeir create() {
        try {
            Path home = Files.createTempDirectory("weir-test");
            // Slurm's user must be able to reach the spool.
            return new TestWeir(Files.setPosixFilePermissions(home, PosixFilePermissions.fromString("rwxr-xr-x")));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A {@code --set} value, for the next start. */
    public TestWeir set(String key, Object value) {
        settings.put(key, value.toString());
        return this;
    }

    public TestWeir set(Map<String, ?> values) {
        values.forEach(this::set);
        return this;
    }

    /** A variable for commands, and for the service if it is a child process. */
    public TestWeir env(String name, String value) {
        environment.put(name, value);
        return this;
    }

    /** Only for a service in this JVM. */
    public TestWeir clock(Clock newClock) {
        clock = newClock;
        return this;
    }

    /** Only for a child process. */
    public TestWeir jvm(String... options) {
        jvmOptions.addAll(List.of(options));
        return this;
    }

    /** Has child processes start through the real launcher, and so with the JVM options that a site gets. */
    public TestWeir asShipped() {
        shipped = true;
        return this;
    }

    /** A program, with its options, that runs a child process. It must become that process, or a kill would miss. */
    public TestWeir under(String... command) {
        wrapper.addAll(List.of(command));
        return this;
    }

    /** What a child process runs in place of the weir command. */
    public TestWeir mainClass(Class<?> type) {
        mainClass = type;
        return this;
    }

    /** A share of the work is much cheaper to start than a whole Weir. */
    public TestWeir roles(ServiceRole... roles) {
        return set("roles", Joiner.on(',').join(roles));
    }

    /** Shares another Weir's broker, as instances on a site's Kafka do. */
    public TestWeir brokerOf(TestWeir other) {
        other.kafkaProperties().forEach((name, value) -> set("kafka.properties." + name, value));
        return set("kafka.bootstrap-servers", other.kafkaProperties().get("bootstrap.servers"));
    }

    /** Starts in this JVM and waits until ready. After {@link #stop} it starts again on the same data and ports. */
    public TestWeir start() {
        service = Service.start(config(), clock);
        await().atMost(PATIENCE)
                .pollInterval(Duration.ofMillis(25))
                .untilAsserted(
                        () -> assertThat(service.monitoring().waitingFor()).isEmpty());
        return this;
    }

    /** Starts {@code weir run} as a child process and waits until ready. */
    public TestWeir startProcess() {
        launch();
        await().atMost(PATIENCE).until(() -> {
            assertThat(process.isAlive()).as(this::output).isTrue();
            return isReady();
        });
        return this;
    }

    /** Starts {@code weir run} as a child process, and does not wait. */
    public Process launch() {
        try {
            process = command(withSettings("run"))
                    .redirectErrorStream(true)
                    .redirectOutput(ProcessBuilder.Redirect.appendTo(
                            home.resolve("output").toFile()))
                    .start();
            Runtime.getRuntime().addShutdownHook(new Thread(process::destroyForcibly));
            return process;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** A command in a JVM of its own, pointed at this Weir. */
    public ProcessBuilder command(String... args) {
        List<String> command = ChildJvm.command("-Xmx768m", "-Dorg.apache.avro.SERIALIZABLE_PACKAGES=weir");
        command.addAll(jvmOptions);
        command.add(mainClass.getName());
        if (shipped) {
            command.clear();
            command.add(Checkout.path("deploy/bin/weir").toString());
        }
        command.addAll(List.of(args));
        command.addAll(0, wrapper);
        // The tests may run under nohup, and a child would then never hear of a reload.
        command.addAll(0, List.of("env", "--default-signal=HUP"));
        var builder = new ProcessBuilder(command);
        if (shipped) {
            builder.environment().put("WEIR_CLASSPATH", System.getProperty("java.class.path"));
            builder.environment().put("JAVA_HOME", System.getProperty("java.home"));
        }
        builder.environment().put("CLASSPATH", System.getProperty("java.class.path"));
        builder.environment().putAll(variables());
        return builder;
    }

    /** Stops cleanly, by SIGTERM if it is a child process, and keeps the data. */
    public void stop() {
        closeOutsideLog();
        if (service != null) {
            service.close();
            service = null;
        }
        if (process != null) {
            process.destroy();
            process.onExit().join();
        }
    }

    /** Sends SIGHUP to the child process, and returns the line in which it logs the outcome. */
    public String reload() {
        int before = output().length();
        Shell.run("sh", "-c", "kill -HUP " + process.pid()).checked();
        return await().atMost(PATIENCE)
                .until(
                        () -> output().substring(before)
                                .lines()
                                .filter(line -> line.contains(" Reloader: "))
                                .findFirst(),
                        Optional::isPresent)
                .orElseThrow();
    }

    /** {@code kill -9} of the child process. */
    public void kill() {
        closeOutsideLog();
        process.destroyForcibly().onExit().join();
    }

    public Configuration config() {
        return Configuration.read(null, overrides());
    }

    /** The service, if it runs in this JVM. */
    public Service service() {
        return requireNonNull(service, "no service runs in this JVM");
    }

    /** The latest child process. */
    public Process process() {
        return process;
    }

    /** All that child processes have printed. */
    public String output() {
        try {
            return new String(Files.readAllBytes(home.resolve("output")), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public String url() {
        return "http://" + settings.get("http.listen");
    }

    public Path dataDir() {
        return Path.of(settings.get("data-dir"));
    }

    public Path spoolDir() {
        return Path.of(
                settings.getOrDefault("spool.dir", dataDir().resolve("spool").toString()));
    }

    public String adminToken() {
        return Values.fileContent(dataDir().resolve(Installation.TOKEN_FILE).toString());
    }

    public Map<String, Object> kafkaProperties() {
        KafkaSettings kafka = config().kafka();
        Path secret = dataDir().resolve(KafkaConnection.SECRET_FILE);
        return kafka.clientProperties(kafka.isEmbedded() ? Values.fileContent(secret.toString()) : "");
    }

    public Topics topics() {
        return log().topics();
    }

    public KafkaLog log() {
        if (service != null) {
            return service.log();
        }
        if (outsideLog == null) {
            var topics = config().kafka().topics();
            outsideLog = new KafkaLog(kafkaProperties(), topics, TopicSerdes.embedded(topics), clock);
        }
        return outsideLog;
    }

    /** Every committed record that the topic holds now. */
    public <V extends SpecificRecord> List<TopicRecord<V>> read(Topic<V> topic) {
        return read(topic, log().endOffsets(topic));
    }

    /** As {@link #read}, but it waits for open transactions, since a commit reaches its topics one after another. */
    public <V extends SpecificRecord> List<TopicRecord<V>> readWritten(Topic<V> topic) {
        return read(topic, log().writtenOffsets(topic));
    }

    private <V extends SpecificRecord> List<TopicRecord<V>> read(Topic<V> topic, Map<Integer, Long> ends) {
        var entries = new ArrayList<TopicRecord<V>>();
        try (TopicReader<V> reader = log().reader(topic, Map.of())) {
            reader.readUntil(ends, entries::add);
        }
        return entries;
    }

    /** What compaction would leave of the topic. */
    public <V extends SpecificRecord> Map<String, V> latest(Topic<V> topic) {
        var values = new TreeMap<String, V>();
        try (TopicReader<V> reader = log().reader(topic, Map.of())) {
            reader.readUntil(
                    log().writtenOffsets(topic), entry -> values.compute(entry.key(), (key, former) -> entry.value()));
        }
        return values;
    }

    /** {@code weir doctor} with this Weir's settings. */
    public Result doctor() {
        return cli(withSettings("doctor"));
    }

    /** Runs a command in this JVM, with the admin token. Several may run at once. */
    public Result cli(String... args) {
        return cli(Map.of(), InputStream.nullInputStream(), args);
    }

    public Result cli(Map<String, String> moreVariables, InputStream stdin, String... args) {
        var out = new ByteArrayOutputStream();
        var err = new ByteArrayOutputStream();
        Map<String, String> variables = variables();
        variables.putAll(moreVariables);
        int exitCode = Main.run(
                new Terminal(stdin, new PrintStream(out, true, UTF_8), new PrintStream(err, true, UTF_8), variables),
                args);
        return new Result(exitCode, out.toString(UTF_8), err.toString(UTF_8));
    }

    /** A request with no identity but the given headers, as name and value in turn. */
    public Answer get(String path, String... headers) {
        return send(request(path, headers));
    }

    public Answer adminGet(String path) {
        return get(path, "Authorization", "Bearer " + adminToken());
    }

    public Answer post(String path, byte[] body, String... headers) {
        return send(request(path, headers).POST(HttpRequest.BodyPublishers.ofByteArray(body)));
    }

    public Answer adminPost(String path, byte[] body) {
        return post(path, body, "Authorization", "Bearer " + adminToken());
    }

    /** The sum of a counter or gauge over its labels, in a service in this JVM. */
    public double metric(String name) {
        return service().monitoring().registry().scrape(name::equals).stream()
                .flatMap(metric -> metric.getDataPoints().stream())
                .mapToDouble(point -> point instanceof GaugeDataPointSnapshot gauge
                        ? gauge.getValue()
                        : ((CounterSnapshot.CounterDataPointSnapshot) point).getValue())
                .sum();
    }

    public boolean isReady() {
        try {
            return get("/health/ready").status() == 200;
        } catch (UncheckedIOException e) {
            return false;
        }
    }

    /** Stops, and deletes the data. */
    @Override
    public void close() {
        if (process != null) {
            kill();
        }
        stop();
        try {
            MoreFiles.deleteRecursively(home, RecursiveDeleteOption.ALLOW_INSECURE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private String[] withSettings(String command) {
        var args = new ArrayList<>(List.of(command));
        overrides().forEach(override -> args.addAll(List.of("--set", override)));
        return args.toArray(String[]::new);
    }

    private List<String> overrides() {
        var all = new LinkedHashMap<>(settings);
        all.putIfAbsent("scheduler.source", "none");
        all.putIfAbsent("access.slurm.enabled", String.valueOf(all.containsKey("access.slurm.socket")));
        if (!all.containsKey("accounting.url")) {
            all.putIfAbsent("accounting.source", "none");
        }
        return all.entrySet().stream()
                .map(entry -> entry.getKey() + "=" + entry.getValue())
                .toList();
    }

    private Map<String, String> variables() {
        var variables = new HashMap<>(Map.of(
                "WEIR_URL",
                url(),
                "WEIR_TOKEN_FILE",
                dataDir().resolve(Installation.TOKEN_FILE).toString()));
        variables.putAll(environment);
        return variables;
    }

    private HttpRequest.Builder request(String path, String[] headers) {
        HttpRequest.Builder request =
                HttpRequest.newBuilder(URI.create(url() + path)).timeout(PATIENCE);
        return headers.length == 0 ? request : request.headers(headers);
    }

    private static Answer send(HttpRequest.Builder request) {
        try {
            HttpResponse<String> response = HTTP.send(request.build(), HttpResponse.BodyHandlers.ofString(UTF_8));
            return new Answer(response.statusCode(), response.body(), response.headers());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
            throw new IllegalStateException(e);
        }
    }

    private void closeOutsideLog() {
        if (outsideLog != null) {
            outsideLog.close();
            outsideLog = null;
        }
    }
}
