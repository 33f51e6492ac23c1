package weir.deploy.api.layout;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.layout.PageColumn.Kind;

/**
 * The columns of a table, for {@link PageVisit#show}. It sorts and turns its pages by the address, becomes a list of
 * cards on a phone, and is a sheet of the page's download. A method that adds no column changes the last one added.
 */
public final class PageTable<T> {
    public static final int PAGE_SIZE = 50;

    /** @param link null where the table does not sort */
    private record Heading(
            String label,
            String kind,
            @Nullable String link,
            @Nullable String sorted) {}

    private record Line(List<PageColumn.Cell> cells) {}

    private record Pages(
            String position,
            @Nullable String previous,
            @Nullable String next) {}

    /** What the template {@code table} shows. */
    public record View(
            String id,
            String label,
            boolean wide,
            boolean sorts,
            List<Heading> headings,
            List<Heading> offered,
            List<Line> lines,
            @Nullable Line totalLine,
            String nothing,
            @Nullable Pages pages,
            @Nullable String download) {}

    private final String id;
    private final String title;
    private final List<PageColumn<T>> columns = new ArrayList<>();
    private String prefix = "";
    private @Nullable String usualOrder;
    private @Nullable T total;
    private String nothing = "There is nothing to show.";
    private boolean fixed;

    /** @param id of the element, which is also what the sheet is called
     * @param title for a screen reader */
    public PageTable(String id, String title) {
        this.id = id;
        this.title = title;
    }

    public PageTable<T> text(String key, String heading, Function<T, @Nullable String> value) {
        return add(key, heading, Kind.TEXT, value);
    }

    public PageTable<T> count(String key, String heading, Function<T, @Nullable Number> value) {
        return add(key, heading, Kind.COUNT, value);
    }

    /** Any figure with decimals while it is small. */
    public PageTable<T> hours(String key, String heading, Function<T, @Nullable Number> value) {
        return add(key, heading, Kind.HOURS, value);
    }

    public PageTable<T> bytes(String key, String heading, Function<T, @Nullable Number> value) {
        return add(key, heading, Kind.BYTES, value);
    }

    public PageTable<T> duration(String key, String heading, Function<T, @Nullable Number> seconds) {
        return add(key, heading, Kind.DURATION, seconds);
    }

    public PageTable<T> time(String key, String heading, Function<T, @Nullable Number> epochSecond) {
        return add(key, heading, Kind.TIME, epochSecond);
    }

    /** A bar that is coloured by how well something was used. */
    public PageTable<T> rated(String key, String heading, Function<T, @Nullable Number> percent) {
        return add(key, heading, Kind.RATED, percent);
    }

    public PageTable<T> share(String key, String heading, Function<T, @Nullable Number> percent) {
        return add(key, heading, Kind.SHARE, percent);
    }

    /** @param link a {@link JobsLink}, a {@link PageAddress} or a path from the root; null for none */
    public PageTable<T> link(Function<T, ? extends @Nullable Object> link) {
        last().link = link;
        return this;
    }

    /** Small print below the value. */
    public PageTable<T> note(Function<T, @Nullable String> note) {
        last().note = note;
        return this;
    }

    public PageTable<T> note(Function<T, @Nullable String> note, Function<T, ? extends @Nullable Object> link) {
        last().noteLink = link;
        return note(note);
    }

    /** Shows the value as a label, or its bar, in the colour good, fair, poor, plain or unknown. */
    public PageTable<T> tone(Function<T, @Nullable String> tone) {
        last().tone = tone;
        return this;
    }

    /** The words for the value, where they are not the usual ones. */
    public PageTable<T> written(Function<T, @Nullable String> text) {
        last().text = text;
        return this;
    }

    public PageTable<T> rankedBy(Function<T, @Nullable Number> rank) {
        last().rank = rank;
        return this;
    }

    /** A column that is not shown is still in the download, and appears when the address sorts by it. */
    public PageTable<T> shownIf(boolean shown) {
        last().shown = shown;
        return this;
    }

    /** The same for a column that a link above the table offers. */
    public PageTable<T> onRequest() {
        last().offered = true;
        return shownIf(false);
    }

    /** The order where the address names none: a column's key, after a minus for the largest first. Else rows stay as given. */
    public PageTable<T> usually(String order) {
        usualOrder = order;
        return this;
    }

    /** A last row, on every page. */
    public PageTable<T> total(T row) {
        total = row;
        return this;
    }

    public PageTable<T> whenEmpty(String sentence) {
        nothing = sentence;
        return this;
    }

