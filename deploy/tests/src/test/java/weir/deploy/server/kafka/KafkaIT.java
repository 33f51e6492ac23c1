package weir.deploy.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.io.StringReader;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Deserializer;
import org.apache.kafka.common.serialization.Serializer;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.prometheus.EndedRuns;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.TopicRecord;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Json;
import weir.deploy.broker.EmbeddedBroker;
import weir.deploy.server.service.Configuration;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.FreePorts;
import weir.deploy.tests.testing.MadeUpJobs;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestCertificate;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.QueueEntry;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsRequest;
import weir.schemas.serde.StateSerde;
import weir.schemas.testing.Checkout;

/** The embedded broker as other clients meet it. With its SASL login, it also serves as a site's Kafka. */
class KafkaIT {
    private static final Lookup LOOKUP = new Lookup("lab", 7L, false, 0L);

    @TempDir
    static Path dir;

    private static TestWeir weir;

    @BeforeAll
    static void start() {
        weir = TestWeir.create()
                .roles(ServiceRole.AGENT)
                .set("retention", "100d")
                .start();
    }

    @AfterAll
    static void stop() {
        weir.close();
    }

    @Test
    void confluentsOwnClientReadsAndWritesThroughTheEmbeddedRegistry() throws IOException {
        Run run = Run.newBuilder()
                .setRunKey("lab/1/2")
                .setCluster("lab")
                .setJobId(1)
                .setDisplayId("1")
                .setState("RUNNING")
                .setJobName("naïve")
                .build();
        weir.log().append(weir.topics().jobs(), run.getRunKey(), run).join();
        Path settings = Files.writeString(
                dir.resolve("client.conf"),
                weir.cli("client-config", "--format", "librdkafka").ok());
        String python = System.getenv()
                .getOrDefault("WEIR_TEST_PYTHON", System.getProperty("user.home") + "/.cache/weir/python/bin/python");
        Path script = Checkout.path("deploy/tests/src/test/resources/weir/deploy/server/kafka/confluent_client.py");

        JsonNode seen = Json.read(Shell.run(python, script.toString(), settings.toString(), weir.url())
                .checked());

        assertThat(seen.path("job_name").asText()).isEqualTo("naïve");
        assertThat(seen.path("subjects")).hasSameSizeAs(weir.topics().all());
        assertThat(weir.read(weir.topics().events()))
                .extracting(TopicRecord::value)
                .containsExactly(Events.of(
                        "python",
                        9,
                        5,
                        QueueEntry.newBuilder()
                                .setSubmitTime(1)
                                .setReason("Priorité")
                                .build()));
        assertThat(weir.get("/schemas/ids/5").json().path("error_code").asInt()).isEqualTo(40403);
    }

    @Test
    void javaClientNeedsWhatClientConfigPrints() throws IOException {
        var settings = new Properties();
        settings.load(new StringReader(weir.cli("client-config").ok()));
        try (Admin admin = Admin.create(settings)) {
            assertThat(KafkaCalls.await(admin.listTopics().names())).contains("weir.jobs");
        }

        settings.putAll(Map.of("security.protocol", "PLAINTEXT", "max.block.ms", "1500"));
        try (var stranger = new KafkaProducer<>(settings, new ByteArraySerializer(), new ByteArraySerializer())) {
            assertThatThrownBy(() -> stranger.send(new ProducerRecord<>("weir.outbox", new byte[1]))
                            .get())
                    .hasCauseInstanceOf(RetriableException.class);
        }
        assertThat(weir.log().endOffsets(weir.topics().outbox())).containsEntry(0, 0L);
    }

    @Test
    void eventsOutliveRunsAndFollowAChangeOfRetention() {
        assertThat(setting("weir.events", "retention.ms"))
                .isEqualTo("" + Duration.ofDays(110).toMillis());
        assertThat(setting("weir.jobs", "retention.ms"))
                .isEqualTo("" + Duration.ofDays(100).toMillis());
        assertThat(setting("weir.jobs", "cleanup.policy")).isEqualTo("compact,delete");
        assertThat(setting("weir.usage", "cleanup.policy")).isEqualTo("compact");

        try (TestWeir second = onTheSiteKafka("weir.").set("retention", "20d").start()) {
            assertThat(second.log().partitionsOf(second.topics().outbox())).hasSize(1);
            await().atMost(TestWeir.PATIENCE)
                    .until(() -> setting("weir.events", "retention.ms")
                            .equals("" + Duration.ofDays(27).toMillis()));
        }
    }

