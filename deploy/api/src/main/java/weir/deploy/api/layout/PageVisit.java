package weir.deploy.api.layout;

import io.javalin.http.Context;
import java.time.YearMonth;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.query.AskedPeriod;
import weir.streams.views.usage.RunFilter;

/** One request for a page: who asks, what the address chooses, and the tables that the answer holds. */
public final class PageVisit {
    static final String DOWNLOAD = "download";

    /** A row of a sheet, until it has been written. */
    private static final int BYTES_PER_ROW = 2000;

    private final Context request;
    private final Formats formats;
    private final PageAddress address;
    private final List<Spreadsheet.Sheet<?>> sheets = new ArrayList<>();

    PageVisit(Context request, Formats formats) {
        this.request = request;
        this.formats = formats;
        this.address = PageAddress.of(request);
    }

    /** Whether Weir knows the caller only by the link in a mail, and so not whose usage or queue to show. */
    public static boolean holdsOnlyALink(Caller caller) {
        return caller.link() != null && caller.user() == null && !caller.seesAll();
    }

    public Context request() {
        return request;
    }

    public Caller caller() {
        return Caller.of(request);
    }

    public Formats formats() {
        return formats;
    }

    public PageAddress address() {
        return address;
    }

    /** Those of the address's parameters that a route of the API also takes, to be read by the same code. */
    public Parameters parameters(Set<String> names) {
        var given = new LinkedHashMap<String, List<String>>();
        address.parameters().forEach((name, value) -> {
            if (names.contains(name)) {
                given.put(name, List.of(value));
            }
        });
        return new Parameters(given, names);
    }

    public Optional<PagePeriod> chosenPeriod() {
        return PagePeriod.in(address, formats);
    }

    /** The period in the address, or else the last so many days. */
    public PagePeriod period(int usualDays) {
        return chosenPeriod().orElseGet(() -> PagePeriod.lastDays(usualDays, formats));
    }

    /** The same period for the code that answers the API. */
    public AskedPeriod asked(PagePeriod period) {
        String month = period.parameters().get("month");
        return month != null
                ? AskedPeriod.of(YearMonth.parse(month), formats.zone(), formats.now())
                : new AskedPeriod(
                        period.range().start(), period.range().end(), true, null, formats.zone(), formats.now());
    }

    public RunFilter filter() {
        return address.filter();
    }

    /** @param names the parameters by which the page can be filtered, in the order of the form */
    public PageFilters filters(List<String> names) {
        return PageFilters.of(address, names, filter().withChildren());
    }

    /** A heading such as "Jobs", saying whose they are if the caller does not see everyone's. */
    public String whose(String heading) {
        Caller caller = caller();
        if (caller.seesAll()) {
            return heading;
        }
        if (holdsOnlyALink(caller)) {
            return heading + " that your links open";
        }
        return (caller.isCoordinator() ? "Your own and your accounts' " : "Your ") + heading.toLowerCase(Locale.ROOT);
    }

    public PagePeriod.Chooser chooser(PagePeriod shown) {
        return PagePeriod.chooser(shown, null, address, formats);
    }

    /** Whether the tables are wanted as a spreadsheet, with all their rows. */
    public boolean isDownload() {
        return address.get(DOWNLOAD) != null;
    }

    public <T> PageTable.View show(PageTable<T> table, List<T> rows) {
        return show(table, rows, rows.size());
    }

    /** @param all how many rows there are, of which the given ones come first; negative if that is not known */
    public <T> PageTable.View show(PageTable<T> table, List<T> rows, long all) {
        List<T> sorted = rows.stream().sorted(table.order(address)).toList();
        if (isDownload() && !table.isFixed()) {
            RequestMemory.of(request).reserve((long) BYTES_PER_ROW * rows.size(), "choose a shorter period");
            sheets.add(table.sheet(sorted, all));
        }
        return table.view(sorted, all, address, formats);
    }

    List<Spreadsheet.Sheet<?>> sheets() {
        return sheets;
    }
}
