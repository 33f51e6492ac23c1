package weir.schemas.serde;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import org.apache.avro.Schema;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.BinaryEncoder;
import org.apache.avro.io.DatumReader;
import org.apache.avro.io.DatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;
import org.apache.avro.specific.SpecificData;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificDatumWriter;
import org.apache.avro.specific.SpecificRecord;
import org.apache.avro.util.ClassSecurityValidator;
import org.apache.kafka.common.errors.SerializationException;

/** Binary Avro for one record class, behind a header that the caller chooses. Thread-safe; buffers are reused. */
public final class AvroCodec<V extends SpecificRecord> {
    private static final ThreadLocal<Scratch> SCRATCH = ThreadLocal.withInitial(Scratch::new);

    static {
        // Avro refuses to load a generated class that it has not been told to trust.
        ClassSecurityValidator.setGlobal(ClassSecurityValidator.composite(
                ClassSecurityValidator.getGlobal(), type -> type.getName().startsWith("weir.")));
    }

    private final SpecificData data;
    private final Schema schema;
    private final DatumWriter<V> writer;

    public AvroCodec(Class<V> type) {
        data = new SpecificData(type.getClassLoader());
        data.setFastReaderEnabled(true);
        data.setCustomCoders(true);
        schema = data.getSchema(type);
        writer = new SpecificDatumWriter<>(schema, data);
    }

    /** Makes Avro trust Weir's classes, for readers that do not go through a codec. */
    public static void trustWeirClasses() {
        // Calling any static method runs the initializer above.
    }

    public Schema schema() {
        return schema;
    }

    public byte[] encode(byte[] header, V value) {
        Scratch scratch = SCRATCH.get();
        scratch.bytes.reset();
        try {
            BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(scratch.bytes, scratch.encoder);
            // Reconfiguring flushes whatever a failed write left in the encoder.
            scratch.bytes.reset();
            encoder.writeFixed(header);
            writer.write(value, encoder);
            encoder.flush();
            return scratch.bytes.toByteArray();
        } catch (IOException | RuntimeException e) {
            throw new SerializationException("cannot write a " + schema.getName() + ": " + e.getMessage(), e);
        }
    }

    /** Costly to make, so keep one for each writer's schema. */
    public DatumReader<V> readerOf(Schema written) {
        return new SpecificDatumReader<>(written, schema, data);
    }

    public V decode(DatumReader<V> reader, byte[] bytes, int offset) {
        BinaryDecoder decoder =
                DecoderFactory.get().binaryDecoder(bytes, offset, bytes.length - offset, SCRATCH.get().decoder);
        try {
            return reader.read(null, decoder);
        } catch (EOFException e) {
            throw new SerializationException("the " + schema.getName() + " record is cut short", e);
        } catch (IOException | RuntimeException e) {
            throw new SerializationException("not a valid " + schema.getName() + " record: " + e.getMessage(), e);
        }
    }

    private static final class Scratch {
        final ByteArrayOutputStream bytes = new ByteArrayOutputStream(1024);
        final BinaryEncoder encoder = EncoderFactory.get().binaryEncoder(bytes, null);
        final BinaryDecoder decoder = DecoderFactory.get().binaryDecoder(new byte[0], null);
    }
}
