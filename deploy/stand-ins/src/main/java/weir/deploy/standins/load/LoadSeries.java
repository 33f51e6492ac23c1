package weir.deploy.standins.load;

import com.google.common.collect.Maps;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import weir.connectors.runtime.status.Gauges;
import weir.connectors.runtime.status.Monitoring;
import weir.schemas.avro.RpcCount;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.Samples;

/**
 * The same counts as Prometheus series. Only the largest users and types have any. The rest share none, since a counter
 * whose members change would fall.
 */
record LoadSeries(CallCounts counts, Trials trials, ClusterView view, int mostNames) {
    void showIn(Monitoring monitoring) {
        monitoring.counters(
                "weir_stand_in_calls_total",
                "Calls of the stand-ins. Those that were handed over have a reason.",
                values -> SlurmLoad.sums(counts.calls(), kind -> new CallCounts.Kind(kind.command(), "", kind.reason()))
                        .forEach((kind, calls) ->
                                values.add(calls.doubleValue(), kind.command(), outcome(kind), kind.reason())),
                "command",
                "outcome",
                "reason");
        monitoring.counters(
                "weir_stand_in_user_calls_total",
                "The same, for the users with the most calls.",
                this::userCalls,
                "user",
                "outcome",
                "reason");
        monitoring.counters(
                "weir_stand_in_trials_total",
                "Answers that were compared with the real command's.",
                values -> trials.results()
                        .forEach((kind, calls) -> values.add(calls.doubleValue(), kind.command(), kind.result())),
                "command",
                "result");
        for (String kind : List.of(Samples.RPC_TYPE, Samples.RPC_USER)) {
            monitoring.counters(
                    "weir_sdiag_" + kind + "_rpcs_total",
                    "RPCs that slurmctld has served, as sdiag counts them.",
                    values -> rpcs(values, kind, SlurmLoad::count),
                    "cluster",
                    kind);
            monitoring.counters(
                    "weir_sdiag_" + kind + "_rpc_seconds_total",
                    "The time that slurmctld has spent on those RPCs.",
                    values -> rpcs(values, kind, SlurmLoad::seconds),
                    "cluster",
                    kind);
        }
    }

    private void userCalls(Monitoring.Values values) {
        Map<CallCounts.Kind, Long> all = counts.calls();
        Set<String> users = largest(SlurmLoad.sums(all, CallCounts.Kind::user));
        SlurmLoad.sums(
                        Maps.filterKeys(all, kind -> users.contains(kind.user())),
                        kind -> new CallCounts.Kind("", kind.user(), kind.reason()))
                .forEach((kind, calls) -> values.add(calls.doubleValue(), kind.user(), outcome(kind), kind.reason()));
    }

    private void rpcs(Monitoring.Values values, String kind, ToDoubleFunction<List<RpcCount>> value) {
        SlurmLoad.rpcsByCluster(view).forEach((cluster, rpcs) -> {
            Map<String, List<RpcCount>> byName = SlurmLoad.byName(rpcs, kind);
            Set<String> kept = largest(Maps.transformValues(byName, SlurmLoad::count));
            Maps.filterKeys(byName, kept::contains)
                    .forEach((name, rows) -> values.add(value.applyAsDouble(rows), cluster, name));
        });
    }

    private Set<String> largest(Map<String, Long> totals) {
        Function<String, String> label = Gauges.largest(totals, Long::longValue, mostNames);
        return totals.keySet().stream()
                .filter(name -> label.apply(name).equals(name))
                .collect(Collectors.toSet());
    }

    private static String outcome(CallCounts.Kind kind) {
        return kind.answered() ? "answered" : "handed_over";
    }
}
