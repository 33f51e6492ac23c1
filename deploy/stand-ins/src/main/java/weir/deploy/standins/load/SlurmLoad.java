package weir.deploy.standins.load;

import static java.util.Comparator.comparingLong;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.summingLong;

import com.google.common.base.Strings;
import io.javalin.http.HandlerType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.Access;
import weir.deploy.api.http.Routes;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.layout.Tab;
import weir.schemas.avro.RpcCount;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.Samples;

/** Puts the stand-ins' calls beside the RPCs that slurmctld counted. */
public final class SlurmLoad {
    private static final int IN_STATUS = 3;

    private final CallCounts counts;
    private final Trials trials;
    private final ClusterView view;
    private final BooleanSupplier onTrial;
    private final long since;

    public SlurmLoad(CallCounts counts, Trials trials, ClusterView view, BooleanSupplier onTrial) {
        this.counts = counts;
        this.trials = trials;
        this.view = view;
        this.onTrial = onTrial;
        this.since = view.now();
    }

    public void addTo(Routes routes, PageLayout pages) {
        pages.add(routes, Tab.LOAD, "load", visit -> LoadPage.show(report(), visit));
        routes.describe(SlurmLoad.class);
        routes.route(HandlerType.GET, "/api/v1/load", Access.EVERY_JOB, request -> request.json(report()));
    }

    /** @param mostNames of users and of RPC types that get series of their own */
    public void showIn(Monitoring monitoring, int mostNames) {
        new LoadSeries(counts, trials, view, mostNames).showIn(monitoring);
        monitoring.status("stand-ins", () -> totals(report()));
        monitoring.status(
                "most calls",
                () -> largest(
                        report().users(),
                        user -> user.answered() + user.handedOver(),
                        user -> user.user() + " " + calls(user.answered(), user.handedOver())));
        monitoring.status("stand-in trial", () -> trial(report().trial()));
        monitoring.status(
                "most RPCs by user",
                () -> largest(report().users(), SlurmLoad::rpcs, user -> user.user() + " " + Words.number(rpcs(user))));
        monitoring.status(
                "most RPCs by type",
                () -> largest(
                        report().rpcTypes(),
                        LoadReport.RpcType::rpcs,
                        type -> type.type() + " " + Words.number(type.rpcs())));
    }

    public LoadReport report() {
        Map<CallCounts.Kind, Long> calls = counts.calls();
        List<RpcCount> rpcs =
                rpcsByCluster(view).values().stream().flatMap(List::stream).toList();
        List<LoadReport.User> users = users(calls, rpcs);
        List<LoadReport.RpcType> types = byName(rpcs, Samples.RPC_TYPE).entrySet().stream()
                .map(type -> new LoadReport.RpcType(type.getKey(), count(type.getValue()), seconds(type.getValue())))
                .sorted(comparingLong(type -> -type.rpcs()))
                .toList();
        Map<String, Long> results = sums(trials.results(), Trials.Kind::result);
        return new LoadReport(
                since,
                users.stream().mapToLong(LoadReport.User::answered).sum(),
                users.stream().mapToLong(LoadReport.User::handedOver).sum(),
                rpcs.isEmpty()
                        ? null
                        : types.stream().mapToLong(LoadReport.RpcType::rpcs).sum(),
                users,
                causes(calls),
                types,
                new LoadReport.Trial(
                        onTrial.getAsBoolean(),
                        results.getOrDefault(Trials.SAME, 0L),
                        results.getOrDefault(Trials.DIFFERENT, 0L),
                        results.getOrDefault(Trials.UNDECIDED, 0L),
                        trials.differences()));
    }

    /** Of the clusters whose sdiag has answered lately. */
    static Map<String, List<RpcCount>> rpcsByCluster(ClusterView view) {
        var rpcs = new TreeMap<String, List<RpcCount>>();
        for (String cluster : view.clusters()) {
            view.reading(cluster, Samples.SCHEDULER)
                    .flatMap(reading -> reading.current(view.now()))
                    .ifPresent(sample -> rpcs.put(cluster, sample.getRpcs()));
        }
        return rpcs;
    }

