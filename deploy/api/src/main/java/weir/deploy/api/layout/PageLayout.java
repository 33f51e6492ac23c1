package weir.deploy.api.layout;

import static java.util.stream.Collectors.joining;

import com.github.mustachejava.DefaultMustacheFactory;
import com.github.mustachejava.MustacheFactory;
import com.google.common.io.Resources;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.io.StringWriter;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.StringJoiner;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.health.Health;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.text.Secrets;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Routes;

/** What every page shares. Templates escape all that they print, and the browser is told to run no script at all. */
public final class PageLayout {
    private static final String RESOURCES = "weir/deploy/api/page";
    private static final int LONGEST_MESSAGE = 600;
    private static final String POLICY =
            "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

    /** Gathers what one template shows. The result has a {@code title}. */
    public interface Page {
        Object show(PageVisit visit) throws InterruptedException;
    }

    /** @param root the way up to the site's root, so that it also works under a proxy's path */
    private record Frame(
            String root,
            List<Choice> menu,
            String shownAt,
            @Nullable String healthWarning,
            boolean seesStatus) {}

    private final MustacheFactory templates = new DefaultMustacheFactory(RESOURCES);
    private final Formats formats;
    private final Health health;
    private final Set<Tab> tabs = EnumSet.noneOf(Tab.class);

    public PageLayout(Formats formats, Health health) {
        this.formats = formats;
        this.health = health;
    }

    public Formats formats() {
        return formats;
    }

    public static Handler asset(String name, String type) {
        return request -> request.contentType(type)
                .header("Cache-Control", "max-age=3600")
                .result(Resources.toByteArray(Resources.getResource(PageLayout.class, "/" + RESOURCES + "/" + name)));
    }

    /** Adds a tab's own page, and its place in the navigation. */
    public void add(Routes routes, Tab tab, String template, Page page) {
        tabs.add(tab);
        addBelow(routes, tab, "/" + tab.path(), template, page);
    }

    /** Adds a page that is reached from a tab's own. */
    public void addBelow(Routes routes, Tab tab, String path, String template, Page page) {
        routes.get(path, request -> {
            var visit = new PageVisit(request, formats);
            try {
                if (!tab.opensFor(visit.caller())) {
                    throw ApiException.forbidden("It is for the cluster's operators.");
                }
                Object view = page.show(visit);
                if (visit.sheets().isEmpty()) {
                    render(request, tab, template, view);
                } else {
                    download(visit, template);
                }
            } catch (ApiException e) {
                explain(request, tab, e.status(), String.valueOf(e.getMessage()));
            }
        });
    }

    /** For what is refused before any page is reached. */
    public void explain(Context request, int status, String message) {
        explain(request, null, status, message);
    }

    private void explain(Context request, @Nullable Tab tab, int status, String message) {
        request.status(status);
        render(
                request,
                tab,
                "problem",
                Problem.of(
                        request,
                        tab,
                        status,
                        StringUtils.abbreviateMiddle(Secrets.mask(message), "...", LONGEST_MESSAGE)));
    }

    private void download(PageVisit visit, String template) {
        var name = new StringJoiner("-", "weir-", ".xlsx").add(template);
        Stream.concat(Stream.of("by", "user", "account"), PagePeriod.PARAMETERS.stream())
                .map(visit.address()::get)
                .filter(value -> value != null && value.matches("[\\w-]{1,40}"))
                .forEach(name::add);
        visit.request()
                .contentType(Spreadsheet.TYPE)
                .header("Content-Disposition", "attachment; filename=\"" + name + "\"")
                .header("Cache-Control", "no-store")
                .result(Spreadsheet.of(visit.sheets(), formats));
    }

    private List<Choice> menu(Context request, @Nullable Tab current) {
        if (request.statusCode() == 401) {
            return List.of();
        }
        Map<String, String> period =
                request.statusCode() == 200 ? PageAddress.of(request).only(PagePeriod.PARAMETERS) : Map.of();
        return tabs.stream()
                .filter(tab -> tab.opensFor(Caller.of(request)))
                .map(tab -> new Choice(
                        tab.label(),
                        PageAddress.of(tab.path())
                                .with(tab.isAboutAPeriod() ? period : Map.of())
                                .toString(),
                        tab == current))
                .toList();
    }

    /** What every page but the status says to this caller; null while nothing is degraded. */
    private @Nullable String warning(Caller caller) {
        List<Health.Reading> degraded = health.degraded();
        if (caller.seesAll() && !degraded.isEmpty()) {
            return "Weir is degraded: "
                    + degraded.stream().map(Health.Reading::title).collect(joining(", ")) + ".";
        }
        return degraded.stream().allMatch(part -> part.kind() == HealthPart.Kind.CONFIGURATION)
                ? null
                : "Part of Weir is not working, so figures and mail may be late.";
    }

    private void render(Context request, @Nullable Tab tab, String template, Object content) {
        String path = request.path();
        int depth = (int) path.chars().filter(c -> c == '/').count() - 1;
        Caller caller = Caller.of(request);
        var frame = new Frame(
                depth == 0 ? "./" : "../".repeat(depth),
                menu(request, tab),
                formats.time(formats.now()) + " " + formats.zone(),
                tab == null || tab == Tab.STATUS ? null : warning(caller),
                caller.seesAll());
        var html = new StringWriter();
        templates.compile(template + ".html").execute(html, new Object[] {frame, content});
        request.contentType("text/html; charset=utf-8")
                .header("Content-Security-Policy", POLICY)
                .header("Cache-Control", "no-store")
                .result(html.toString());
    }
}
