package weir.deploy.api.page;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.layout.Choice;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink.During;
import weir.deploy.api.layout.PageAddress;
import weir.deploy.api.layout.PageFilters;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.layout.StateLabel;
import weir.deploy.api.query.PeriodRuns;
import weir.deploy.api.usage.UsageColumn;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;
import weir.streams.views.usage.RunFilter;

/** {@code /jobs}: the runs that the address selects and the caller may see. */
record JobListPage(Supplier<RunIndex> index, Reporter reporter, long mostExamined) {
    private static final int MOST_ROWS = 5000;
    private static final int MOST_DOWNLOADED = 25_000;
    private static final List<String> FILTERS = List.of(
            "q",
            "user",
            "account",
            "partition",
            "qos",
            "gpu_type",
            "wckey",
            "cluster",
            "name",
            "reason",
            "node",
            "cpus",
            "nodes",
            "gpus");
    private static final List<String> DURING =
            Stream.of(During.values()).map(During::word).toList();

    private record Figure(String amount, String unit) {}

    private record Remark(String sentence, @Nullable Choice remedy) {}

    private record View(
            String title,
            @Nullable String when,
            String search,
            List<Choice> states,
            PagePeriod.Chooser chooser,
            PageFilters filters,
            List<Choice> meanings,
            List<Remark> remarks,
            List<Figure> figures,
            @Nullable String basis,
            PageTable.View table) {}

    Object show(PageVisit visit) {
        PageAddress address = visit.address();
        PagePeriod period = visit.chosenPeriod().orElse(null);
        During during = During.valueOf(address.oneOf("during", DURING).toUpperCase(Locale.ROOT));
        TimeRange range = period == null
                ? null
                : during == During.RAN ? visit.asked(period).hours() : period.range();
        var selection = JobSelection.of(address, visit.filter(), range, during);
        JobSearch search = search(visit);

        PageTable<ListedRun> columns = table(visit, search, List.of());
        Comparator<ListedRun> order = requireNonNullElse(address.get("sort"), JobListColumns.USUAL_ORDER)
                        .equals(JobListColumns.USUAL_ORDER)
                ? JobSearch.NEWEST_FIRST
                : columns.order(address);
        int limit = visit.isDownload() ? MOST_DOWNLOADED : MOST_ROWS;
        long reached = visit.isDownload() ? limit : (long) columns.page(address) * PageTable.PAGE_SIZE;
        // One more than is shown tells whether the list goes on.
        JobSearch.Found found = search.find(selection, order, (int) Math.min(limit, reached) + 1);
        List<ListedRun> rows = found.rows().stream().limit(limit).toList();

        List<Remark> remarks = remarks(visit, selection, found);
        if (reached >= limit && found.runs > limit) {
            remarks.add(new Remark(
                    "The list ends here, after " + Formats.count(limit) + " runs, though more match. "
                            + "Choose a period or a filter, turn the order round, or use weir jobs.",
                    null));
        }
        if (period != null && !found.unfiltered) {
            new PeriodRuns(search.index(), visit.caller(), visit.asked(period), RunFilter.ALL)
                    .shortfall()
                    .ifPresent(sentence -> remarks.add(new Remark(sentence, null)));
        }
        boolean cut = selection.isOfUsage() && !found.unfiltered;
        return new View(
                visit.whose("Jobs"),
                period == null ? null : "that " + verb(during) + " " + period.label(),
                selection.search(),
                states(address, selection),
                PagePeriod.chooser(period, "any time", address, visit.formats()),
                visit.filters(FILTERS),
                period == null
                        ? List.of()
                        : address.choices(
                                "during", DURING, word -> verb(During.valueOf(word.toUpperCase(Locale.ROOT)))),
                remarks,
                found.complete && found.runs > 0 ? figures(found) : List.of(),
                found.runs == 0 ? null : cut ? "Only the hours within the period count." : "Hours are of whole runs.",
                visit.show(table(visit, search, rows), rows, found.complete ? found.runs : -1));
    }

