package weir.connectors.relay.dbd;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

public class DecoderFuzzTest {
    @TempDir
    private Path dir;

    @Test
    void jazzerFindsNothingInAShortSeededRun() throws Exception {
        var jazzer =
                jazzer(dir, "-seed=3", "-runs=5000").redirectErrorStream(true).start();
        String output = new String(jazzer.getInputStream().readAllBytes(), UTF_8);

        assertThat(jazzer.waitFor()).as(output).isZero();
        assertThat(output).contains("Done 5000 runs");
    }

    @Test
    void noFalseLengthOrCountAnywhereCausesALargeAllocation() throws IOException {
        DecoderFuzzer.seed(dir);
        int tried = 0;
        try (var seeds = Files.list(dir)) {
            for (var file : seeds.toList()) {
                byte[] seed = Files.readAllBytes(file);
                for (int at = 1; at + 4 <= Math.min(seed.length, 600); at++) {
                    for (int lie : new int[] {60_000_000, Integer.MAX_VALUE, -1}) {
                        DecoderFuzzer.fuzzerTestOneInput(
                                ByteBuffer.wrap(seed.clone()).putInt(at, lie).array());
                        tried++;
                    }
                }
            }
        }
        assertThat(tried).isGreaterThan(20_000);
    }

    /** Jazzer in a JVM of its own, with a fresh corpus in the directory, where it also leaves any finding. */
    public static ProcessBuilder jazzer(Path dir, String... options) throws IOException {
        DecoderFuzzer.seed(Files.createDirectory(dir.resolve("corpus")));
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-Xmx512m",
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-Dorg.apache.avro.SERIALIZABLE_PACKAGES=weir",
                "-cp",
                System.getProperty("java.class.path"),
                "com.code_intelligence.jazzer.Jazzer",
                "--target_class=" + DecoderFuzzer.class.getName(),
                "--instrumentation_includes=weir.connectors.relay.dbd.**",
                "--custom_hook_includes=weir.connectors.relay.dbd.**",
                "-max_len=9000",
                "-rss_limit_mb=0"));
        command.addAll(List.of(options));
        command.add("corpus");
        return new ProcessBuilder(command).directory(dir.toFile());
    }
}
