package weir.streams.views.alerts;

import com.google.common.collect.MinMaxPriorityQueue;
import com.google.common.math.Quantiles;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.DoubleStream;
import weir.schemas.avro.Run;
import weir.streams.views.report.FactTable;
import weir.streams.views.report.RuleFacts;

/** What one periodic rule has counted of one user. */
final class UserTally {
    private record Entry(double weight, String runKey) {}

    private static final Comparator<Entry> WORST_FIRST =
            Comparator.comparingDouble(Entry::weight).reversed().thenComparing(Entry::runKey);

    private final MinMaxPriorityQueue<Entry> worst;
    private final DoubleStream.Builder usedPercents = DoubleStream.builder();
    private final boolean measuresUse;
    private long jobs;
    private long loaded;
    private double held;
    private double unused;

    /** @param kept how many of the worst runs to remember */
    UserTally(WasteMeasure measure, int kept) {
        measuresUse = measure.measuresUse();
        worst = MinMaxPriorityQueue.orderedBy(WORST_FIRST).maximumSize(kept).create();
    }

    void add(Run run, WasteMeasure.Hours hours) {
        jobs++;
        loaded += run.getImported() ? 1 : 0;
        held += hours.held();
        unused += hours.unused();
        usedPercents.add(100 * (hours.held() - hours.unused()) / hours.held());
        worst.add(new Entry(measuresUse ? hours.unused() : hours.held(), run.getRunKey()));
    }

    long jobs() {
        return jobs;
    }

    long loaded() {
        return loaded;
    }

    double held() {
        return held;
    }

    double unused() {
        return unused;
    }

    List<String> worstRuns() {
        return worst.stream().sorted(WORST_FIRST).map(Entry::runKey).toList();
    }

    /** To be called once, when all runs are in. */
    RuleFacts facts(double heldByAll, int rank, int unusedRank) {
        var facts = new FactTable(null);
        facts.put(TotalFact.JOBS, jobs);
        facts.put(TotalFact.HOURS, exact(held));
        facts.put(TotalFact.SHARE, exact(100 * held / heldByAll));
        facts.put(TotalFact.RANK, rank);
        if (measuresUse) {
            double[] percents = usedPercents.build().toArray();
            facts.put(TotalFact.UNUSED_HOURS, exact(unused));
            facts.put(TotalFact.UNUSED_RANK, unusedRank);
            facts.put(TotalFact.USED, exact(100 * (held - unused) / held));
            facts.put(TotalFact.MEAN_USED, exact(Arrays.stream(percents).sum() / jobs));
            facts.put(TotalFact.MEDIAN_USED, exact(Quantiles.median().computeInPlace(percents)));
        }
        return facts;
    }

    /** A sum that is exactly at a threshold must not fall to either side by its rounding errors. */
    private static double exact(double sum) {
        return Math.rint(sum * 1e6) / 1e6;
    }
}
