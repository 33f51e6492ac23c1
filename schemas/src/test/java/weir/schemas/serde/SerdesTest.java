package weir.schemas.serde;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.avro.Schema;
import org.apache.kafka.common.errors.SerializationException;
import org.apache.kafka.common.serialization.Serde;
import org.junit.jupiter.api.Test;
import weir.schemas.Events;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.HookKind;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Suspension;

class SerdesTest {
    private static final Topics TOPICS = new Topics("weir.");
    private static final Serde<Event> EVENTS = TopicSerdes.embedded(TOPICS).of(TOPICS.events());
    private static final Event EVENT =
            Events.of("lab", 7, 12, new HookCall(HookKind.EPILOG, Map.of("SLURM_JOB_NAME", "naïve|job")));

    @Test
    void recordBeginsWithAZeroAndItsSchemasId() {
        byte[] bytes = EVENTS.serializer().serialize("", EVENT);

        assertThat(bytes[0]).isZero();
        assertThat(ByteBuffer.wrap(bytes).getInt(1)).isEqualTo(EmbeddedSchemas.id(Event.getClassSchema()));
        assertThat(EVENTS.deserializer().deserialize("", bytes)).isEqualTo(EVENT);
    }

    @Test
    void idsNeverChangeBetweenReleases() {
        // The low 31 bits of the fingerprint that Avro's specification gives for "int".
        assertThat(EmbeddedSchemas.id(Schema.create(Schema.Type.INT)))
                .isEqualTo((int) (8247732601305521295L & Integer.MAX_VALUE));
    }

    @Test
    void recordOfAnOlderSchemaGetsTheNewFieldsDefaults() {
        Schema older = new Schema.Parser().parse("""
                {"type": "record", "name": "weir.schemas.avro.Lookup",
                 "fields": [{"name": "cluster", "type": "string"}, {"name": "job_id", "type": "long"}]}""");
        TopicSerdes serdes = TopicSerdes.using(new SchemaIds() {
            @Override
            public int idOf(Topic<?> topic) {
                return 2;
            }

            @Override
            public Optional<Schema> schemaOf(int id) {
                return Optional.of(older);
            }
        });

        Lookup lookup = serdes.of(TOPICS.accountingRequests())
                .deserializer()
                .deserialize("", new byte[] {0, 0, 0, 0, 1, 2, 'a', 14});

        assertThat(lookup)
                .isEqualTo(Lookup.newBuilder().setCluster("a").setJobId(7).build());
    }

    @Test
    void failedWriteLeavesNothingInTheNextRecord() {
        assertThatThrownBy(() -> EVENTS.serializer().serialize("", Events.of("lab", 1, 1, new HookCall())))
                .isInstanceOf(SerializationException.class);

        assertThat(StateSerde.of(Event.class).decode(StateSerde.of(Event.class).encode(EVENT)))
                .isEqualTo(EVENT);
    }

    @Test
    void damageAnywhereEitherReadsOrIsCalledDamage() {
        AccountingRow row = AccountingRow.newBuilder()
                .setSuspensions(List.of(new Suspension(1L, 2L)))
                .build();
        byte[] twoBillion = {(byte) 0x80, (byte) 0x80, (byte) 0x80, (byte) 0xF0, 0x0F};
        int refused = 0;
        for (Event event : List.of(EVENT, Events.of("lab", 7, 12, row))) {
            byte[] whole = EVENTS.serializer().serialize("", event);
            for (int at = 0; at < whole.length; at++) {
                byte[] hugeLength = ByteBuffer.allocate(whole.length + twoBillion.length)
                        .put(whole, 0, at)
                        .put(twoBillion)
                        .array();
                byte[] flipped = whole.clone();
                flipped[at] ^= 0x55;
                for (byte[] damaged : List.of(Arrays.copyOf(whole, at), hugeLength, flipped)) {
                    try {
                        EVENTS.deserializer().deserialize("", damaged);
                    } catch (SerializationException e) {
                        refused++;
                    }
                }
            }
        }
        assertThat(refused).isGreaterThan(200);
    }
}
