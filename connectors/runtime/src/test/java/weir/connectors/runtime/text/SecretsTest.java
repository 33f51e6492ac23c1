package weir.connectors.runtime.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class SecretsTest {
    @Test
    void aSecretThatContainsAnotherIsMaskedWhole() {
        Secrets.hide("q7-marmot");
        for (int number = 0; number < 20; number++) {
            String longer = number + "-q7-marmot-" + number;
            Secrets.hide(longer);

            assertThat(Secrets.mask("refused " + longer + " and q7-marmot")).isEqualTo("refused *** and ***");
        }
    }
}