    @Test
    void wrongPasswordGivesOneMessageWithoutThePassword() {
        String login = EmbeddedBroker.clientProperties(1, "not-the-secret").get("sasl.jaas.config");
        try (TestWeir site = onTheSiteKafka("weir.").set("kafka.properties.sasl.jaas.config", login)) {
            assertThatThrownBy(site::start)
                    .isInstanceOf(Failure.class)
                    .hasMessageContaining("refused the login")
                    .hasMessageNotContaining("not-the-secret");

            Findings findings = examine(site);
            assertThat(findings.all().get(0).verdict()).isEqualTo(Findings.Verdict.FAULT);
            assertThat(findings.all().get(0).remedy()).contains("kafka.properties");
        }
    }

    @Test
    void sitesBrokerIsReachedOverTlsOnceItsCertificateIsTrusted() throws Exception {
        var certificate = TestCertificate.in(dir);
        Path authority = certificate.file();
        int port = FreePorts.run(2);
        EmbeddedBroker.format(dir.resolve("tls"), 1, Uuid.randomUuid().toString());
        Properties settings = EmbeddedBroker.settings(dir.resolve("tls"), port, "sesame");
        settings.putAll(Map.of(
                "listener.security.protocol.map",
                "CLIENT:SASL_SSL,CONTROLLER:SASL_PLAINTEXT",
                "ssl.keystore.type",
                "PEM",
                "ssl.keystore.key",
                Files.readString(certificate.key()),
                "ssl.keystore.certificate.chain",
                Files.readString(certificate.file()),
                "ssl.truststore.type",
                "PEM",
                "ssl.truststore.location",
                authority.toString()));
        var broker = new KafkaRaftServer(new KafkaConfig(settings, false), Time.SYSTEM);
        broker.startup();

        try (TestWeir site = TestWeir.create().roles(ServiceRole.PROCESSOR)) {
            EmbeddedBroker.clientProperties(port, "sesame")
                    .forEach((name, value) -> site.set("kafka.properties." + name, value));
            site.set("kafka.bootstrap-servers", "127.0.0.1:" + port)
                    .set("kafka.partitions", 1)
                    .set("kafka.properties.security.protocol", "SASL_SSL");
            assertThatThrownBy(site::start)
                    .isInstanceOf(Failure.class)
                    .hasMessageContainingAll("certification path", "ssl settings");

            site.set("kafka.properties.ssl.truststore.type", "PEM")
                    .set("kafka.properties.ssl.truststore.location", authority)
                    .start();
            site.log().append(new MadeUpJobs().ended(1));
            await().atMost(TestWeir.PATIENCE)
                    .until(() -> !site.read(site.topics().jobs()).isEmpty());
        } finally {
            broker.shutdown();
            broker.awaitShutdown();
        }
    }

    @Test
    void sitesRegistryGivesTheIdsAndItsOutageRejectsNothing() throws IOException {
        try (var registry = new StandInRegistry();
                TestWeir site = onTheSiteKafka("site.")
                        .set("schema-registry.url", registry.url())
                        .set("schema-registry.user", StandInRegistry.USER)) {
            assertThatThrownBy(site::start).hasMessageContaining("schema-registry.password");
            site.set("schema-registry.password", StandInRegistry.PASSWORD).start();
            Topic<Lookup> topic = site.topics().accountingRequests();
            byte[] record = site.log().serdes().of(topic).serializer().serialize("", LOOKUP);
            assertThat(ByteBuffer.wrap(record).getInt(1))
                    .isEqualTo(registry.subjects().get("site.accounting-requests-value"));

            ByteBuffer.wrap(record)
                    .putInt(
                            1,
                            registry.register(
                                    "another-writer", Lookup.getClassSchema().toString()));
            registry.failuresToCome.set(2);
            assertThat(site.log().serdes().of(topic).deserializer().deserialize("", record))
                    .isEqualTo(LOOKUP);
            assertThat(registry.failuresToCome).hasValue(0);
        }
    }

