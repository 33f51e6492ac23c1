package weir.deploy.api.export;

import com.google.common.io.ByteStreams;
import com.google.common.io.CountingInputStream;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import org.apache.avro.file.DataFileConstants;
import org.apache.avro.io.BinaryDecoder;
import org.apache.avro.io.DecoderFactory;

/** An Avro file whose lengths are checked before Avro sees them, since it allocates whatever a damaged one says. */
final class CheckedBlocks extends InputStream {
    private static final int LARGEST_HEADER = 1 << 20;
    /** An export's blocks hold at most 1 MiB plus one record. */
    private static final int LARGEST_BLOCK = 16 << 20;

    private static final int LONGEST_BLOCK_HEADER = 20;

    private final BufferedInputStream in;
    /** The bytes that remain of the header or the block that is being read. */
    private long left;

    CheckedBlocks(InputStream file) throws IOException {
        in = new BufferedInputStream(file);
        in.mark(LARGEST_HEADER);
        var counted = new CountingInputStream(ByteStreams.limit(in, LARGEST_HEADER));
        BinaryDecoder header = DecoderFactory.get().directBinaryDecoder(counted, null);
        header.skipFixed(DataFileConstants.MAGIC.length);
        for (long entries = header.readMapStart(); entries > 0; entries = header.mapNext()) {
            for (long entry = 0; entry < entries; entry++) {
                header.skipString();
                header.skipBytes();
            }
        }
        left = counted.getCount() + DataFileConstants.SYNC_SIZE;
        in.reset();
    }

    @Override
    public int read() throws IOException {
        byte[] one = new byte[1];
        return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] buffer, int offset, int length) throws IOException {
        if (left == 0) {
            left = nextBlock();
        }
        int count = in.read(buffer, offset, (int) Math.min(length, left));
        left -= Math.max(0, count);
        return count;
    }

    private long nextBlock() throws IOException {
        in.mark(LONGEST_BLOCK_HEADER);
        try {
            var counted = new CountingInputStream(in);
            BinaryDecoder block = DecoderFactory.get().directBinaryDecoder(counted, null);
            block.readLong();
            long size = block.readLong();
            if (size < 0 || size > LARGEST_BLOCK) {
                throw new IOException("a block claims " + size + " bytes, and the limit is " + LARGEST_BLOCK);
            }
            return counted.getCount() + size + DataFileConstants.SYNC_SIZE;
        } catch (EOFException endOfFile) {
            return LONGEST_BLOCK_HEADER;
        } finally {
            in.reset();
        }
    }
}
