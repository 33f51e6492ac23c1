package weir.connectors.relay.dbd;

import java.nio.ByteBuffer;

/** One decoded message. A frame, here and throughout, starts at its type: the length before it is not included. */
public record Message(MessageType type, PackedRecord fields) {
    static final long NOT_SET = 0xFFFFFFFEL;

    private static final long NOT_SET_64 = -2;

    /** Throws {@link MalformedMessageException} unless the layout accounts for every byte. */
    public static Message decode(byte[] frame, Release release) {
        return decode(new Cursor(frame), release);
    }

    static Message decode(Cursor in, Release release) {
        var type = MessageType.of(in.u16());
        try {
            var message = decodeBody(type, in, release);
            if (type.layout() != Layouts.UNREAD) {
                in.expectEnd();
            }
            return message;
        } catch (MalformedMessageException e) {
            throw new MalformedMessageException("not a " + type + " of Slurm " + release + ": " + e.getMessage());
        }
    }

    static Message decodeBody(MessageType type, Cursor in, Release release) {
        return new Message(type, type.layout().read(in, release));
    }

    public long jobId() {
        return fields.number("job_id");
    }

    /** 0 where slurmctld has not learned the row's key yet. */
    public long dbIndex() {
        long index = fields.number("db_index");
        return index == NOT_SET_64 ? 0 : index;
    }

    /** Whether this reply says that its request was stored. */
    boolean isSuccess() {
        return switch (type) {
            case PERSIST_RC -> fields.number("rc") == 0;
            case ID_RC -> fields.number("return_code") == 0;
            default -> false;
        };
    }

    /** What slurmdbd answers to a job start that updates a row. */
    byte[] acknowledgement() {
        return ByteBuffer.allocate(26)
                .putShort((short) MessageType.ID_RC.code())
                .putInt((int) jobId())
                .putLong(dbIndex())
                .array();
    }

    /** The frame again, with command lines and the like left out. */
    public byte[] withoutSecrets() {
        return withoutSecrets(false);
    }

    byte[] withoutSecrets(boolean keepsSubmitLine) {
        return writeWithoutSecrets(ByteBuffer.allocate(sizeWithoutSecrets(keepsSubmitLine)), keepsSubmitLine)
                .array();
    }

    int sizeWithoutSecrets(boolean keepsSubmitLine) {
        return 2 + fields.sizeWithoutSecrets(keepsSubmitLine);
    }

    ByteBuffer writeWithoutSecrets(ByteBuffer out, boolean keepsSubmitLine) {
        fields.writeWithoutSecrets(out.putShort((short) type.code()), keepsSubmitLine);
        return out;
    }
}
