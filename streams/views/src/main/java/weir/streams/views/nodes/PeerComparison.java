package weir.streams.views.nodes;

import static java.util.Objects.requireNonNullElse;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;

/**
 * Finds the nodes that fail more runs than their peers. Users fail at very different rates, so a node's runs are compared
 * only with the same user's runs on the other nodes of the partition, and an array's tasks with each other.
 */
final class PeerComparison {
    /** The highest probability with which a report on a healthy cluster may name any node. */
    private static final double FALSE_ALARM_RATE = 0.1;

    private static final int FEWEST_FAILURES = 3;
    private static final int LEAST_ODDS_RATIO = 2;

    /** @param array 0 for the runs that are not compared as an array */
    private record Group(String cluster, String partition, String user, long array) {}

    private static final class Count {
        long runs;
        long failed;

        Count add(Count more) {
            runs += more.runs;
            failed += more.failed;
            return this;
        }
    }

    /** One node's sums over the groups that also ran elsewhere. */
    static final class Verdict {
        private final Count own = new Count();
        /** How many of its runs would have failed at the peers' rate. */
        private double asPeers;

        // For the test of significance. A group in which every run failed is no evidence, and is left out.
        private long trials;
        private long observed;
        private double expected;

        private boolean standsOut;

        double peerPercent() {
            return 100 * asPeers / own.runs;
        }

        boolean standsOut() {
            return standsOut;
        }

        private void add(Count here, Count all) {
            own.add(here);
            asPeers += (double) here.runs * (all.failed - here.failed) / (all.runs - here.runs);
            if (all.failed < all.runs) {
                trials += Math.min(here.runs, all.failed);
                observed += here.failed;
                expected += (double) here.runs * all.failed / all.runs;
            }
        }

        private void judge(int nodes) {
            standsOut = observed >= FEWEST_FAILURES
                    && observed > expected
                    && own.failed * (own.runs - asPeers) >= LEAST_ODDS_RATIO * asPeers * (own.runs - own.failed)
                    && minusLogProbability() >= Math.log(nodes / FALSE_ALARM_RATE);
        }

        /**
         * Minus the logarithm of Chernoff's bound on so many of the groups' failures falling on this node at random. A
         * group's share is hypergeometric, and so varies no more than a binomial of that many trials.
         */
        private double minusLogProbability() {
            long rest = trials - observed;
            return observed * Math.log(observed / expected)
                    + (rest == 0 ? 0 : rest * Math.log(rest / (trials - expected)));
        }
    }

    private final Map<Group, Map<String, Count>> groups = new HashMap<>();
    private final Runnable beforeEntry;

    /** @param beforeEntry is run before anything is kept, and may throw to end the work */
    PeerComparison(Runnable beforeEntry) {
        this.beforeEntry = beforeEntry;
    }

    void add(Run run, List<String> nodes, boolean failed) {
        var group = new Group(
                run.getCluster(),
                requireNonNullElse(run.getPartition(), ""),
                owner(run),
                requireNonNullElse(run.getArrayJobId(), 0L));
        Map<String, Count> byNode = groups.computeIfAbsent(group, absent -> {
            beforeEntry.run();
            return new HashMap<>(2);
        });
        String blamed = blamed(run, nodes);
        for (String node : nodes) {
            Count count = byNode.computeIfAbsent(node, absent -> {
                beforeEntry.run();
                return new Count();
            });
            count.runs++;
            count.failed += failed && (blamed == null || blamed.equals(node)) ? 1 : 0;
        }
    }

    /** For each node that has peers. Call it once, after the last run. */
    Map<NodeName, Verdict> verdicts() {
        mergeArraysOfOneNode();
        var verdicts = new HashMap<NodeName, Verdict>();
        groups.forEach((group, byNode) -> {
            if (byNode.size() > 1) {
                var all = new Count();
                byNode.values().forEach(all::add);
                byNode.forEach((node, here) -> verdicts.computeIfAbsent(
                                new NodeName(group.cluster(), node), name -> new Verdict())
                        .add(here, all));
            }
        });
        verdicts.values().forEach(verdict -> verdict.judge(verdicts.size()));
        return verdicts;
    }

    /** A broken node fails tasks so quickly that it can get a whole array. That is compared with the user's other runs. */
    private void mergeArraysOfOneNode() {
        for (Group array : List.copyOf(groups.keySet())) {
            Map<String, Count> byNode = groups.getOrDefault(array, Map.of());
            if (array.array() != 0 && byNode.size() == 1) {
                Map<String, Count> others = groups.computeIfAbsent(
                        new Group(array.cluster(), array.partition(), array.user(), 0), absent -> new HashMap<>());
                byNode.forEach((node, count) -> others.merge(node, count, Count::add));
            }
        }
    }

    static String owner(Run run) {
        return requireNonNullElse(Runs.owner(run), "");
    }

    /** The one node that failed, where Slurm names it. */
    private static @Nullable String blamed(Run run, List<String> nodes) {
        String named = run.getFailedNode();
        return named != null && nodes.contains(named) ? named : null;
    }
}
