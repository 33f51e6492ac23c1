package weir.connectors.slurm.fuzz;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ParserFuzzTest {
    @ParameterizedTest
    @EnumSource
    void noMutantBreaksARule(FuzzedParser parser) {
        var random = new Random(15);
        int taken = 0;
        for (int round = 0; round < 200; round++) {
            taken += ParserFuzzer.check(parser, ParserFuzzer.mutant(parser, random, 8000)) ? 1 : 0;
        }

        // Otherwise the mutants would test little but the first refusal.
        assertThat(taken).isPositive();
    }
}
