package weir.deploy.api.layout;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.mustachejava.DefaultMustacheFactory;
import java.io.IOException;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.stream.IntStream;
import java.util.zip.ZipFile;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PageTableTest {
    private static final Formats FORMATS =
            new Formats(Clock.fixed(Instant.parse("2026-12-29T08:10:00Z"), ZoneOffset.UTC), ZoneOffset.UTC);

    private record Account(String name, @Nullable Double hours) {}

    private static final List<Account> ACCOUNTS = List.of(
            new Account("0042", 3.0),
            new Account("2024-03", null),
            new Account("1e5", 20.0),
            new Account("=1+1", 100.0),
            new Account("<b>", 0.0));

    @TempDir
    Path dir;

    private final PageTable<Account> table = new PageTable<Account>("accounts", "Accounts")
            .text("name", "Account", Account::name)
            .link(row -> JobsLink.ALL.where("account", row.name()))
            .hours("hours", "Hours", Account::hours)
            .usually("-hours");

    @Test
    void sortsByTheAddressWithTheUnknownLast() {
        assertThat(ACCOUNTS.stream()
                        .sorted(table.order(PageAddress.of("usage")))
                        .map(Account::name))
                .containsExactly("=1+1", "1e5", "0042", "<b>", "2024-03");
        assertThat(ACCOUNTS.stream()
                        .sorted(table.order(PageAddress.of("usage").with("sort", "hours")))
                        .map(Account::name))
                .containsExactly("<b>", "0042", "1e5", "=1+1", "2024-03");
        assertThatThrownBy(() -> table.order(PageAddress.of("usage").with("sort", "size")))
                .hasMessageContaining("Choose from name, hours");
    }

    @Test
    void linksKeepWhatTheAddressChose() {
        var rows = IntStream.range(0, 120)
                .mapToObj(i -> new Account("<a" + i, (double) i))
                .toList();
        var html = new StringWriter();

        new DefaultMustacheFactory("weir/deploy/api/page")
                .compile("table.html")
                .execute(
                        html,
                        table.view(
                                rows,
                                120,
                                PageAddress.of("usage").with("month", "2026-11").with("page", 2),
                                FORMATS));

        assertThat(html.toString().replace("&#61;", "=").replace("&amp;", "&"))
                .contains(
                        "51 to 100 of 120",
                        "usage?month=2026-11&page=3#accounts",
                        "usage?month=2026-11&sort=hours#accounts",
                        "aria-sort=\"descending\"",
                        "jobs?account=%3Ca50\">&lt;a50</a>")
                .doesNotContain("a49", "a100");
    }

    @Test
    void longNameMayBreakBetweenItsWords() {
        var rows = List.of(new Account("DependencyNever<Satisfied", 1.0), new Account("BeginTime", 1.0));
        var html = new StringWriter();

        new DefaultMustacheFactory("weir/deploy/api/page")
                .compile("table.html")
                .execute(html, table.view(rows, 2, PageAddress.of("usage"), FORMATS));

        assertThat(html.toString()).contains(">Dependency<wbr>Never&lt;Satisfied</a>", ">BeginTime</a>");
    }

    @Test
    void namesStayTextInTheSpreadsheet() throws IOException {
        var parts = new HashMap<String, String>();
        Path file = Files.write(
                dir.resolve("usage.xlsx"), Spreadsheet.of(List.of(table.sheet(ACCOUNTS, ACCOUNTS.size())), FORMATS));
        try (var zip = new ZipFile(file.toFile())) {
            for (var entry : Collections.list(zip.entries())) {
                parts.put(entry.getName(), new String(zip.getInputStream(entry).readAllBytes(), UTF_8));
            }
        }

        assertThat(parts.get("xl/sharedStrings.xml")).contains(">0042<", ">2024-03<", ">1e5<", ">=1+1<", ">&lt;b&gt;<");
        assertThat(parts.get("xl/worksheets/sheet1.xml"))
                .doesNotContain("<f>", "r=\"B3\"")
                .containsPattern("r=\"B2\"[^>]*t=\"n\"");
        IntStream.rangeClosed(2, 6)
                .forEach(row -> assertThat(parts.get("xl/worksheets/sheet1.xml"))
                        .containsPattern("r=\"A" + row + "\"[^>]*t=\"s\""));
    }
}
