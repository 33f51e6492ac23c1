package weir.connectors.relay.dbd;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;

/** The messages in one frame: those of either kind of batch, or the frame's own. */
record Batch(MessageType type, List<Item> items, long returnCode) {
    /** slurmctld sends about a thousand at most. The limit keeps a frame of empty items from filling the heap. */
    private static final int MOST_ITEMS = 10_000;

    /**
     * @param sent the item as it was sent; not to be advanced
     * @param message of type OTHER if it could not be read
     * @param fault why it could not be read, or empty
     */
    record Item(Cursor sent, Message message, String fault) {
        ByteBuffer bytes() {
            return ByteBuffer.wrap(sent.bytes(), sent.position(), sent.remaining());
        }
    }

    /** Throws only if the items cannot be told apart. One that is damaged inside does not hide the others. */
    static Batch decode(byte[] frame, Release release) {
        var in = new Cursor(frame);
        var type = MessageType.of(in.u16());
        var items = new ArrayList<Item>();
        switch (type) {
            case SEND_MULT_MSG, GOT_MULT_MSG -> {
                for (int left = count(in); left > 0; left--) {
                    items.add(item(in.blob(), release));
                }
            }
            case SEND_MULT_JOB_START, GOT_MULT_JOB_START -> {
                var itemType = type == MessageType.SEND_MULT_JOB_START ? MessageType.JOB_START : MessageType.ID_RC;
                for (int left = count(in); left > 0; left--) {
                    int from = in.position();
                    var message = Message.decodeBody(itemType, in, release);
                    items.add(new Item(new Cursor(frame, from, in.position()), message, ""));
                }
            }
            default -> {
                return new Batch(type, List.of(item(new Cursor(frame), release)), 0);
            }
        }
        long returnCode = in.u32();
        in.expectEnd();
        return new Batch(type, items, returnCode);
    }

    /** A SEND_MULT_MSG or GOT_MULT_MSG like this one, with other items. */
    byte[] encode(MessageType as, List<ByteBuffer> messages) {
        int size = 10;
        for (var message : messages) {
            size += 4 + message.remaining();
        }
        var frame = ByteBuffer.allocate(size).putShort((short) as.code()).putInt(messages.size());
        for (var message : messages) {
            frame.putInt(message.remaining()).put(message.duplicate());
        }
        return frame.putInt(as == type ? (int) returnCode : 0).array();
    }

    private static int count(Cursor in) {
        int count = in.count(4);
        if (count > MOST_ITEMS) {
            throw new MalformedMessageException("a batch claims " + count + " messages");
        }
        return count;
    }

    private static Item item(Cursor in, Release release) {
        var sent = new Cursor(in.bytes(), in.position(), in.position() + in.remaining());
        try {
            return new Item(sent, Message.decode(in, release), "");
        } catch (MalformedMessageException e) {
            return new Item(sent, Message.decodeBody(MessageType.OTHER, in, release), String.valueOf(e.getMessage()));
        }
    }
}
