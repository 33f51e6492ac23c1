package weir.connectors.runtime.text;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlainTextTest {
    @ParameterizedTest
    @ValueSource(ints = {'\t', '\n', 0x0B, '\f', '\r', 0x85, 0x2028, 0x2029})
    void breakBecomesASpace(int c) {
        assertThat(PlainText.line("a" + (char) c + "b")).isEqualTo("a b");
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 0x07, 0x1B, 0x7F, 0x9B, 0x202A, 0x202E, 0x2066, 0x2069, 0xD83D, 0xDE00})
    void otherControlBecomesAQuestionMark(int c) {
        assertThat(PlainText.line("a" + (char) c + "b")).isEqualTo("a?b");
        assertThat(PlainText.keepingLines("a" + (char) c)).isEqualTo("a?");
    }

    @Test
    void writingOfAnyScriptIsLeftAlone() {
        // Persian needs its non-joiner, and an emoji its joiner.
        String text = " café  計算 می\u200Cروم 👩\u200D🔬 <b>$1\\n ";

        assertThat(PlainText.line(text)).isEqualTo(text);
    }

    @Test
    void onlyLineFeedsAndTabsAreKeptAsData() {
        assertThat(PlainText.keepingLines("a\tb\r\nc\u2028d")).isEqualTo("a\tb \nc d");
    }

    @Test
    void excerptIsOneShortLine() {
        assertThat(PlainText.excerpt("\n 550  no\r\n\tsuch\033 user\n", 40)).isEqualTo("550 no such? user");
        assertThat(PlainText.excerpt("😀😀😀😀", 3)).isEqualTo("😀😀…");
    }
}
