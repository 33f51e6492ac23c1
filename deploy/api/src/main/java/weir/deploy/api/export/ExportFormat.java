package weir.deploy.api.export;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.avro.AvroRuntimeException;
import org.apache.avro.file.DataFileStream;
import org.apache.avro.specific.SpecificDatumReader;
import org.apache.avro.specific.SpecificRecord;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.TopicReader;
import weir.connectors.runtime.text.Causes;
import weir.deploy.api.ingest.FileFormat;
import weir.deploy.api.ingest.Upload;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.Alert;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Event;
import weir.schemas.avro.ExportEnd;
import weir.schemas.avro.Exported;
import weir.schemas.avro.InheritUsage;
import weir.schemas.avro.LedgerCommand;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Usage;
import weir.schemas.serde.AvroCodec;

/** Loads an export. Records keep the time at which they were first heard, and loading twice changes nothing. */
public final class ExportFormat implements FileFormat {
    private final KafkaLog log;
    private final Topics topics;

    public ExportFormat(KafkaLog log) {
        this.log = log;
        this.topics = log.topics();
    }

    @Override
    public String name() {
        return "an export";
    }

    @Override
    public boolean recognises(byte[] head) {
        String text = new String(head, ISO_8859_1);
        return text.startsWith("Obj\1") && text.contains("\"Exported\"");
    }

    @Override
    public void read(InputStream in, Upload upload) throws IOException {
        if (upload.namedCluster() != null) {
            throw new Upload.Unusable("an export keeps its clusters' names; leave out --cluster");
        }
        AvroCodec.trustWeirClasses();
        Set<String> present = present();
        long records = 0;
        boolean atOutbox = false;
        try {
            var file = new DataFileStream<>(new CheckedBlocks(in), new SpecificDatumReader<>(Exported.class));
            for (; file.hasNext(); records++) {
                Exported record = file.next();
                if (record.getValue() instanceof ExportEnd end && end.getRecords() == records) {
                    return;
                }
                if (record.getValue() instanceof Outgoing && !atOutbox) {
                    // A message may have reached some of its recipients, and the worker must find their receipts.
                    log.flush();
                    atOutbox = true;
                }
                upload.awaitTurn();
                load(record, present, upload);
            }
        } catch (EOFException e) {
            throw e;
        } catch (IOException
                | AvroRuntimeException
                | ClassCastException
                | IndexOutOfBoundsException
                | IllegalArgumentException e) {
            // Without its cause, which would be reported in its place.
            throw new IOException("the export is damaged after record " + records + ": " + Causes.of(e));
        }
        throw new EOFException();
    }

    private void load(Exported record, Set<String> present, Upload upload) {
        Object value = record.getValue();
        if (value instanceof Event event) {
            // Folding an event again changes nothing, so there is no need to know which are here.
            if (event.getJobId() == 0) {
                var unused = Upload.requireTaken(log.appendToEveryPartition(event));
            } else {
                var unused = Upload.requireTaken(
                        log.append(topics.events(), null, record.getHeard(), record.getKey(), event));
            }
            upload.count("event", 1);
            return;
        }
        if (value instanceof Alert alert) {
            alert.setImported(true);
        }
        for (Topic<?> topic : others()) {
            boolean belongs =
                    value == null ? topic.type() == Usage.class : topic.type().isInstance(value);
            if (belongs && !present.contains(identity(topic, record.getKey(), record.getHeard()))) {
                if (topic.type() == Usage.class) {
                    // The ledger is the topic's only writer, and weighs the total against what the events give.
                    var command = new LedgerCommand(new InheritUsage(record.getKey(), (Usage) value, false));
                    var unused = log.append(topics.ledgerCommands(), null, record.getHeard(), record.getKey(), command);
                } else {
                    append(topic, record);
                }
                count(value, upload);
            }
        }
    }

    private static void count(@Nullable Object value, Upload upload) {
        if (value instanceof Delivery) {
            upload.count("receipt", 1);
        } else if (value instanceof Outgoing || value instanceof MailRequest) {
            upload.count("pending message", 1);
        }
    }

    private <V extends SpecificRecord> void append(Topic<V> topic, Exported record) {
        var unused = Upload.requireTaken(log.append(
                topic, null, record.getHeard(), record.getKey(), topic.type().cast(record.getValue())));
    }

    private List<Topic<?>> others() {
        return List.of(
                topics.clusterFacts(),
                topics.usage(),
                topics.samples(),
                topics.nodeEvents(),
                topics.deliveries(),
                topics.alerts(),
                topics.outbox(),
                topics.mailRequests());
    }

    private Set<String> present() {
        var present = new HashSet<String>();
        for (Topic<?> topic : others()) {
            try (TopicReader<?> reader = log.reader(topic, Map.of())) {
                reader.readUntil(
                        log.endOffsets(topic), entry -> present.add(identity(topic, entry.key(), entry.timestamp())));
            }
        }
        return present;
    }

    /** In a compacted topic whatever this Weir has for a key is newer. On the outbox a key is one message. */
    private static String identity(Topic<?> topic, String key, long heard) {
        return topic.name() + " " + key + (topic.compacted() || topic.type() == Outgoing.class ? "" : " " + heard);
    }
}
