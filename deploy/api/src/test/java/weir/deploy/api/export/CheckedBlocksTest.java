package weir.deploy.api.export;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.primitives.Bytes;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.util.Arrays;
import org.apache.avro.Schema;
import org.apache.avro.file.DataFileWriter;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.BinaryData;
import org.junit.jupiter.api.Test;

class CheckedBlocksTest {
    @Test
    void aSoundFilePassesUnchangedAndAFalseLengthDoesNot() throws IOException {
        var out = new ByteArrayOutputStream();
        try (var file =
                new DataFileWriter<>(new GenericDatumWriter<Integer>()).create(Schema.create(Schema.Type.INT), out)) {
            for (int block = 0; block < 3; block++) {
                file.append(block);
                file.sync();
            }
        }
        byte[] sound = out.toByteArray();
        byte[] twoGigabytes = new byte[5];
        BinaryData.encodeLong(2_000_000_000L, twoGigabytes, 0);

        assertThat(read(sound)).isEqualTo(sound);
        assertThatThrownBy(() -> read(Bytes.concat(sound, new byte[] {2}, twoGigabytes)))
                .hasMessage("a block claims 2000000000 bytes, and the limit is 16777216");
        assertThatThrownBy(() -> read(Bytes.concat(Arrays.copyOf(sound, 5), twoGigabytes, new byte[2 << 20])))
                .isInstanceOf(EOFException.class);
    }

    private static byte[] read(byte[] file) throws IOException {
        return new CheckedBlocks(new ByteArrayInputStream(file)).readAllBytes();
    }
}
