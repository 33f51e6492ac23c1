package weir.connectors.slurm.spool;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import org.junit.jupiter.api.Test;

class CallFilesTest {
    private static final Call CALL = new Call(
            Instant.EPOCH, List.of("-s", "end", "A=b"), Map.of("SLURM_JOB_NAME", "é|,\"\nend", "SLURM_JOB_ID", "7"));

    @Test
    void fileIsHandedOverByItsLastByteAndNoSooner() throws DamagedFileException {
        byte[] whole = CallFiles.encode(CALL);

        for (int length = 0; length < whole.length; length++) {
            assertThat(CallFiles.decode(Arrays.copyOf(whole, length), Instant.EPOCH))
                    .isEmpty();
        }
        assertThat(CallFiles.decode(whole, Instant.EPOCH)).contains(CALL);
    }

    @Property(seed = "1", tries = 1000)
    void changedByteIsNeverReadAsTheSameCallAndNeverCrashes(
            @ForAll @IntRange(max = 999) int place, @ForAll @IntRange(min = 1, max = 255) int flip) {
        byte[] bytes = CallFiles.encode(CALL);
        bytes[place % bytes.length] ^= (byte) flip;

        try {
            assertThat(CallFiles.decode(bytes, Instant.EPOCH).orElse(null)).isNotEqualTo(CALL);
        } catch (DamagedFileException e) {
            assertThat(e.getMessage()).isNotBlank();
        }
    }
}