    static <K, G> Map<G, Long> sums(Map<K, Long> counts, Function<K, G> group) {
        return counts.entrySet().stream()
                .collect(groupingBy(each -> group.apply(each.getKey()), summingLong(Map.Entry::getValue)));
    }

    static Map<String, List<RpcCount>> byName(List<RpcCount> rpcs, String kind) {
        return rpcs.stream()
                .filter(row -> row.getKind().equals(kind))
                .collect(groupingBy(RpcCount::getName, TreeMap::new, Collectors.toList()));
    }

    static long count(List<RpcCount> rows) {
        return rows.stream().mapToLong(RpcCount::getCount).sum();
    }

    static double seconds(List<RpcCount> rows) {
        return rows.stream().mapToLong(RpcCount::getTotalMicros).sum() / 1e6;
    }

    private static List<LoadReport.User> users(Map<CallCounts.Kind, Long> calls, List<RpcCount> rpcs) {
        Map<String, List<RpcCount>> rpcsByUser = byName(rpcs, Samples.RPC_USER);
        var reasonsByUser = new TreeMap<String, Map<String, Long>>();
        rpcsByUser.keySet().forEach(user -> reasonsByUser.put(user, new TreeMap<>()));
        calls.forEach((kind, count) -> reasonsByUser
                .computeIfAbsent(kind.user(), user -> new TreeMap<>())
                .merge(kind.reason(), count, Long::sum));
        var users = new ArrayList<LoadReport.User>();
        reasonsByUser.forEach((user, reasons) -> {
            long answered = requireNonNullElse(reasons.remove(""), 0L);
            // sdiag lists only so many users, so one whom it leaves out may have made calls.
            List<RpcCount> rows = rpcsByUser.get(user);
            users.add(new LoadReport.User(
                    user,
                    answered,
                    reasons.values().stream().mapToLong(Long::longValue).sum(),
                    reasons,
                    rows == null ? null : count(rows),
                    rows == null ? null : seconds(rows)));
        });
        users.sort(comparingLong(user -> -(rpcs(user) + user.answered() + user.handedOver())));
        return users;
    }

    private List<LoadReport.Cause> causes(Map<CallCounts.Kind, Long> calls) {
        return sums(calls, kind -> new CallCounts.Kind(kind.command(), "", kind.reason())).entrySet().stream()
                .filter(each -> !each.getKey().answered())
                .map(each -> new LoadReport.Cause(
                        each.getKey().command(),
                        each.getKey().reason(),
                        each.getValue(),
                        counts.latestDetail(
                                each.getKey().command(), each.getKey().reason())))
                .sorted(comparingLong((LoadReport.Cause cause) -> -cause.calls())
                        .thenComparing(LoadReport.Cause::command)
                        .thenComparing(LoadReport.Cause::reason))
                .toList();
    }

    private static long rpcs(LoadReport.User user) {
        return requireNonNullElse(user.rpcs(), 0L);
    }

    private static @Nullable String totals(LoadReport report) {
        if (report.answered() + report.handedOver() == 0) {
            return null;
        }
        String causes = largest(
                report.reasons(),
                LoadReport.Cause::calls,
                cause -> cause.command() + " " + cause.reason() + " " + Words.number(cause.calls()));
        return calls(report.answered(), report.handedOver()) + (causes == null ? "" : " (" + causes + ")");
    }

    private static @Nullable String trial(LoadReport.Trial trial) {
        return trial.on()
                ? Words.number(trial.same()) + " the same, " + Words.number(trial.different()) + " different, "
                        + Words.number(trial.undecided()) + " undecided"
                : null;
    }

    private static String calls(long answered, long handedOver) {
        return Words.number(answered) + " answered, " + Words.number(handedOver) + " handed over";
    }

    /** Null if there is nothing to show. */
    private static <T> @Nullable String largest(List<T> rows, ToLongFunction<T> size, Function<T, String> words) {
        return Strings.emptyToNull(rows.stream()
                .filter(row -> size.applyAsLong(row) > 0)
                .sorted(Comparator.comparingLong(size).reversed())
                .limit(IN_STATUS)
                .map(words.andThen(PlainText::line))
                .collect(joining("; ")));
    }
}
