package weir.connectors.relay.dbd;

import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;

/** Builds frames of Slurm 25.11, starting from recorded ones. */
public final class Frames {
    public static final Release RELEASE = Release.V25_11;

    private static final List<CaptureFrames.Frame> RECORDED = Recordings.frames(Recordings.MIXED);

    private Frames() {}

    /** The first recorded frame of the type. */
    public static byte[] recorded(MessageType type) {
        return RECORDED.stream()
                .filter(frame -> frame.type() == type)
                .findFirst()
                .orElseThrow()
                .bytes()
                .clone();
    }

    /** Above 2^63, as at half of all sites. */
    public static long indexOf(long jobId) {
        return 0x9000_0000_0000_0000L + jobId;
    }

    /** An update of a job that waits. */
    public static byte[] waiting(long jobId, long timeLimit) {
        return with(
                with(with(about(MessageType.JOB_START, jobId), "db_flags", 16), "job_state", 0),
                "timelimit",
                timeLimit);
    }

    public static byte[] about(MessageType type, long jobId) {
        return with(with(recorded(type), "job_id", jobId), "db_index", indexOf(jobId));
    }

    public static byte[] with(byte[] frame, String field, long value) {
        var message = Message.decode(frame, RELEASE);
        return new Message(message.type(), message.fields().with(field, value)).withoutSecrets();
    }

    public static byte[] idRc(long jobId, int returnCode) {
        return ByteBuffer.allocate(26)
                .putShort((short) 1426)
                .putInt((int) jobId)
                .putLong(indexOf(jobId))
                .putLong(0)
                .putInt(returnCode)
                .array();
    }

    public static byte[] rc(int returnCode, int info) {
        return ByteBuffer.allocate(14)
                .putShort((short) 1433)
                .putInt(0)
                .putShort((short) 0)
                .putInt(returnCode)
                .putShort((short) info)
                .array();
    }

    /** A frame of the type, with zeros for a body. */
    public static byte[] blank(int type, int length) {
        return ByteBuffer.allocate(length).putShort((short) type).array();
    }

    public static byte[] batch(byte[]... messages) {
        return list(1474, messages);
    }

    public static byte[] replies(byte[]... messages) {
        return list(1475, messages);
    }

    /** The messages of a batch, or else the frame itself. Written apart from {@link Batch}, so as to check it. */
    public static List<byte[]> split(byte[] frame) {
        var in = ByteBuffer.wrap(frame);
        int type = in.getShort();
        if (type != 1474 && type != 1475) {
            return List.of(frame);
        }
        return Stream.generate(() -> {
                    byte[] message = new byte[in.getInt()];
                    in.get(message);
                    return message;
                })
                .limit(in.getInt())
                .toList();
    }

    public static MessageType typeOf(byte[] frame) {
        return MessageType.of(ByteBuffer.wrap(frame).getShort());
    }

    private static byte[] list(int type, byte[]... messages) {
        var frame = ByteBuffer.allocate(
                10 + Stream.of(messages).mapToInt(message -> 4 + message.length).sum());
        frame.putShort((short) type).putInt(messages.length);
        for (byte[] message : messages) {
            frame.putInt(message.length).put(message);
        }
        return frame.array();
    }
}
