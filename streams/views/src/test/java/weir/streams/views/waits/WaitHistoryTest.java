package weir.streams.views.waits;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.schemas.avro.Run;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.index.TimeRange;

class WaitHistoryTest {
    private static final long T0 = 1_780_000_000;
    private static final long DAY = 86_400;

    /** @param gaveUp when its owner would cancel it, if it had not started by then */
    private record MadeUpWait(Run.Builder run, long eligible, long start, long gaveUp) {
        Run asOf(long now) {
            boolean started = start <= Math.min(now, gaveUp);
            boolean cancelled = !started && gaveUp <= now;
            return run.setState(started ? "RUNNING" : cancelled ? "CANCELLED" : "PENDING")
                    .setStartTime(started ? start : null)
                    .setEndTime(cancelled ? gaveUp : null)
                    .build();
        }
    }

    /** Every fourth day it learns from the 30 days before, and is scored on the jobs of the next two. */
    @Test
    void rangeHoldsForLaterJobsAboutAsOftenAsItClaims() {
        long[] ages = {0, 600, 3600};
        long[] asked = new long[ages.length];
        long[] held = new long[ages.length];
        for (int seed = 1; seed <= 3; seed++) {
            List<MadeUpWait> jobs = generate(new Random(seed), 90);
            for (long day = 30; day < 88; day += 4) {
                long now = T0 + day * DAY;
                var period = new TimeRange(now - 30 * DAY, now);
                WaitHistory history = WaitHistory.of(
                        jobs.stream()
                                .filter(job -> job.eligible() >= period.start() && job.eligible() < now)
                                .map(job -> job.asOf(now))
                                .iterator(),
                        period,
                        now);
                for (MadeUpWait job : jobs.stream()
                        .filter(later -> later.eligible() >= now && later.eligible() < now + 2 * DAY)
                        .toList()) {
                    for (int at = 0; at < ages.length; at++) {
                        long left = job.start() - job.eligible() - ages[at];
                        StartRange range = left > 0
                                ? history.forecast(job.asOf(job.eligible()), ages[at])
                                        .range()
                                : null;
                        if (range != null) {
                            asked[at]++;
                            held[at] += left >= range.earliest()
                                            && left <= requireNonNullElse(range.latest(), Long.MAX_VALUE)
                                    ? 1
                                    : 0;
                        }
                    }
                }
            }
        }
        for (int at = 0; at < ages.length; at++) {
            double percent = 100.0 * held[at] / asked[at];
            System.out.printf(
                    Locale.ROOT,
                    "Having waited %d s, %.1f%% of %d later jobs started in the range that claims %d%%%n",
                    ages[at],
                    percent,
                    asked[at],
                    StartRange.PERCENT);
            assertThat(asked[at]).isGreaterThan(2000);
            assertThat(percent).isBetween(StartRange.PERCENT - 5.0, StartRange.PERCENT + 5.0);
        }
    }

    /**
     * Waits spread over four orders of magnitude and grow with the size and the limit. Each partition's load wanders
     * from day to day, falls at weekends, and doubles over the 90 days. Some jobs are arrays, and some are given up on.
     */
    private static List<MadeUpWait> generate(Random random, int days) {
        var jobs = new ArrayList<MadeUpWait>();
        double[] load = new double[2];
        for (int day = 0; day < days; day++) {
            Arrays.setAll(load, at -> 0.7 * load[at] + 0.45 * random.nextGaussian());
            for (int made = 0; made < 150; made++) {
                int gpus = random.nextInt(4) == 0 ? 1 : 0;
                long cpus = 1L << random.nextInt(gpus == 0 ? 8 : 4);
                long minutes = 30L << (2 * random.nextInt(4));
                boolean urgent = random.nextInt(10) == 0;
                double usual = 5
                        + 1.5 * gpus
                        + 0.35 * Math.log((double) cpus)
                        + 0.25 * Math.log(minutes / 30.0)
                        - (urgent ? 1.5 : 0)
                        + load[gpus]
                        + Math.log(2) * day / days
                        - (day % 7 >= 5 ? 0.6 : 0);
                long eligible = T0 + day * DAY + random.nextInt((int) DAY);
                double own = usual + 1.4 * random.nextGaussian();
                boolean atOnce = random.nextInt(5) == 0;
                int tasks = random.nextInt(50) == 0 ? 30 : 1;
                long leader = jobs.size() + 1L;
                for (int task = 0; task < tasks; task++) {
                    Run.Builder run = SampleRuns.pending(jobs.size() + 1L, eligible)
                            .setPartition(gpus == 0 ? "cpu" : "gpu")
                            .setQos(urgent ? "high" : "normal")
                            .setReason("Priority")
                            .setReqCpus(cpus)
                            .setReqTres("cpu=" + cpus + (gpus == 0 ? "" : ",gres/gpu=1"))
                            .setTimeLimitMinutes(minutes)
                            .setArrayJobId(tasks == 1 ? null : leader);
                    long wait = atOnce ? 0 : Math.round(Math.exp(own + (tasks == 1 ? 0 : 0.4 * random.nextGaussian())));
                    jobs.add(new MadeUpWait(
                            run,
                            eligible,
                            eligible + wait,
                            random.nextInt(5) == 0 ? eligible + random.nextInt(20_000) : Long.MAX_VALUE));
                }
            }
        }
        return jobs;
    }

