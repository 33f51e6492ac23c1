package weir.deploy.tests.bench;

import java.io.IOException;
import java.nio.file.Files;
import weir.connectors.relay.dbd.DecoderFuzzTest;

/** Fuzzes the decoder for a number of seconds (120). Jazzer prints its coverage, and any input that breaks a rule. */
public final class FuzzBenchmark {
    private FuzzBenchmark() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        int seconds = Arguments.of("fuzz [SECONDS]", args).number(0, 120);
        var dir = Files.createTempDirectory("weir-fuzz");
        System.out.println("The corpus and any finding are kept in " + dir);
        var jazzer = DecoderFuzzTest.jazzer(dir, "-max_total_time=" + seconds);
        System.exit(jazzer.inheritIO().start().waitFor());
    }
}
