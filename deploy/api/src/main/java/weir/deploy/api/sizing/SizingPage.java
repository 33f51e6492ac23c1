package weir.deploy.api.sizing;

import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongFunction;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.JobsLink;
import weir.deploy.api.layout.PageAddress;
import weir.deploy.api.layout.PageFilters;
import weir.deploy.api.layout.PagePeriod;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageTile;
import weir.deploy.api.layout.PageVisit;
import weir.deploy.api.query.AskedPeriod;
import weir.schemas.JobRef;
import weir.schemas.slurm.Size;
import weir.streams.views.sizing.Sizing;
import weir.streams.views.sizing.Suggestion;

/** {@code /advise}: a table of job names or, where only one matches, its advice with the grounds. */
record SizingPage(SizingAnswers answers) {
    private static final int MOST_SERIES = 500;
    private static final String ALL_USERS = "all_users";

    private record Detail(
            String name, String owner, String summary, List<String> sbatch, List<PageTile> tiles, String runs) {}

    /** @param everyone the same question about all users; null if it is that already, or would add nobody */
    private record View(
            String title,
            String basis,
            PagePeriod.Chooser chooser,
            PageFilters filters,
            @Nullable String everyone,
            @Nullable Detail detail,
            PageTable.@Nullable View table,
            List<String> notes) {}

    Object show(PageVisit visit) {
        PageAddress address = visit.address();
        Formats formats = visit.formats();
        Optional<PagePeriod> chosen = visit.chosenPeriod();
        Parameters given = visit.parameters(Set.of("name", "job", ALL_USERS));
        String own = given.flag(ALL_USERS, false) ? null : visit.caller().user();
        var question = new SizingAnswers.Question(
                chosen.map(visit::asked)
                        .orElseGet(() ->
                                AskedPeriod.of(given, formats.clock(), formats.zone(), SizingAnswers.USUAL_PERIOD)),
                chosen.isEmpty(),
                visit.filter(),
                given.text("name"),
                given.optional("job", JobRef::parse),
                own,
                MOST_SERIES);
        SizingAnswers.Sized answer = answers.of(visit.request(), question);
        boolean one = answer.series().size() == 1 && !visit.isDownload();
        boolean onlyOwn = own != null
                && !answer.series().isEmpty()
                && answer.series().stream()
                        .allMatch(sizing -> own.equals(sizing.series().user()));
        return new View(
                "Advice",
                answer.basis(),
                PagePeriod.chooser(chosen.orElse(null), "recent runs", address, formats),
                visit.filters(List.of("name", "job", "user", "account", "partition", "qos", "cluster")),
                onlyOwn && visit.caller().seesOthers() && address.get("user") == null && question.job() == null
                        ? address.with(ALL_USERS, true).toString()
                        : null,
                one ? detail(address, answer, answer.series().get(0)) : null,
                one ? null : visit.show(table(address, answer), answer.series()),
                answer.notes());
    }

    private static Detail detail(PageAddress address, SizingAnswers.Sized answer, Sizing sizing) {
        return new Detail(
                Formats.name(sizing.series().name()),
                Formats.name(sizing.series().user()) + " on "
                        + Formats.name(sizing.series().cluster()),
                sizing.summary(),
                sizing.hasAdvice() ? sizing.sbatch() : List.of(),
                sizing.hasAdvice()
                        ? List.of(
                                tile(
                                        sizing.nodes() > 1 ? "Memory on a node" : "Memory",
                                        sizing.memory(),
                                        Size::readable),
                                tile("Time", sizing.time(), Words::span),
                                tile("Cores", sizing.cores(), Words::number))
                        : List.of(),
                runs(address, answer, sizing).toString());
    }

    private static PageTile tile(String label, Suggestion suggestion, LongFunction<String> words) {
        Long advised = suggestion.advised();
        return new PageTile(
                label, advised == null ? Formats.UNKNOWN : words.apply(advised), suggestion.text(), null, null);
    }

    private static PageTable<Sizing> table(PageAddress address, SizingAnswers.Sized answer) {
        boolean clusters = answer.series().stream()
                        .map(sizing -> sizing.series().cluster())
                        .distinct()
                        .count()
                > 1;
        return new PageTable<Sizing>("series", "What to ask for, by job name")
                .text("name", "Name", sizing -> sizing.series().name())
                .link(sizing -> sizing.series().name() == null
                        ? null
                        : address.without(List.of("job", "sort", ALL_USERS))
                                .with("name", sizing.series().name())
                                .with("user", sizing.series().user())
                                .with("cluster", clusters ? sizing.series().cluster() : address.get("cluster")))
                .text("user", "User", sizing -> sizing.series().user())
                .text("cluster", "Cluster", sizing -> sizing.series().cluster())
                .shownIf(clusters)
                .count("runs", "Runs", Sizing::runs)
                .link(sizing -> runs(address, answer, sizing))
                .count("out_of_memory", "Out of memory", Sizing::outOfMemory)
                .count("timed_out", "Timed out", Sizing::timedOut)
                .bytes("memory", "Memory to ask for", sizing -> sizing.memory().advised())
                .note(asked(Sizing::memory, Size::readable))
                .duration("time", "Time to ask for", sizing -> sizing.time().advised())
                .note(asked(Sizing::time, Words::span))
                .count("cores", "Cores to ask for", sizing -> sizing.cores().advised())
                .note(asked(Sizing::cores, Words::number))
                .count("fitted", "Would have fitted", sizing -> sizing.hasAdvice() ? sizing.fitted() : null)
                .note(sizing -> "of " + Words.number(sizing.completed()) + " completed")
                .whenEmpty(answer.nothing());
    }

    private static Function<Sizing, @Nullable String> asked(
            Function<Sizing, Suggestion> resource, LongFunction<String> words) {
        return sizing -> {
            Long asked = resource.apply(sizing).asked();
            return asked == null ? null : "had " + words.apply(asked);
        };
    }

    private static JobsLink runs(PageAddress address, SizingAnswers.Sized answer, Sizing sizing) {
        JobsLink link = JobsLink.ALL
                .filteredAs(address)
                .in(answer.period().range(), JobsLink.During.ENDED)
                .where("cluster", sizing.series().cluster())
                .where("user", sizing.series().user())
                .where("name", sizing.series().name());
        return new JobsLink(link.address().with("q", answer.array()));
    }
}
