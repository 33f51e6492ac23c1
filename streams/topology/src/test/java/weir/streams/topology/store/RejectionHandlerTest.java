package weir.streams.topology.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.fold.SampleEvents.ended;
import static weir.streams.fold.SampleEvents.jobcomp;
import static weir.streams.topology.testing.Pipeline.SERDES;
import static weir.streams.topology.testing.Pipeline.TOPICS;
import static weir.streams.topology.testing.Pipeline.bytes;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Properties;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.ByteArraySerializer;
import org.apache.kafka.common.serialization.Serde;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.TopologyTestDriver;
import org.apache.kafka.streams.errors.StreamsException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.Topic;
import weir.schemas.avro.Rejected;
import weir.schemas.serde.TopicSerdes;
import weir.streams.topology.ledger.LedgerTopology;
import weir.streams.topology.testing.Pipeline;

class RejectionHandlerTest {
    private static final Instant NOW = Instant.ofEpochSecond(T0 + 77);
    private static final String EVENTS = TOPICS.events().name();

    @TempDir
    Path directory;

    private TopologyTestDriver ledger;

    @AfterEach
    void stop() {
        try {
            ledger.close();
        } catch (StreamsException e) {
            // Closing commits once more, and meets the fault that the test has injected.
            assertThat(rejected()).isEmpty();
        }
    }

    @Test
    void senselessEventIsKeptWholeWithItsPlaceAndTheTime() {
        start(SERDES, (kind, changed) -> {});
        byte[] senseless = bytes(jobcomp(2, "EXPLODED", 0, 1, 2));

        pipe(EVENTS, bytes(ended(1, 0, 1, 2)));
        pipe(EVENTS, senseless);

        assertThat(rejected())
                .containsExactly(new Rejected(
                        NOW.getEpochSecond(),
                        "weir.events-0@1",
                        "JOBSTATE \"EXPLODED\" is not a job state",
                        ByteBuffer.wrap(senseless)));
    }

    @Test
    void largeDamagedRecordIsCutShort() {
        start(SERDES, (kind, changed) -> {});
        byte[] damaged = new byte[950_000];
        Arrays.fill(damaged, (byte) 7);

        pipe(EVENTS, damaged);

        assertThat(rejected()).extracting(Rejected::getContent).containsExactly(ByteBuffer.wrap(damaged, 0, 900_000));
    }

    @Test
    void outageOfTheRegistryRejectsNothing() {
        var outage = new IOException("the registry does not answer");
        start(
                new TopicSerdes() {
                    @Override
                    public <V extends SpecificRecord> Serde<V> of(Topic<V> topic) {
                        return Serdes.serdeFrom(SERDES.of(topic).serializer(), (name, bytes) -> {
                            throw new UncheckedIOException(outage);
                        });
                    }
                },
                (kind, changed) -> {});

        assertThatThrownBy(() -> pipe(EVENTS, bytes(ended(1, 0, 1, 2)))).hasRootCause(outage);
        assertThat(rejected()).isEmpty();
    }

    @Test
    void faultAfterAnEventIsReadRejectsNothing() {
        var fault = new IllegalArgumentException("a bug");
        start(SERDES, (kind, changed) -> {
            throw fault;
        });

        assertThatThrownBy(() -> pipe(EVENTS, bytes(ended(1, 0, 1, 2)))).hasRootCause(fault);
        assertThat(rejected()).isEmpty();
    }

    @Test
    void unreadableCorrectionOfUsageIsNotSkipped() {
        start(SERDES, (kind, changed) -> {});

        assertThatThrownBy(() -> pipe("test-usage-corrections-repartition", new byte[16]))
                .hasRootCauseInstanceOf(SerializationException.class);
        assertThat(rejected()).isEmpty();
    }

    private void start(TopicSerdes serdes, LedgerTopology.Listener listener) {
        var properties = new Properties();
        properties.putAll(RejectionHandler.properties(TOPICS, serdes, () -> NOW));
        properties.put(StreamsConfig.APPLICATION_ID_CONFIG, "test");
        properties.put(StreamsConfig.STATE_DIR_CONFIG, directory.toString());

        ledger = new TopologyTestDriver(
                LedgerTopology.build(TOPICS, serdes, Pipeline.RETENTION, listener), properties, NOW);
    }

    private void pipe(String topic, byte[] value) {
        ledger.createInputTopic(topic, new StringSerializer(), new ByteArraySerializer())
                .pipeInput("lab/1", value, NOW);
    }

    private List<Rejected> rejected() {
        var topic = TOPICS.rejected();
        return ledger.createOutputTopic(
                        topic.name(), new StringDeserializer(), SERDES.of(topic).deserializer())
                .readValuesToList();
    }
}