    @Test
    void rangeIsOfTheJobsThatWaitedAtLeastAsLong() {
        WaitHistory history =
                history(LongStream.rangeClosed(1, 200).mapToObj(id -> started(id, id <= 150 ? 30 : 7200)));

        assertThat(range(history, 5)).startsWith("within 2 h");
        assertThat(range(history, 3600)).matches("in 59 min to 1 h \\d min");
        assertThat(history.forecast(SampleRuns.pending(1, T0).setReqCpus(1L).build(), 9000)
                        .tooFew())
                .contains("few similar jobs waited this long");
    }

    /** One more job is equally likely to fall into each of the gaps around the known waits. */
    @ParameterizedTest
    @CsvSource({"20, 2, 19", "28, 2, 27", "29, 3, 27", "55, 5, 51"})
    void atMostATenthOfTheGapsLiesOnEitherSideOfTheRange(int jobs, long earliest, long latest) {
        WaitHistory history = history(LongStream.rangeClosed(1, jobs).mapToObj(id -> started(id, id)));

        assertThat(history.forecast(SampleRuns.pending(1, T0).setReqCpus(1L).build(), 0)
                        .range())
                .extracting(StartRange::earliest, StartRange::latest)
                .containsExactly(earliest, latest);
    }

    @Test
    void oneArrayOrJobsOfAnotherKindAreTooLittleHistory() {
        WaitHistory history = history(Stream.of(
                        LongStream.rangeClosed(1, 500).mapToObj(id -> SampleRuns.task(started(id, 60), 1, id)),
                        LongStream.rangeClosed(501, 600)
                                .mapToObj(id -> started(id, 60).setPartition("gpu")),
                        LongStream.rangeClosed(601, 700)
                                .mapToObj(id -> started(id, 60).setReqCpus(64L)),
                        LongStream.rangeClosed(701, 800)
                                .mapToObj(id -> started(id, 60).setReason("QOSMaxJobsPerUserLimit")))
                .flatMap(runs -> runs));

        assertThat(history.forecast(SampleRuns.pending(1, T0).setReqCpus(1L).build(), 5))
                .isEqualTo(new WaitHistory.Forecast(null, "too little history of similar jobs"));
        assertThat(history.forecast(
                                SampleRuns.pending(1, T0)
                                        .setReason("QOSMaxJobsPerUserLimit")
                                        .build(),
                                5)
                        .range())
                .extracting(StartRange::similar)
                .isEqualTo("partition and reason");
        assertThat(history.forecast(
                                SampleRuns.pending(1, T0)
                                        .setReqCpus(1L)
                                        .setPartition("cpu,gpu")
                                        .build(),
                                5)
                        .range())
                .extracting(StartRange::jobs)
                .isEqualTo(100L);
    }

    @Test
    void jobsThatStillWaitLeaveTheRangeOpen() {
        WaitHistory history = history(LongStream.rangeClosed(1, 100)
                .mapToObj(id ->
                        id <= 50 ? started(id, 600) : SampleRuns.pending(id, T0).setReqCpus(1L)));

        assertThat(range(history, 0)).isEqualTo("in 10 min or more");
    }

    private static String range(WaitHistory history, long waited) {
        return requireNonNull(history.forecast(
                                SampleRuns.pending(1, T0).setReqCpus(1L).build(), waited)
                        .range())
                .words();
    }

    private static Run.Builder started(long jobId, long wait) {
        return SampleRuns.running(jobId, T0, T0 + wait).setReqCpus(1L);
    }

    private static WaitHistory history(Stream<Run.Builder> runs) {
        return WaitHistory.of(runs.map(Run.Builder::build).iterator(), TimeRange.ALWAYS, T0 + DAY);
    }
}
