package weir.deploy.api.usage;

import static java.util.stream.Collectors.joining;

import com.google.common.collect.Lists;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.TreeSet;
import java.util.stream.Stream;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.TextTable;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.Caller;
import weir.deploy.api.query.AskedPeriod;
import weir.streams.views.usage.Breakdown;
import weir.streams.views.usage.Dimension;
import weir.streams.views.usage.RunFilter;
import weir.streams.views.usage.Statement;

/** A statement with all that its reader needs to know once it has been printed and passed on. */
record IssuedStatement(Statement statement, AskedPeriod period, RunFilter filter, Caller caller) {
    private static final List<UsageColumn> FOR_PROGRAMS = Stream.concat(
                    UsageColumn.OF_USAGE.stream(), UsageColumn.EXACT.stream())
            .toList();

    private static final DateTimeFormatter MINUTE = DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm", Locale.ROOT);

    record Fact(String label, String value) {}

    /** Whose usage it is, and of when. */
    List<Fact> heading() {
        var facts = new ArrayList<Fact>();
        if (filter.names(Dimension.ACCOUNT).isEmpty()) {
            facts.add(new Fact("Account", caller.seesAll() ? "All" : "All that " + reader() + " may see"));
        }
        for (Dimension dimension : Statement.ITEMS) {
            if (!filter.names(dimension).isEmpty()) {
                String names = new TreeSet<>(filter.names(dimension))
                        .stream()
                                .map(name -> name.isEmpty() ? "(unknown)" : PlainText.line(name))
                                .collect(joining(", "));
                boolean below = dimension == Dimension.ACCOUNT && filter.withChildren();
                facts.add(new Fact(dimension.title(), names + (below ? ", with the accounts below" : "")));
            }
        }
        Breakdown items = statement.items();
        facts.add(new Fact("From", items.start() == 0 ? "The beginning" : minute(items.start())));
        facts.add(new Fact("Until", period.hasEnd() ? minute(items.end()) : "Now"));
        facts.add(new Fact("Time zone", period.zone().toString()));
        facts.add(new Fact("Issued", minute(period.now())));
        return facts;
    }

    List<String> notes() {
        var notes = new ArrayList<>(statement.notes());
        if (!isOver()) {
            notes.add(0, "The period is not over, so the figures can still grow.");
        }
        return notes;
    }

    String text() {
        var parts = new StringJoiner("\n");
        parts.add("Statement of usage, " + period.describe() + "\n");
        List<List<String>> heading = Lists.transform(heading(), fact -> List.of(fact.label(), fact.value()));
        parts.add(new TextTable(2, -1, -1).text(heading));
        notes().forEach(note -> parts.add(Words.wrap(note) + "\n"));
        if (statement.sections().isEmpty()) {
            parts.add("Nothing ran.\n");
        }
        statement.sections().forEach(section -> parts.add(new BreakdownText(section, UsageColumn.OF_USAGE).table()));
        return parts.toString();
    }

    /** The items, from which a program can make any of the sections. */
    String csv() {
        return new BreakdownText(statement.items(), FOR_PROGRAMS).csv();
    }

    String json() {
        var items = new BreakdownText(statement.items(), FOR_PROGRAMS);
        var sections = new LinkedHashMap<String, Object>();
        statement
                .sections()
                .forEach(section ->
                        sections.put(section.by().get(0).toString(), new BreakdownText(section, FOR_PROGRAMS).rows()));
        var answer = new LinkedHashMap<String, Object>();
        answer.put("start", statement.items().start());
        answer.put("end", statement.items().end());
        answer.put("over", isOver());
        answer.put("total", items.total());
        answer.put("sections", sections);
        answer.put("items", items.rows());
        answer.put("notes", notes());
        return Json.write(answer) + "\n";
    }

    /** Also at midnight, since a bare day would leave open whether it is included. */
    private String minute(long time) {
        return MINUTE.format(Instant.ofEpochSecond(time).atZone(period.zone()));
    }

    private boolean isOver() {
        return statement.items().end() <= period.now();
    }

    private String reader() {
        return caller.user() == null ? "the caller" : PlainText.line(caller.user());
    }
}
