package weir.deploy.api.nodes;

import io.javalin.http.Context;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;
import weir.connectors.runtime.config.Values;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.KafkaGuard;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestMemory;
import weir.deploy.api.query.AskedPeriod;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.PeriodRuns;
import weir.schemas.slurm.HostList;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.Samples;
import weir.streams.views.nodes.NodeEventFollower;
import weir.streams.views.nodes.NodeReport;
import weir.streams.views.nodes.NodeState;
import weir.streams.views.nodes.NodeTally;
import weir.streams.views.usage.RunFilter;

/** Answers a question about nodes for the command, the API and the page alike. */
public record NodeAnswers(
        NodeEventFollower events, CurrentIndex index, ClusterView clusters, KafkaGuard kafka, Duration retention) {
    static final Set<String> FILTERS = Set.of("node", "cluster", "state");
    static final int USUAL_DAYS = 30;

    private static final Duration TABLE_TIMEOUT = Duration.ofSeconds(30);
    private static final int BYTES_PER_NAME = 150;
    private static final String ADVICE = "ask for a shorter time, or for fewer nodes";

    NodeReport of(Context request, AskedPeriod period, Parameters given) throws InterruptedException {
        var memory = RequestMemory.of(request);
        var question = new NodeTally.Question(
                period.range(),
                given.names("cluster"),
                Set.copyOf(given.list("node", list -> {
                    memory.reserve(HostList.measure(list).hosts() * BYTES_PER_NAME, ADVICE);
                    return HostList.expand(list);
                })),
                Set.copyOf(given.list("state", NodeAnswers::kinds)));
        var runs = new PeriodRuns(index.current(), Caller.of(request), period, RunFilter.ALL);
        if (!kafka.attempt(() -> events.topic().awaitCommitted(TABLE_TIMEOUT)).orElseGet(() -> {
            KafkaGuard.markStale(request);
            return events.isLoaded();
        })) {
            throw ApiException.unavailable("the nodes' events are still being loaded; try again in a minute");
        }

        var tally = new NodeTally(question, period.now(), bytes -> memory.reserve(bytes, ADVICE));
        for (ClusterView.Reading reading : clusters.readings()) {
            if (reading.lastGood() != null && reading.latest().getKind().equals(Samples.NODES)) {
                tally.addPoll(reading.lastGood(), reading.current(period.now()).isPresent());
            }
        }
        events.table().forEach(period.range(), tally::addEvent);
        runs.scan().forEachRemaining(tally::addRun);
        NodeReport report = tally.finish(events.table().lastRead(), period::words);

        var notes = new ArrayList<>(report.notes());
        runs.shortfall().ifPresent(notes::add);
        long horizon = period.now() - retention.toSeconds();
        if (period.start() < horizon) {
            notes.add(
                    "Events that ended before " + period.words(horizon) + " are beyond retention, and may be missing.");
        }
        return new NodeReport(report.nodes(), report.events(), report.failedRuns(), notes);
    }

    private static List<NodeState.Kind> kinds(String list) {
        List<String> words =
                Stream.of(NodeState.Kind.values()).map(NodeState.Kind::word).toList();
        return Parameters.split(list).stream()
                .map(word -> NodeState.Kind.values()[words.indexOf(Values.choice(word, words))])
                .toList();
    }
}
