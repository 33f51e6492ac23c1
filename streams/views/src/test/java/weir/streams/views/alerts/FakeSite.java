package weir.streams.views.alerts;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.LongToDoubleFunction;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.health.HealthPart;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.index.TimeRange;
import weir.streams.views.report.Reporter;
import weir.streams.views.waste.GpuCurve;
import weir.streams.views.waste.RunCurves;

/** A cluster whose time, GPUs, mail server and slurmctld a test decides. Minutes count from Monday's midnight. */
public final class FakeSite implements AutoCloseable, GpuSampler, JobCanceller {
    public static final ZoneId ZONE = ZoneId.of("Europe/Oslo");
    public static final long MONDAY =
            ZonedDateTime.of(2026, 3, 9, 0, 0, 0, 0, ZONE).toEpochSecond();

    /** A GPU's percentage in each minute; NaN where it has no sample. */
    public static final LongToDoubleFunction IDLE = minute -> 0;

    public static final LongToDoubleFunction BUSY = minute -> 80;
    static final long NEVER = Long.MAX_VALUE;

    final RunIndex index;
    final List<Alert> journal = new ArrayList<>();
    final List<String> slurmCalls = new ArrayList<>();

    /** What slurmctld has of each job id, which the index may not know yet. */
    final Map<Long, Run> controller = new HashMap<>();

    final HealthPart scancelHealth = new HealthPart(HealthPart.Kind.SERVICE, "scancel", this::now);

    /** The epoch second at which the mail server takes a warning. */
    ToLongFunction<Alert> delivery = Alert::getTime;

    Step afterPrometheus = () -> {};
    Step beforeScancel = () -> {};
    Step afterScancel = () -> {};
    /** As with CEEMS, whose series go on from the job before, so that the step in which a job began is unknown. */
    boolean losesFirstStep;

    boolean shadow;
    long minute;

    private final Path directory;
    private final Map<String, List<LongToDoubleFunction>> gpus = new HashMap<>();
    private AlertSettings settings;
    private Enforcer enforcer;

    interface Step {
        void run() throws IOException, InterruptedException;
    }

    public FakeSite(Path directory) {
        this.directory = directory;
        index = new RunIndex(directory.resolve("index"), "test");
    }

