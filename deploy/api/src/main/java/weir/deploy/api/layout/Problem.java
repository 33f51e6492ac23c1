package weir.deploy.api.layout;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.Caller;

/**
 * What went wrong with a request for a page, and what its reader can do.
 *
 * @param command one that shows the same on the cluster
 * @param back where to go from here; null for someone whom no page would let in
 */
record Problem(
        String title,
        String message,
        @Nullable String advice,
        @Nullable String command,
        @Nullable Choice back) {
    private static final Pattern JOB_PAGE = Pattern.compile("/jobs/[^/]+/(\\d{1,10}(?:[_+]\\d{1,7})?)/?");

    /** @param tab null if the request reached no page */
    static Problem of(Context request, @Nullable Tab tab, int status, String message) {
        Matcher job = JOB_PAGE.matcher(request.path());
        String report = job.matches() ? "weir report " + job.group(1) : null;
        String sentence = StringUtils.capitalize(message) + (message.matches("(?s).*[.?]") ? "" : ".");
        var home = new Choice("Go to the first page", "", false);
        return switch (status) {
            case 400 ->
                new Problem(
                        "This address cannot be shown",
                        sentence,
                        null,
                        null,
                        tab == null ? home : new Choice("Start again at " + tab.label(), tab.path(), false));
            case 401 ->
                request.queryParam("link") != null
                        ? new Problem(
                                "This link no longer works",
                                "The link has expired, or it was damaged on its way.",
                                "If your mail program broke it over two lines, copy all of it into the address bar.",
                                report,
                                null)
                        : new Problem(
                                "Weir does not know who you are",
                                "Jobs are private on this cluster.",
                                "Follow the link in a job's mail, or open Weir at the address where your site has you log in.",
                                requireNonNullElse(report, "weir jobs"),
                                null);
            case 403 ->
                PageVisit.holdsOnlyALink(Caller.of(request))
                        ? new Problem(
                                "Your link opens only its job",
                                "The link in a mail does not tell Weir who you are, so this page cannot show what is yours.",
                                "Open Weir at the address where your site has you log in.",
                                tab == null || tab.opensOnlyForOperators() ? null : "weir " + tab.path(),
                                new Choice("Go to your job", "jobs", false))
                        : new Problem("This page is not open to you", sentence, null, null, home);
            case 404, 405 ->
                tab == null
                        ? new Problem(
                                "There is no such page",
                                "Weir has no page at this address.",
                                "Check its spelling, or search for a job above.",
                                null,
                                home)
                        : new Problem(
                                "Nothing was found",
                                sentence,
                                job.matches()
                                        ? "A new job can take a moment to appear, and an old one may have expired."
                                        : null,
                                null,
                                new Choice("Go to " + tab.label(), tab.path(), false));
            case 429, 503 ->
                new Problem("Weir cannot answer just now", sentence, "Load the page again in a moment.", null, null);
            default ->
                new Problem(
                        "Something went wrong in Weir",
                        sentence,
                        "If it happens again, tell the cluster's administrators. Weir's log has the details.",
                        null,
                        home);
        };
    }
}
