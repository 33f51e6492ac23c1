package weir.deploy.api.page;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.SortedMap;
import weir.connectors.prometheus.RunInterval;
import weir.connectors.prometheus.Utilisation.Band;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.Meter;

/**
 * One resource over a run's time, as SVG paths in a square of 100.
 *
 * @param spread from the least to the most busy node or GPU
 */
record LineChart(String label, String peak, String length, String line, String area, String spread) {

    static LineChart of(Band band, RunInterval span) {
        var line = new StringBuilder();
        var area = new StringBuilder();
        var spread = new StringBuilder();
        for (List<Long> times : unbroken(band)) {
            String mean = points(times, band.mean(), span);
            var backwards = new ArrayList<>(times);
            Collections.reverse(backwards);
            line.append("M").append(mean);
            area.append("M%s,100 %s V100Z".formatted(x(times.get(0), span), mean));
            spread.append("M%s %sZ".formatted(points(times, band.most(), span), points(backwards, band.least(), span)));
        }
        return new LineChart(
                band.kind().label(),
                Meter.of(Collections.max(band.most().values()), "").text(),
                Formats.duration(span.seconds()),
                line.toString(),
                area.toString(),
                spread.toString());
    }

    /** Where samples are missing the line breaks, and does not pretend. */
    private static List<List<Long>> unbroken(Band band) {
        var pieces = new ArrayList<List<Long>>();
        long previous = Long.MIN_VALUE;
        for (long time : band.mean().keySet()) {
            if (time > previous + band.stepSeconds()) {
                pieces.add(new ArrayList<>());
            }
            pieces.get(pieces.size() - 1).add(time);
            previous = time;
        }
        return pieces;
    }

    private static String points(List<Long> times, SortedMap<Long, Double> percent, RunInterval span) {
        return times.stream()
                .map(time -> x(time, span) + ","
                        + Formats.place(100 - Math.max(0, Math.min(100, percent.getOrDefault(time, 0.0)))))
                .collect(joining(" "));
    }

    private static String x(long time, RunInterval span) {
        return Formats.place(100.0 * (time - span.start()) / Math.max(1, span.seconds()));
    }
}