    @Test
    void namedClassesWriteAndReadTheValues() {
        try (TestWeir site = onTheSiteKafka("named.")
                .set("schema-registry.url", weir.url())
                .set("schema-registry.serializer", "io.confluent.kafka.serializers.KafkaAvroSerializer")
                .set("schema-registry.deserializer", SiteSerde.class.getName())) {
            assertThatThrownBy(site::start)
                    .isInstanceOf(ConfigException.class)
                    .hasMessageContaining("schema-registry.class-path");
            site.set("schema-registry.serializer", SiteSerde.class.getName())
                    .set("schema-registry.properties.use.latest.version", true)
                    .start();

            site.log()
                    .append(site.topics().accountingRequests(), "lab/7", LOOKUP)
                    .join();

            assertThat(site.read(site.topics().accountingRequests()))
                    .extracting(TopicRecord::value)
                    .containsExactly(LOOKUP);
            assertThat(SiteSerde.TOPICS).containsExactly("named.accounting-requests");
            assertThat(SiteSerde.SETTINGS)
                    .containsEntry("schema.registry.url", weir.url())
                    .containsEntry("specific.avro.reader", "true")
                    .containsEntry("use.latest.version", "true");
        }
    }

    @Test
    void namedClassesThatRegisterNothingFindTheirSchemasOnAFreshRegistry() throws IOException {
        try (var registry = new StandInRegistry();
                TestWeir site = onTheSiteKafka("fresh.")
                        .set("schema-registry.url", registry.url())
                        .set("schema-registry.user", StandInRegistry.USER)
                        .set("schema-registry.password", StandInRegistry.PASSWORD)
                        .set("schema-registry.serializer", LookUpOnly.class.getName())
                        .set("schema-registry.deserializer", SiteSerde.class.getName())) {
            LookUpOnly.registry = registry;

            site.start()
                    .log()
                    .append(site.topics().accountingRequests(), "lab/7", LOOKUP)
                    .join();

            assertThat(registry.subjects()).containsKey("fresh.accounting-requests-value");
        }
    }

    @Test
    void workIsNotRepeatedAfterKafkaHasForgottenTheOffsets() {
        try (TestWeir site = onTheSiteKafka("idle.")
                .roles(ServiceRole.WORKERS)
                .set("prometheus.url", weir.url())
                .start()) {
            askAboutAShortRun(site, 1);
            await().atMost(TestWeir.PATIENCE)
                    .until(() -> site.log()
                            .committed("idle.stats", "idle.stats-requests")
                            .containsValue(1L));
            site.stop();
            await().atMost(TestWeir.PATIENCE)
                    .ignoreExceptions()
                    .until(() -> KafkaCalls.await(weir.log()
                                    .admin()
                                    .deleteConsumerGroups(List.of("idle.stats"))
                                    .all())
                            == null);

            askAboutAShortRun(site.start(), 2);

            assertThat(site.read(site.topics().events()))
                    .extracting(entry -> entry.value().getJobId())
                    .containsExactly(1L, 2L);
        }
    }

    @Test
    void operatorsTopicsArePutRightOrNamed() {
        KafkaCalls.createTopics(
                weir.log().admin(),
                List.of(
                        new NewTopic("theirs.usage", 1, (short) 1).configs(Map.of("retention.ms", "604800000")),
                        new NewTopic("theirs.jobs", 3, (short) 1)));
        try (TestWeir site = onTheSiteKafka("theirs.")) {
            // The broker hears of a new topic a moment after its controller has made it.
            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(() -> assertThat(examine(site).all())
                            .anyMatch(finding -> finding.verdict() == Findings.Verdict.FAULT
                                    && finding.detail().contains("theirs.usage must be kept for good")));

            assertThatThrownBy(site::start)
                    .hasMessageContaining("theirs.jobs has 3 partitions, and theirs.events has 1");
            await().atMost(TestWeir.PATIENCE)
                    .until(() -> setting("theirs.usage", "cleanup.policy").equals("compact"));
        }
    }

    @Test
    void managedBrokerThatRefusesMostSettingsServesAllTheSame() throws Exception {
        int port = FreePorts.run(2);
        EmbeddedBroker.format(dir.resolve("managed"), 1, Uuid.randomUuid().toString());
        Properties settings = EmbeddedBroker.settings(dir.resolve("managed"), port, "sesame");
        settings.putAll(Map.of(
                "create.topic.policy.class.name",
                FewSettings.class.getName(),
                "alter.config.policy.class.name",
                FewSettings.class.getName(),
                "offsets.retention.minutes",
                "10080"));
        var broker = new KafkaRaftServer(new KafkaConfig(settings, false), Time.SYSTEM);
        broker.startup();
        try (TestWeir site = TestWeir.create()
                .roles(ServiceRole.PROCESSOR)
                .set("kafka.bootstrap-servers", "127.0.0.1:" + port)
                .set("kafka.partitions", 1)) {
            EmbeddedBroker.clientProperties(port, "sesame")
                    .forEach((name, value) -> site.set("kafka.properties." + name, value));
            assertThat(examine(site).all())
                    .noneMatch(finding -> finding.verdict() == Findings.Verdict.FAULT)
                    .anyMatch(finding -> finding.detail().contains("forgets a stopped Weir's place after 7 days"));

            site.start().log().append(new MadeUpJobs().ended(1));

            await().atMost(TestWeir.PATIENCE)
                    .until(() -> !site.read(site.topics().jobs()).isEmpty());
            Admin admin = site.log().admin();
            assertThat(setting(admin, "weir.usage", "cleanup.policy")).isEqualTo("compact");
            assertThat(KafkaCalls.await(admin.listTopics().names()))
                    .filteredOn(name -> name.endsWith("-changelog"))
                    .isNotEmpty()
                    .allMatch(name -> setting(admin, name, "delete.retention.ms")
                            .equals("" + Duration.ofDays(30).toMillis()));

        } finally {
            broker.shutdown();
            broker.awaitShutdown();
        }
    }

