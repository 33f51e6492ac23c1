package weir.connectors.runtime.text;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class TextTableTest {
    private final TextTable table = new TextTable(2, -5, 4);

    @Test
    void cellsArePaddedToTheirSideAndFurtherOnesFollow() {
        assertThat(table.line("ada", "7", "a note", "more")).isEqualTo("ada       7  a note  more");
    }

    @Test
    void wideCellIsNotCut() {
        assertThat(table.line("margaret", "7")).isEqualTo("margaret     7");
    }

    @Test
    void fittedColumnsGrowButDoNotShrink() {
        var rows = List.of(List.of("margaret", "7"), List.of("ada", "12"));

        assertThat(rows.stream().map(table.fitting(rows)::line)).containsExactly("margaret     7", "ada         12");
        assertThat(table.fitting(List.of()).line("ada", "7")).isEqualTo("ada       7");
    }

    @Test
    void lineEndsWithItsLastText() {
        assertThat(table.line("ada", "", "")).isEqualTo("ada");
    }

    @Test
    void controlCharactersCannotBreakTheColumns() {
        assertThat(table.line("a\n\033b", "7")).isEqualTo("a ?b      7");
    }
}
