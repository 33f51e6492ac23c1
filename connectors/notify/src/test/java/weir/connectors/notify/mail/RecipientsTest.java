package weir.connectors.notify.mail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RecipientsTest {
    private final AddressBook open = new AddressBook("example.org", List.of(), List.of());

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ada@example.org,bo@example.net               | ada@example.org bo@example.net
            ada@example.org ; bo@Example.NET,            | ada@example.org bo@example.net
            ada@example.org bo@example.net               | ada@example.org bo@example.net
            Ada Lovelace <ada@example.org>, bo           | ada@example.org bo
            bo,"Lovelace, Ada" <ada+hpc@example.org>     | bo ada+hpc@example.org
            o'neil@example.org,O'Neil@example.org        | o'neil@example.org
            """)
    void readsListsAsUsersWriteThem(String mailUser, String expected) {
        assertThat(Recipients.split(mailUser))
                .containsExactly(expected.split(" ", -1))
                .allMatch(entry -> open.objection(entry).isEmpty());
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                " , ",
                "Ada Lovelace",
                "-oQ/tmp",
                "-x@example.org",
                "ada -f root",
                "|cat",
                "/tmp/file",
                "$(id)",
                "ada@",
                "ada@a@b",
                "ada..b@example.org",
                "ada%other.example@example.org",
                "other!ada@example.org",
                "ada@[127.0.0.1]",
                "åda@example.org",
                "ada@example.org\r\nBcc: bo@example.net"
            })
    void turnsDownWhatIsNeitherAddressNorName(String mailUser) {
        assertThat(Recipients.split(mailUser))
                .hasSize(1)
                .allMatch(entry -> open.objection(entry).isPresent() && !entry.contains("\n"));
    }

    @Test
    void copesWithAnAbsurdlyLongList() {
        assertThat(Recipients.split("a.".repeat(100_000)))
                .allMatch(entry -> open.objection(entry).isPresent());
    }

    @Test
    void allowListTakesSubdomainsButNoLookalikes() {
        var book = new AddressBook("example.org", List.of(), List.of("example.org"));

        assertThat(book.objection("ada@physics.example.org")).isEmpty();
        assertThat(book.objection("ada@notexample.org"))
                .contains("the domain notexample.org is not in mail.allowed-domains");
        assertThat(book.objection("ada@example.org.example.net")).isPresent();
    }

    @Test
    void looksUpANameOnceAndFallsBackOnTheDomain(@TempDir Path directory) throws IOException {
        Path calls = directory.resolve("calls");
        String script =
                "echo $1 >>$0; case $1 in ada) echo A.Lovelace@example.net;; cy) echo down >&2; exit 255;; di) echo no idea;; *) exit 1;; esac";
        var book = new AddressBook("example.org", List.of("/bin/sh", "-c", script, calls.toString()), List.of());

        assertThat(List.of(book.address("ada"), book.address("ada"))).containsOnly("A.Lovelace@example.net");
        assertThat(book.address("bo")).isEqualTo("bo@example.org");
        assertThat(book.address("eve@example.com")).isEqualTo("eve@example.com");
        assertThatIOException()
                .isThrownBy(() -> book.address("cy"))
                .withMessage("mail.lookup-command exited 255: down");
        assertThatIOException().isThrownBy(() -> book.address("di")).withMessageContaining("which is not an address");
        assertThat(Files.readAllLines(calls)).containsExactly("ada", "bo", "cy", "di");
    }
}