    PageTable.View latest(PageVisit visit, RunFilter filter, int count) {
        JobSearch search = search(visit);
        var selection = JobSelection.of(PageAddress.of(""), filter, null, During.ANY);
        List<ListedRun> rows =
                search.find(selection, JobSearch.NEWEST_FIRST, count).rows();
        return visit.show(table(visit, search, rows).fixed(), rows);
    }

    private JobSearch search(PageVisit visit) {
        return new JobSearch(
                index.get(),
                reporter,
                visit.caller(),
                visit.formats(),
                RequestMemory.of(visit.request()),
                mostExamined);
    }

    private static PageTable<ListedRun> table(PageVisit visit, JobSearch search, List<ListedRun> rows) {
        return JobListColumns.of(rows, search::isEarlierAttempt, visit.formats().now())
                .whenEmpty(visit.caller().seesAll() ? "No jobs found." : "No jobs found among those that you may see.");
    }

    private static List<Choice> states(PageAddress address, JobSelection selection) {
        var choices = new ArrayList<>(address.with("attempts", null)
                .choices("state", List.copyOf(JobSelection.GROUPS.keySet()), word -> word));
        if (choices.stream().noneMatch(Choice::current)) {
            String label = selection.states().stream()
                    .sorted()
                    .map(state -> StateLabel.text(state.name()))
                    .collect(joining(", "));
            choices.add(new Choice("only " + label, address.toString(), true));
        }
        return choices;
    }

    private static List<Remark> remarks(PageVisit visit, JobSelection selection, JobSearch.Found found) {
        var remarks = new ArrayList<Remark>();
        if (found.unfiltered) {
            remarks.add(new Remark(
                    "No run of job " + selection.search() + " passes the filters, so it is shown without them.", null));
        }
        if (found.earlierAttempts > 0) {
            remarks.add(new Remark(
                    "Left out: " + (found.complete ? "" : "at least ")
                            + Words.count(found.earlierAttempts, "earlier attempt")
                            + ", after which the job went on.",
                    new Choice(
                            "Show every attempt",
                            visit.address().with("attempts", "all").toString(),
                            false)));
        }
        if (found.searchedFrom > 0) {
            remarks.add(new Remark(
                    "Only the runs submitted since " + visit.formats().time(found.searchedFrom)
                            + " were searched. To go further back, choose a period. A job id is found at any age.",
                    null));
        }
        return remarks;
    }

    private static List<Figure> figures(JobSearch.Found found) {
        var figures = new ArrayList<Figure>();
        if (found.tasks == found.runs) {
            figures.add(new Figure(Formats.count(found.runs), found.runs == 1 ? "run" : "runs"));
        } else {
            figures.add(new Figure(Formats.count(found.runs), found.runs == 1 ? "row" : "rows"));
            if (found.tasks > 0) {
                figures.add(new Figure(Formats.count(found.tasks), "jobs and array tasks"));
            }
        }
        addHours(UsageColumn.CORE_HOURS.of(found.total), "core-hours", figures);
        addHours(UsageColumn.IDLE_CORE_HOURS.of(found.total), "idle core-hours", figures);
        addHours(UsageColumn.GB_HOURS.of(found.total), "GB-hours", figures);
        addHours(UsageColumn.GPU_HOURS.of(found.total), "GPU-hours", figures);
        return figures;
    }

    private static void addHours(@Nullable Number hours, String unit, List<Figure> figures) {
        if (hours != null && hours.doubleValue() > 0) {
            figures.add(new Figure(Formats.hours(hours), unit));
        }
    }

    private static String verb(During during) {
        return switch (during) {
            case ANY -> "waited or ran";
            case RAN -> "ran";
            case SUBMITTED -> "were submitted";
            case STARTED -> "started";
            case ENDED -> "ended";
        };
    }
}
