package weir.connectors.prometheus;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** The terms of one round of questions, each with where its answer goes. */
final class TermRound {
    /** Sends terms, and returns the series of each. */
    interface Sender {
        List<List<Series>> send(List<String> terms) throws PrometheusException, InterruptedException;
    }

    private final List<String> terms = new ArrayList<>();
    private final List<Consumer<Series>> takers = new ArrayList<>();

    void add(String term, Consumer<Series> taker) {
        terms.add(term);
        takers.add(taker);
    }

    void add(List<Term> ofRun, SummaryBuilder builder) {
        ofRun.forEach(term -> add(term.text(), series -> builder.add(term, series)));
    }

    void ask(Sender sender) throws PrometheusException, InterruptedException {
        List<List<Series>> answers = terms.isEmpty() ? List.of() : sender.send(terms);
        for (int at = 0; at < answers.size(); at++) {
            answers.get(at).forEach(takers.get(at));
        }
    }
}