    /** For each table of a page but the first. Its parameters are then {@code ID_sort} and {@code ID_page}. */
    public PageTable<T> secondary() {
        prefix = id + "_";
        return this;
    }

    /** For a short list that is shown whole and as given, with no download. */
    public PageTable<T> fixed() {
        fixed = true;
        return this;
    }

    /** The order that the address asks for. */
    public Comparator<T> order(PageAddress address) {
        String sort = sort(address);
        if (sort == null) {
            return Comparator.comparingInt(row -> 0);
        }
        return columns.stream()
                .filter(column -> sorts(sort, column))
                .findFirst()
                .orElseThrow(() -> ApiException.badRequest("The table cannot be sorted by " + sort + ". Choose from "
                        + columns.stream().map(column -> column.key).collect(joining(", ")) + "."))
                .order(sort.startsWith("-"));
    }

    /** Which page the address asks for, from 1. */
    public int page(PageAddress address) {
        String page = requireNonNullElse(address.get(prefix + "page"), "1");
        if (!page.matches("[1-9]\\d{0,6}")) {
            throw ApiException.badRequest("The page must be a number, from 1.");
        }
        return Integer.parseInt(page);
    }

    boolean isFixed() {
        return fixed;
    }

    /** @param all how many rows there are, of which the given ones come first; negative if more follow, but not how many */
    View view(List<T> sorted, long all, PageAddress address, Formats formats) {
        String sort = sort(address);
        List<PageColumn<T>> shown = columns.stream()
                .filter(column -> column.shown || sorts(sort, column))
                .toList();
        int lastPage = Math.max(1, (sorted.size() + PAGE_SIZE - 1) / PAGE_SIZE);
        int page = fixed ? 1 : Math.min(lastPage, page(address));
        int from = (page - 1) * PAGE_SIZE;
        int until = fixed ? sorted.size() : Math.min(sorted.size(), from + PAGE_SIZE);
        Pages pages = page == 1 && until == all
                ? null
                : new Pages(
                        Formats.count(from + 1) + " to " + Formats.count(until)
                                + (all < 0 ? "" : " of " + Formats.count(all)),
                        page > 1 ? here(address.with(prefix + "page", page == 2 ? null : page - 1)) : null,
                        page < lastPage && !fixed ? here(address.with(prefix + "page", page + 1)) : null);
        return new View(
                id,
                title,
                shown.size() > 3,
                !fixed && sorted.size() > 1,
                shown.stream().map(column -> heading(column, sort, address)).toList(),
                columns.stream()
                        .filter(column -> column.offered && !shown.contains(column) && !fixed)
                        .map(column -> heading(column, sort, address))
                        .toList(),
                sorted.subList(from, until).stream()
                        .map(row -> line(row, shown, formats))
                        .toList(),
                total == null || sorted.size() < 2 ? null : line(total, shown, formats),
                nothing,
                pages,
                fixed ? null : address.with(PageVisit.DOWNLOAD, "xlsx").toString());
    }

    Spreadsheet.Sheet<T> sheet(List<T> sorted, long all) {
        return new Spreadsheet.Sheet<>(
                id,
                columns,
                sorted,
                sorted.size() == all ? total : null,
                sorted.size() == all
                        ? null
                        : "These are only the first " + Formats.count(sorted.size())
                                + " rows. Choose less to have them all.");
    }

    private Heading heading(PageColumn<T> column, @Nullable String sort, PageAddress address) {
        boolean current = sorts(sort, column);
        boolean descending = current ? column.key.equals(sort) : column.kind != Kind.TEXT;
        return new Heading(
                column.heading,
                column.style(),
                fixed ? null : here(address.with(prefix + "sort", (descending ? "-" : "") + column.key)),
                !current ? null : descending ? "ascending" : "descending");
    }

    private Line line(T row, List<PageColumn<T>> shown, Formats formats) {
        return new Line(shown.stream()
                .map(column -> column.cell(row, column.equals(shown.get(0)), formats))
                .toList());
    }

    private String here(PageAddress address) {
        return address + "#" + id;
    }

    private @Nullable String sort(PageAddress address) {
        String given = fixed ? null : address.get(prefix + "sort");
        return given != null ? given : usualOrder;
    }

    private static boolean sorts(@Nullable String sort, PageColumn<?> column) {
        return column.key.equals(sort) || ("-" + column.key).equals(sort);
    }

    private PageTable<T> add(String key, String heading, Kind kind, Function<T, ? extends @Nullable Object> value) {
        columns.add(new PageColumn<>(key, heading, kind, value));
        return this;
    }

    private PageColumn<T> last() {
        return columns.get(columns.size() - 1);
    }
}
