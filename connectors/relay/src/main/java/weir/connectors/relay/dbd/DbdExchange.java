package weir.connectors.relay.dbd;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * One request, single or batched, on its way to slurmdbd, perhaps with some messages held back.
 *
 * <p>slurmctld matches replies to messages by position and forgets one message for each success. So the reply that it
 * gets stops at the first message that slurmdbd refused or did not answer, and acknowledges nothing after it.
 */
public final class DbdExchange {
    /**
     * @param reply the frame for slurmctld
     * @param accepted the news that was stored or held back, in order, with each start's db_index from its reply
     * @param answered how many held-back messages the reply acknowledges
     * @param whole every message succeeded
     */
    @SuppressWarnings("ArrayRecordComponent") // It is written to a socket, and never compared.
    public record Outcome(byte[] reply, List<Message> accepted, int answered, boolean whole) {}

    private final byte[] frame;
    private final Release release;
    private final Batch request;
    private final BitSet heldBack = new BitSet();

    /**
     * @param holdBack asked about each message in order. It must accept only job starts that may be answered here.
     * @throws MalformedMessageException if the frame cannot be split into messages
     */
    public DbdExchange(byte[] frame, Release release, Predicate<Message> holdBack) {
        this.frame = frame;
        this.release = release;
        this.request = Batch.decode(frame, release);
        for (int at = 0; at < request.items().size(); at++) {
            // The other kind of batch is how old releases obtain a db_index, so it always goes whole.
            if (holdBack.test(message(at)) && request.type() != MessageType.SEND_MULT_JOB_START) {
                heldBack.set(at);
            }
        }
    }

    public int forwardedCount() {
        return size() - heldBack.cardinality();
    }

    /** Why each unreadable message was unreadable. They are forwarded all the same. */
    public List<String> faults() {
        var faults = new ArrayList<String>();
        for (var item : request.items()) {
            if (!item.fault().isEmpty()) {
                faults.add(item.fault());
            }
        }
        return faults;
    }

    /** Whether slurmdbd's reply is to fewer messages than slurmctld sent, and so must not reach it as it is. */
    public boolean isShortened() {
        return !heldBack.isEmpty();
    }

    /** The frame for slurmdbd, or null if nothing is left for it: then call {@link #answerAlone}. */
    public byte @Nullable [] forward() {
        if (!isShortened()) {
            return frame;
        }
        var rest = new ArrayList<ByteBuffer>();
        for (int at = heldBack.nextClearBit(0); at < size(); at = heldBack.nextClearBit(at + 1)) {
            rest.add(request.items().get(at).bytes());
        }
        return rest.isEmpty() ? null : request.encode(MessageType.SEND_MULT_MSG, rest);
    }

    public Outcome answerAlone() {
        if (request.type() == MessageType.JOB_START) {
            return new Outcome(message(0).acknowledgement(), List.of(message(0)), 1, true);
        }
        return finish(request.encode(MessageType.GOT_MULT_MSG, List.of()));
    }

    /** @throws MalformedMessageException if the reply cannot be split into messages */
    public Outcome finish(byte[] replyFrame) {
        var reply = Batch.decode(replyFrame, release);
        if (!fits(reply.type())) {
            // A batch that is refused as a whole gets one bare return code, which acknowledges nothing.
            return new Outcome(replyFrame, List.of(), 0, false);
        }
        var replies = reply.items().iterator();
        var merged = new ArrayList<ByteBuffer>();
        var accepted = new ArrayList<Message>();
        int answered = 0;
        boolean whole = true;
        for (int at = 0; at < size(); at++) {
            var message = message(at);
            if (heldBack.get(at)) {
                if (whole) {
                    merged.add(ByteBuffer.wrap(message.acknowledgement()));
                    accepted.add(message);
                    answered++;
                }
                continue;
            }
            if (!replies.hasNext()) {
                whole = false;
                break;
            }
            var answer = replies.next();
            if (whole && isShortened()) {
                merged.add(answer.bytes());
            }
            // After a failed job start slurmdbd goes on, so later messages can be stored and yet be sent again.
            if (!answer.message().isSuccess()) {
                whole = false;
            } else if (message.type().isNews()) {
                accepted.add(withIndex(message, answer.message()));
            }
        }
        return new Outcome(
                isShortened() ? reply.encode(MessageType.GOT_MULT_MSG, merged) : replyFrame, accepted, answered, whole);
    }

    private boolean fits(MessageType reply) {
        return switch (request.type()) {
            case SEND_MULT_MSG -> reply == MessageType.GOT_MULT_MSG;
            case SEND_MULT_JOB_START -> reply == MessageType.GOT_MULT_JOB_START;
            default -> reply == MessageType.PERSIST_RC || reply == MessageType.ID_RC;
        };
    }

    private int size() {
        return request.items().size();
    }

    private Message message(int at) {
        return request.items().get(at).message();
    }

    private static Message withIndex(Message message, Message reply) {
        if (message.type() != MessageType.JOB_START
                || reply.type() != MessageType.ID_RC
                || reply.dbIndex() == message.dbIndex()
                || reply.jobId() != message.jobId()
                || reply.dbIndex() == 0) {
            return message;
        }
        return new Message(message.type(), message.fields().with("db_index", reply.dbIndex()));
    }
}
