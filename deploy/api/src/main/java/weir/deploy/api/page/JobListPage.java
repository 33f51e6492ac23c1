package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Ints;
import io.javalin.http.Context;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.cli.protocol.RequestTarget;
import weir.schemas.avro.Run;

/** {@code /jobs}: the runs that the caller may see, newest first. */
record JobListPage(CurrentIndex runs, Formats formats) {
    private static final int PAGE_SIZE = 50;
    private static final int MOST_PAGES = 100;
    private static final int LONGEST_SEARCH = 500;
    private static final List<String> STATES = List.of("all", "running", "pending", "completed", "failed", "cancelled");

    private record View(
            String title,
            String search,
            String stateFilter,
            List<Choice> choices,
            List<JobListRow> jobs,
            @Nullable String searchedFrom,
            @Nullable String newer,
            @Nullable String older) {}

    Object show(PageVisit visit) {
        Context request = visit.request();
        String search = requireNonNullElse(request.queryParam("q"), "").strip();
        String state = requireNonNullElse(request.queryParam("state"), "all");
        Integer page = Ints.tryParse(requireNonNullElse(request.queryParam("page"), "1"));
        if (!STATES.contains(state) || page == null || page < 1 || page > MOST_PAGES) {
            throw ApiException.badRequest("The state must be one of " + String.join(", ", STATES)
                    + ", and the page 1 to " + MOST_PAGES + ".");
        }
        if (search.length() > LONGEST_SEARCH) {
            throw ApiException.badRequest("The search is longer than the limit of " + LONGEST_SEARCH + " characters.");
        }
        JobSearch.Found found = Parameters.read(
                search, text -> search(Caller.of(request)).newest(text, inState(state), page * PAGE_SIZE + 1));
        boolean more = found.runs().size() > page * PAGE_SIZE && page < MOST_PAGES;
        return new View(
                "Jobs",
                search,
                state,
                STATES.stream()
                        .map(name -> new Choice(name, link(search, name, 1), name.equals(state)))
                        .toList(),
                found.runs().stream()
                        .skip((page - 1L) * PAGE_SIZE)
                        .limit(PAGE_SIZE)
                        .map(run -> JobListRow.of(run, formats))
                        .toList(),
                found.searchedFrom() == 0 ? null : formats.brief(found.searchedFrom()),
                page > 1 ? link(search, state, page - 1) : null,
                more ? link(search, state, page + 1) : null);
    }

    List<JobListRow> latest(Caller caller, Predicate<Run> condition, int count) {
        return search(caller).newest("", condition, count).runs().stream()
                .map(run -> JobListRow.of(run, formats))
                .toList();
    }

    private JobSearch search(Caller caller) {
        return new JobSearch(runs.current(), caller, formats.now());
    }

    private static Predicate<Run> inState(String state) {
        return switch (state) {
            case "all" -> run -> true;
            case "failed" -> run -> JobListRow.tone(run.getState()).equals("poor");
            case "running" -> run -> List.of("RUNNING", "SUSPENDED").contains(run.getState());
            default -> run -> JobListRow.stateName(run.getState()).equals(state);
        };
    }

    private static String link(String search, String state, int page) {
        return RequestTarget.of("jobs")
                .with("q", search.isEmpty() ? null : search)
                .with("state", state.equals("all") ? null : state)
                .with("page", page == 1 ? null : page)
                .toString();
    }
}
