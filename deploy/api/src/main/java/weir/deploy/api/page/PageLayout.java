package weir.deploy.api.page;

import com.github.mustachejava.DefaultMustacheFactory;
import com.github.mustachejava.MustacheFactory;
import com.google.common.io.Resources;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import java.io.StringWriter;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;

/** What every page shares. Templates escape all that they print, and the browser is told to run no script at all. */
final class PageLayout {
    private static final String POLICY =
            "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'";

    /** Gathers what one template shows. */
    interface Page {
        Object show(Context request) throws InterruptedException;
    }

    /** A link among alternatives. Like every link, it is relative to the root. */
    record Choice(String label, String link, boolean current) {}

    /** @param root the way up to the site's root, so that it also works under a proxy's path */
    private record Frame(
            String root,
            List<Choice> menu,
            String shownAt,
            @Nullable String healthWarning,
            boolean seesStatus) {}

    private record Problem(String title, String message) {}

    private final MustacheFactory templates = new DefaultMustacheFactory("weir/deploy/api/page");
    private final Formats formats;
    private final StatusPage status;

    PageLayout(Formats formats, StatusPage status) {
        this.status = status;
        this.formats = formats;
    }

    static Handler asset(String name, String type) {
        return request -> request.contentType(type)
                .header("Cache-Control", "max-age=3600")
                .result(Resources.toByteArray(Resources.getResource(PageLayout.class, name)));
    }

    Handler page(String template, Page page) {
        return request -> {
            try {
                render(request, template, page.show(request));
            } catch (ApiException e) {
                request.status(e.status());
                render(request, "problem", new Problem(request.status().getMessage(), String.valueOf(e.getMessage())));
            }
        };
    }

    private void render(Context request, String template, Object content) {
        String path = request.path();
        int depth = (int) path.chars().filter(c -> c == '/').count() - 1;
        Caller caller = Caller.of(request);
        boolean onStatus = path.startsWith("/status");
        var menu = new ArrayList<>(List.of(
                new Choice("Cluster", "", path.equals("/")),
                new Choice("Jobs", "jobs", path.startsWith("/jobs")),
                new Choice("Usage", "usage", path.startsWith("/usage"))));
        if (caller.seesAll()) {
            menu.add(new Choice("Status", "status", onStatus));
        }
        var frame = new Frame(
                depth == 0 ? "./" : "../".repeat(depth),
                menu,
                formats.time(formats.now()) + " " + formats.zone(),
                onStatus ? null : status.warning(caller),
                caller.seesAll());
        var html = new StringWriter();
        templates.compile(template + ".html").execute(html, new Object[] {frame, content});
        request.contentType("text/html; charset=utf-8")
                .header("Content-Security-Policy", POLICY)
                .header("X-Content-Type-Options", "nosniff")
                // The link in a mail carries a signature.
                .header("Referrer-Policy", "no-referrer")
                .header("Cache-Control", "no-store")
                .result(html.toString());
    }
}
