package weir.deploy.standins.call;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;

class GetoptTest {
    private final Getopt getopt = new Getopt(
            "allusers|a allocations|X jobs|j= json? format|fields|o= parsable|p parsable2|P clusters|cluster|M= iterate|i?");

    @Test
    void lettersAreBundledAndTheLastMayHaveItsValueAttached() {
        assertThat(read("-aXj7", "-Po", "-n")).isEqualTo("allusers allocations jobs=7 parsable2 format=-n");
    }

    @Test
    void anAbbreviationMustMeanOneOptionAndAWholeNameAlwaysDoes() {
        assertThat(read("--job", "7", "--parsable", "--clu=a=b", "--f="))
                .isEqualTo("jobs=7 parsable clusters=a=b format=");
        assertThatThrownBy(() -> read("--j=7")).hasMessage("--j is ambiguous");
    }

    @Test
    void anOptionalValueIsNeverTheNextWord() {
        assertThat(read("--json", "x", "--json=y", "-i", "5", "-i6")).isEqualTo("json json=y iterate iterate=6");
        assertThat(getopt.parse(List.of("--json", "x", "-", "--", "-a")).operands())
                .containsExactly("x", "-", "-a");
    }

    @Test
    void mistakesAreHandedOver() {
        for (String argument : List.of("-z", "-aj", "--jobs", "--allusers=1", "--nothing", "--=1")) {
            assertThatThrownBy(() -> read(argument)).as(argument).isInstanceOf(HandOver.class);
        }
    }

    private String read(String... arguments) {
        return getopt.parse(List.of(arguments)).options().stream()
                .map(option -> option.name() + (option.value() == null ? "" : "=" + option.value()))
                .collect(joining(" "));
    }
}
