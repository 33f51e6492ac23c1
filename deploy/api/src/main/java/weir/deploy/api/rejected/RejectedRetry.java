package weir.deploy.api.rejected;

import java.time.Instant;
import java.util.Optional;
import java.util.function.Function;
import java.util.regex.Pattern;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.errors.SerializationException;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.slurm.spool.CallFiles;
import weir.connectors.slurm.spool.DamagedFileException;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.Topic;
import weir.schemas.Topics;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Rejected;

/** Reads a rejected input again, as is worth doing after an upgrade or once a missing schema is registered. */
record RejectedRetry(KafkaLog log, String spoolCluster) {

    /** Appends what the input says, or answers why it still cannot be read. */
    Optional<String> attempt(Rejected rejected) {
        byte[] content = bytes(rejected);
        if (content.length == 0) {
            return Optional.of("its content was not kept");
        }
        Topics topics = log.topics();
        try {
            if (rejected.getSource().endsWith(".call")) {
                var calls = new CallFiles(spoolCluster);
                return CallFiles.decode(content, Instant.ofEpochSecond(rejected.getRejectedTime()))
                        .map(call -> {
                            calls.append(call, log);
                            return Optional.<String>empty();
                        })
                        .orElse(Optional.of("the file is cut short"));
            }
            if (isFrom(rejected, topics.events())) {
                append(topics.events(), content, Events::key);
            } else if (isFrom(rejected, topics.mailRequests())) {
                append(topics.mailRequests(), content, request -> RunKey.job(request.getCluster(), request.getJobId()));
            } else if (isFrom(rejected, topics.outbox())) {
                append(topics.outbox(), content, Outgoing::getId);
            } else {
                return Optional.of(
                        "only hook calls, events and mail can be retried; save it with 'weir rejected show' and correct it for 'weir ingest'");
            }
            return Optional.empty();
        } catch (SerializationException | DamagedFileException e) {
            return Optional.of(String.valueOf(e.getMessage()));
        }
    }

    static byte[] bytes(Rejected rejected) {
        byte[] content = new byte[rejected.getContent().remaining()];
        rejected.getContent().duplicate().get(content);
        return content;
    }

    private static boolean isFrom(Rejected rejected, Topic<?> topic) {
        return rejected.getSource().matches(Pattern.quote(topic.name()) + "\\W.*\\d");
    }

    private <V extends SpecificRecord> void append(Topic<V> topic, byte[] content, Function<V, String> key) {
        V value = log.serdes().of(topic).deserializer().deserialize(topic.name(), content);
        var unused = log.append(topic, key.apply(value), value);
    }
}
