package weir.connectors.prometheus;

import static java.util.stream.Collectors.groupingBy;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.retry.Throttle;

/** Which GPUs each run holds, and when each was last sampled. Prometheus is asked this before it is asked for curves. */
final class GpuOwners {
    /** These keep a request within the longest query that VictoriaMetrics takes. */
    private static final int MOST_TERMS = 50;

    private static final int MOST_IDS = 10;
    private static final long ASSIGNMENT_SECONDS = 300;

    private record Moment(String cluster, long time) {}

    private final Summarizer.Settings settings;
    private final long latest;
    private final Map<RunInterval, List<GpuMatcher>> held = new IdentityHashMap<>();
    private final Map<Map<String, String>, Long> newest = new HashMap<>();
    private final TermRound round = new TermRound();

    private GpuOwners(Summarizer.Settings settings, long latest) {
        this.settings = settings;
        this.latest = latest;
    }

    static GpuOwners ask(Summarizer source, Throttle throttle, List<RunInterval> windows)
            throws PrometheusException, InterruptedException {
        var gpuOwners = new GpuOwners(
                source.settings(),
                windows.stream().mapToLong(RunInterval::end).max().orElseThrow());
        windows.stream()
                .collect(groupingBy(window -> new Moment(window.run().getCluster(), window.end())))
                .forEach(gpuOwners::addTerms);
        gpuOwners.round.ask(terms -> {
            var answers = new ArrayList<List<Series>>();
            for (List<String> some : Lists.partition(terms, MOST_TERMS)) {
                throttle.acquire();
                List<Series> answer = source.prometheus()
                        .query(
                                TermUnion.of(some),
                                gpuOwners.latest,
                                source.settings().timeout());
                answers.addAll(TermUnion.sort(answer, Series::labels, some.size()));
            }
            return answers;
        });
        return gpuOwners;
    }

    /** The last end of any window. */
    long latest() {
        return latest;
    }

    List<GpuMatcher> of(RunInterval window) {
        var matchers = new ArrayList<>(held.getOrDefault(window, List.of()));
        if (uses(ExporterKind.JOBSTATS) && settings.promQl().gpuJobIdLabel()) {
            matchers.add(new GpuMatcher(
                    ExporterKind.JOBSTATS, "jobid", Long.toString(window.run().getJobId()), null));
        }
        if (uses(ExporterKind.DCGM)) {
            Selector.ids(window.run())
                    .forEach(id -> matchers.add(new GpuMatcher(ExporterKind.DCGM, DcgmTerms.JOB_LABEL, id, null)));
        }
        return matchers;
    }

    /** The time of a series' newest sample as of {@link #latest}. Null if the series has ended. */
    @Nullable
    Long newest(Map<String, String> labels) {
        return newest.get(TermUnion.ownLabels(labels));
    }

    private void addTerms(Moment moment, List<RunInterval> windows) {
        ListMultimap<String, RunInterval> byId = ArrayListMultimap.create();
        windows.forEach(window -> Selector.ids(window.run()).forEach(id -> byId.put(id, window)));
        long shortest = Math.max(
                2,
                Math.min(
                        ASSIGNMENT_SECONDS,
                        windows.stream().mapToLong(RunInterval::seconds).min().orElseThrow()));
        long ago = latest - moment.time();
        if (uses(ExporterKind.CEEMS)) {
            String jobs = byId.size() <= MOST_IDS
                    ? CeemsTerms.jobs(windows.stream().map(RunInterval::run).toList())
                    : "{" + Selector.clusterIfAny(moment.cluster()) + "}";
            round.add(
                    "max_over_time(" + CeemsTerms.GPU_FLAG + jobs + "[" + shortest + "s]" + offset(ago) + ")>0",
                    flag -> {
                        for (String label : CeemsTerms.CARD_LABELS) {
                            hold(
                                    byId.get(flag.label(CeemsTerms.JOB_LABEL)),
                                    new GpuMatcher(ExporterKind.CEEMS, label, GpuId.card(flag.labels()), flag));
                        }
                    });
        }
        if (uses(ExporterKind.JOBSTATS) && !settings.promQl().gpuJobIdLabel()) {
            // At a run's very end its GPU may be the next job's already.
            String owners = "nvidia_gpu_jobId{" + Selector.cluster(moment.cluster()) + "}"
                    + offset(ago == 0 ? 0 : ago + shortest / 2);
            round.add(
                    owners + (windows.size() == 1 ? "==" + windows.get(0).run().getJobId() : ">0"),
                    owner -> hold(
                            byId.get(owner.value()),
                            new GpuMatcher(ExporterKind.JOBSTATS, "instance", owner.label("instance"), owner)));
        }
        if (ago == 0) {
            settings.exporters().stream()
                    .flatMap(exporter -> GpuMatcher.metrics(exporter).stream()
                            .map(metric -> metric + "{" + GpuMatcher.cluster(exporter, moment.cluster()) + "}"))
                    .distinct()
                    .forEach(series -> round.add(
                            "(timestamp(" + series + ") and " + series + "<Inf)",
                            time -> newest.merge(
                                    TermUnion.ownLabels(time.labels()),
                                    (long) Double.parseDouble(time.value()),
                                    Math::max)));
        }
    }

    private void hold(List<RunInterval> windows, GpuMatcher matcher) {
        if (!matcher.value().isEmpty()) {
            windows.forEach(window ->
                    held.computeIfAbsent(window, absent -> new ArrayList<>()).add(matcher));
        }
    }

    private boolean uses(ExporterKind exporter) {
        return settings.exporters().contains(exporter);
    }

    private static String offset(long seconds) {
        return seconds == 0 ? "" : " offset " + seconds + "s";
    }
}
