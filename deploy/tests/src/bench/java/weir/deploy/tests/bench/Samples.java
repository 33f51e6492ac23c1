package weir.deploy.tests.bench;

import static weir.deploy.tests.bench.Row.format;

import com.google.common.math.Quantiles;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Repeated measurements of one thing. */
final class Samples {
    /** From so many on, the extremes say more about the machine than about the thing. */
    private static final int MANY = 20;

    private final List<Double> values = new ArrayList<>();

    static Samples of(double value) {
        var samples = new Samples();
        samples.add(value);
        return samples;
    }

    static double secondsSince(long nanos) {
        return (System.nanoTime() - nanos) / 1e9;
    }

    void add(double value) {
        values.add(value);
    }

    void addMillisSince(long nanos) {
        add(1000 * secondsSince(nanos));
    }

    int size() {
        return values.size();
    }

    double median() {
        return percentile(50);
    }

    double percentile(int percent) {
        return Quantiles.percentiles().index(percent).compute(values);
    }

    double max() {
        return Collections.max(values);
    }

    /** @param figure formats one sample */
    String spread(String figure) {
        if (size() == 1) {
            return "one run";
        }
        int edge = size() < MANY ? 0 : 10;
        return format(
                "%s to %s in %s%,d",
                format(figure, percentile(edge)),
                format(figure, percentile(100 - edge)),
                edge == 0 ? "" : "80% of ",
                size());
    }
}
