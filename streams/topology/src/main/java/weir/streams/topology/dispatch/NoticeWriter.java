package weir.streams.topology.dispatch;

import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.RejectedInput;
import weir.connectors.runtime.text.PlainText;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.Topics;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Rejected;
import weir.schemas.avro.Run;
import weir.schemas.serde.StateSerde;
import weir.schemas.serde.TopicSerdes;
import weir.streams.topology.store.NamedSink;

/** Puts a notice on the outbox, or its request on {@code rejected}, so that no mail can stop the others. */
record NoticeWriter(Topics topics, TopicSerdes serdes) {
    static final NamedSink<Outgoing> TO_OUTBOX = new NamedSink<>("to-mail-outbox");
    static final NamedSink<Rejected> TO_REJECTED = new NamedSink<>("to-mail-rejected");

    private static final Logger log = LoggerFactory.getLogger(NoticeWriter.class);
    private static final int LONG_TEXT = 2000;

    /** Returns false if it was rejected. */
    boolean write(ProcessorContext<String, ?> context, Notice notice, long now) {
        var outgoing = new Outgoing(notice.getRequest().getId(), now / 1000, notice);
        if (size(outgoing) > KafkaLog.MAX_VALUE_BYTES) {
            notice.setRuns(notice.getRuns().stream()
                    .map(NoticeWriter::withoutLongTexts)
                    .toList());
            int size = size(outgoing);
            if (size > KafkaLog.MAX_VALUE_BYTES) {
                reject(
                        context,
                        notice.getRequest(),
                        "with its runs it has " + size + " bytes, and the limit is " + KafkaLog.MAX_VALUE_BYTES,
                        now);
                return false;
            }
        }
        TO_OUTBOX.send(context, outgoing.getId(), outgoing, now);
        return true;
    }

    /** In the form that {@code weir rejected retry} takes. */
    void reject(ProcessorContext<String, ?> context, MailRequest request, String reason, long now) {
        var topic = topics.mailRequests();
        String job = RunKey.job(request.getCluster(), request.getJobId());
        byte[] content = serdes.of(topic).serializer().serialize(topic.name(), request);
        var rejected = RejectedInput.of(
                topic.name() + " key " + job,
                "the mail cannot be written: " + PlainText.excerpt(reason, LONG_TEXT),
                content,
                now);
        log.warn("Rejected {}: {}", rejected.getSource(), rejected.getReason());
        TO_REJECTED.send(context, job, rejected, now);
    }

    private static int size(Outgoing outgoing) {
        return StateSerde.of(Outgoing.class).encode(outgoing).length;
    }

    /** Drops long texts, such as the node list of a huge job, so that the mail fits into a record with its figures. */
    private static Run withoutLongTexts(Run run) {
        Run lean = Runs.copy(run);
        for (var field : lean.getSchema().getFields()) {
            if (field.schema().isNullable()
                    && lean.get(field.pos()) instanceof String text
                    && text.length() > LONG_TEXT) {
                lean.put(field.name(), null);
            }
        }
        return lean;
    }
}