    /** @param yaml what stands below the key waste */
    public FakeSite policy(String yaml) {
        try {
            Path file = Files.writeString(directory.resolve("weir.yaml"), "waste:\n" + yaml.indent(2));
            settings = AlertSettings.read(Config.load(AlertSettings.ALL, file, List.of()), ZONE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        restart();
        return this;
    }

    void restart() {
        enforcer = instance();
    }

    /** One that knows nothing but the journal. */
    Enforcer instance() {
        var sources = new Enforcer.Sources(index, Reporter.standard(), this, Duration.ZERO, this::delivered, this);
        return new Enforcer(settings, sources, new Journal(), shadow, scancelHealth, this::now);
    }

    /** A job that starts in this minute. */
    public Run.Builder job(long jobId) {
        return SampleRuns.running(jobId, second(minute), second(minute))
                .setPartition("gpu")
                .setQos("normal")
                .setTimeLimitMinutes(24 * 60L)
                .setGpus(1L);
    }

    public void start(Run.Builder job, LongToDoubleFunction... curves) {
        put(job);
        gpus.put(job.getRunKey(), List.of(curves));
    }

    public void put(Run.Builder run) {
        SampleRuns.put(index, run);
        controller.put(run.getJobId(), run.build());
    }

    /** Checks every five minutes, as the worker does by default. */
    public void runUntil(long end) throws InterruptedException {
        while (minute < end) {
            minute += 5;
            try {
                enforcer.checkRunningJobs(() -> true);
            } catch (IOException outage) {
                // The next try is the next check.
            }
        }
    }

    /** Returns what the worker adds to the journal if it looks for a due round at this minute. */
    public List<Alert> roundAt(long when) {
        minute = when;
        int before = journal.size();
        new PeriodicMail(settings, Reporter.standard(), index, new Journal(), this::now).appendIfDue();
        return List.copyOf(journal.subList(before, journal.size()));
    }

    public List<Alert> alerts(AlertKind kind) {
        return journal.stream().filter(alert -> alert.getKind() == kind).toList();
    }

    /** Such as "60 WARNED 7 8": the minute, the kind and the jobs of each alert. */
    List<String> timeline() {
        return journal.stream()
                .map(alert -> (alert.getTime() - MONDAY) / 60 + " " + alert.getKind()
                        + Alerts.lines(alert).stream()
                                .map(line -> " " + line.getSubject())
                                .collect(Collectors.joining()))
                .toList();
    }

    List<PolicyTrial.Outcome> trial(long fromMinute, long toMinute, boolean withLoaded)
            throws IOException, InterruptedException {
        var outcomes = new ArrayList<PolicyTrial.Outcome>();
        var trial = new PolicyTrial(settings, Reporter.standard(), index, withLoaded, outcomes::add);
        var period = new TimeRange(second(fromMinute), second(toMinute));
        if (settings.rules().watchesRunningJobs()) {
            trial.watchRunningJobs(period, this);
        }
        trial.reviewEndedRuns(period);
        return outcomes;
    }

    static long second(long minute) {
        return MONDAY + 60 * minute;
    }

    private Instant now() {
        return Instant.ofEpochSecond(second(minute));
    }

    @Override
    public Map<String, RunCurves> curves(List<Run> runs, long from, long to, long step)
            throws IOException, InterruptedException {
        var curves = new HashMap<String, RunCurves>();
        for (Run run : runs) {
            long origin = to - WatchedRun.inWholeSteps(to - Math.max(from, run.getStartTime()), step);
            var own = new ArrayList<GpuCurve>();
            for (LongToDoubleFunction gpu : gpus.getOrDefault(run.getRunKey(), List.of())) {
                double[] means = new double[(int) ((to - origin) / step)];
                Arrays.setAll(
                        means,
                        at -> mean(gpu, Math.max(origin + at * step, run.getStartTime()), origin + (at + 1) * step));
                if (losesFirstStep && origin < run.getStartTime()) {
                    means[0] = Double.NaN;
                }
                own.add(new GpuCurve("g1", String.valueOf(own.size()), origin, step, means, null));
            }
            curves.put(run.getRunKey(), new RunCurves(run, own, 120));
        }
        afterPrometheus.run();
        return curves;
    }

    private static double mean(LongToDoubleFunction gpu, long from, long to) {
        return LongStream.range((from - MONDAY) / 60, (to - MONDAY) / 60)
                .mapToDouble(gpu)
                .filter(Double::isFinite)
                .average()
                .orElse(Double.NaN);
    }

    @Override
    public Optional<Run> current(Run run) {
        slurmCalls.add("squeue " + run.getDisplayId());
        return Optional.ofNullable(controller.get(run.getJobId()))
                .filter(current -> current.getRunKey().equals(run.getRunKey()));
    }

    @Override
    public void cancel(Run run) throws IOException, InterruptedException {
        beforeScancel.run();
        slurmCalls.add("scancel " + run.getDisplayId());
        put(Run.newBuilder(run).setState("CANCELLED").setEndTime(second(minute)));
        afterScancel.run();
    }

    private Map<String, Long> delivered(Collection<Alert> warnings) {
        return warnings.stream()
                .filter(warning -> delivery.applyAsLong(warning) <= second(minute))
                .collect(Collectors.toMap(Alert::getId, delivery::applyAsLong, (one, same) -> one));
    }

    @Override
    public void close() {
        index.close();
    }

    private final class Journal implements AlertJournal {
        private final AlertHistory history = new AlertHistory();
        private int read;

        @Override
        public AlertHistory history() {
            return history;
        }

        @Override
        public void catchUp() {
            journal.subList(read, journal.size()).forEach(history::apply);
            read = journal.size();
        }

        @Override
        public boolean append(List<Alert> alerts) {
            if (alerts.isEmpty()) {
                return true;
            }
            boolean alone = read == journal.size();
            for (Alert alert : alone ? alerts : List.<Alert>of()) {
                alert.setId("alert/" + journal.size());
                alert.setTime(second(minute));
                alert.setShadow(shadow);
                journal.add(alert);
            }
            catchUp();
            return alone;
        }
    }
}