    private static void askAboutAShortRun(TestWeir site, long job) {
        site.log()
                .append(
                        site.topics().statsRequests(),
                        "" + job,
                        new StatsRequest(EndedRuns.of("lab", job, 1000, 1001).build()));
        await().atMost(TestWeir.PATIENCE)
                .until(() -> site.read(site.topics().events()).stream()
                        .anyMatch(entry -> entry.value().getJobId() == job));
    }

    private static Findings examine(TestWeir site) {
        var findings = new Findings();
        Configuration config = site.config();
        KafkaDoctor.examine(
                config.kafka(),
                config.registry(),
                site.dataDir(),
                config.service().retention(),
                findings);
        return findings;
    }

    private static TestWeir onTheSiteKafka(String prefix) {
        return TestWeir.create()
                .roles(ServiceRole.AGENT)
                .brokerOf(weir)
                .set("kafka.topic-prefix", prefix)
                .set("kafka.partitions", 1);
    }

    private static String setting(String topic, String name) {
        return setting(weir.log().admin(), topic, name);
    }

    private static String setting(Admin admin, String topic, String name) {
        var resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
        return KafkaCalls.await(admin.describeConfigs(List.of(resource)).all())
                .get(resource)
                .get(name)
                .value();
    }

    /** Has the shape of Confluent's classes: made by name, then configured. */
    public static final class SiteSerde implements Serializer<Lookup>, Deserializer<Lookup> {
        static final Map<String, Object> SETTINGS = new ConcurrentHashMap<>();
        static final List<String> TOPICS = new CopyOnWriteArrayList<>();

        @Override
        public void configure(Map<String, ?> settings, boolean isKey) {
            SETTINGS.putAll(settings);
        }

        @Override
        public byte[] serialize(String topic, Lookup value) {
            TOPICS.add(topic);
            return StateSerde.of(Lookup.class).encode(value);
        }

        @Override
        public Lookup deserialize(String topic, byte[] bytes) {
            return StateSerde.of(Lookup.class).decode(bytes);
        }

        @Override
        public void close() {}
    }

    /** Refuses settings as managed services do. */
    public static final class FewSettings implements CreateTopicPolicy, AlterConfigPolicy {
        private static final Set<String> ALLOWED =
                Set.of("cleanup.policy", "retention.ms", "delete.retention.ms", "message.timestamp.type");

        @Override
        public void validate(CreateTopicPolicy.RequestMetadata request) {
            check(request.topic(), request.configs());
        }

        @Override
        public void validate(AlterConfigPolicy.RequestMetadata request) {
            check(request.resource().name(), request.configs());
        }

        private static void check(String topic, Map<String, String> settings) {
            // Kafka Streams always sets the size of a repartition topic's segments.
            if (topic.startsWith("weir.")
                    && !topic.endsWith("-repartition")
                    && !ALLOWED.containsAll(settings.keySet())) {
                throw new PolicyViolationException("not on this plan");
            }
        }

        @Override
        public void configure(Map<String, ?> settings) {}

        @Override
        public void close() {}
    }

    /** Fails as Confluent's serializer does with auto.register.schemas off. */
    public static final class LookUpOnly implements Serializer<Lookup> {
        static volatile StandInRegistry registry;

        @Override
        public byte[] serialize(String topic, Lookup value) {
            if (!registry.subjects().containsKey(topic + "-value")) {
                throw new SerializationException("Error retrieving Avro schema");
            }
            return StateSerde.of(Lookup.class).encode(value);
        }
    }
}
