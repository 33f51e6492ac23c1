package weir.connectors.notify.alerts;

import io.prometheus.metrics.core.metrics.Counter;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.temporal.ChronoUnit;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.text.Words;
import weir.connectors.runtime.worker.BatchWorker;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.streams.views.alerts.AlertSettings;
import weir.streams.views.alerts.Enforcer;
import weir.streams.views.alerts.GpuSampler;
import weir.streams.views.alerts.IdleCheck;
import weir.streams.views.alerts.JobCanceller;
import weir.streams.views.alerts.PeriodicMail;
import weir.streams.views.index.IndexFollower;
import weir.streams.views.report.Reporter;

/** Applies the rules against waste, on the one instance that holds the lease. */
public final class AlertWorker {
    private static final Duration POLL = Duration.ofMillis(200);
    private static final Duration INDEX_TIMEOUT = Duration.ofSeconds(5);

    /**
     * @param gpus null without a Prometheus
     * @param delay how far Prometheus lags behind the present
     */
    public record Sources(
            IndexFollower index,
            Reporter reporter,
            @Nullable GpuSampler gpus,
            Duration delay,
            JobCanceller slurm) {}

    private record LastCheck(Instant time, int watched, int withoutData, int warned, int heldBack) {}

    private static final String CHECK = "idle-check";
    private static final String SCANCEL = "scancel";

    private final Supplier<AlertSettings> settings;
    private final Sources sources;
    private final boolean shadow;
    private final TopicLog log;
    private final Clock clock;
    private final Monitoring monitoring;
    private final BatchWorker<Alert> relay;
    private final Counter written;
    private volatile @Nullable LastCheck last;

    /** @param settings gives the same object until a reload */
    public AlertWorker(
            Supplier<AlertSettings> settings,
            Sources sources,
            boolean shadow,
            TopicLog log,
            Clock clock,
            Monitoring monitoring) {
        this.settings = settings;
        this.sources = sources;
        this.shadow = shadow;
        this.log = log;
        this.clock = clock;
        this.monitoring = monitoring;
        relay = BatchWorker.forEach(
                () -> log.join(log.topics().alerts(), "alerts"), new AlertRelay(log, clock)::pass, clock);
        written = monitoring.newCounter(
                "weir_waste_alerts_total",
                "Running jobs that were warned, resumed or cancelled, and periodic mails, by rule.",
                "kind",
                "rule");
        monitoring.gauges(
                "weir_idle_check_jobs",
                "Running GPU jobs at the last check for idle GPUs.",
                values -> Optional.ofNullable(last).ifPresent(check -> {
                    values.add(check.watched(), "watched");
                    values.add(check.withoutData(), "without_data");
                    values.add(check.warned(), "warned");
                    values.add(check.heldBack(), "over_cap");
                }),
                "state");
        monitoring.gauges(
                "weir_idle_check_timestamp_seconds",
                "When the last check for idle GPUs succeeded here.",
                values -> Optional.ofNullable(last)
                        .ifPresent(check -> values.add((double) check.time().getEpochSecond())));
        monitoring.status("waste rules", this::describe);
    }

    /** Competes for the lease, and passes alerts on to the outbox while it holds it. */
    public void contend() throws InterruptedException {
        // The first turn looks at the journal too, since a round may have passed while Weir was down.
        LocalDate lastRound = LocalDate.MIN;
        for (; ; Thread.sleep(POLL.toMillis())) {
            AlertSettings policy = settings.get();
            LocalDate round = policy.calendar().latestBeforeToday(clock.instant());
            if (!policy.rules().isEmpty()) {
                relay.runWhile(this::isEnabled);
            } else if (!round.equals(lastRound)) {
                // With no rule enabled this only records the round as empty, for which no lease is needed.
                try (var journal = new TopicJournal(log, shadow, clock, this::count)) {
                    periodicMail(policy, journal).appendIfDue();
                }
                lastRound = round;
            }
        }
    }

    public void run() throws InterruptedException {
        while (true) {
            relay.lease().await();
            try (var journal = new TopicJournal(log, shadow, clock, this::count)) {
                var receipts = new WarningReceipts(log, shadow);
                while (relay.lease().isHeld()) {
                    enforce(settings.get(), journal, receipts);
                }
            }
        }
    }

    /** Returns when the lease has gone or the configuration is reloaded. */
    @SuppressWarnings("ReferenceEquality") // Rules cannot be compared, so every reload counts as a change.
    private void enforce(AlertSettings policy, TopicJournal journal, WarningReceipts receipts)
            throws InterruptedException {
        BooleanSupplier inCharge = () -> relay.lease().isHeld() && settings.get() == policy;
        HealthPart slurm = policy.rules().cancels()
                ? monitoring.health().part(HealthPart.Kind.SERVICE, SCANCEL)
                : new HealthPart(HealthPart.Kind.SERVICE, SCANCEL, clock);
        var enforcer = new Enforcer(
                policy,
                new Enforcer.Sources(
                        sources.index().index(),
                        sources.reporter(),
                        sources.gpus(),
                        sources.delay(),
                        receipts,
                        sources.slurm()),
                journal,
                shadow,
                slurm,
                clock);
        PeriodicMail mail = periodicMail(policy, journal);
        Instant checked = Instant.EPOCH;
        try {
            for (; inCharge.getAsBoolean(); Thread.sleep(POLL.toMillis())) {
                boolean checkIsDue = policy.rules().watchesRunningJobs()
                        && Duration.between(checked, clock.instant()).abs().toSeconds() >= policy.interval();
                if (checkIsDue && isIndexCurrent()) {
                    checked = clock.instant();
                    check(enforcer, inCharge);
                }
                if (mail.isDue() && isIndexCurrent()) {
                    mail.appendIfDue();
                }
            }
        } finally {
            last = null;
            monitoring.removeUpstream(CHECK);
            monitoring.health().remove(HealthPart.Kind.SERVICE, SCANCEL);
        }
    }

    private PeriodicMail periodicMail(AlertSettings policy, TopicJournal journal) {
        return new PeriodicMail(policy, sources.reporter(), sources.index().index(), journal, clock);
    }

    private void check(Enforcer enforcer, BooleanSupplier inCharge) throws InterruptedException {
        // No back-off, since the next check is the retry.
        Upstream prometheus = monitoring.upstream(CHECK, new Backoff(Duration.ZERO, Duration.ZERO));
        try {
            Enforcer.Checked checked = enforcer.checkRunningJobs(inCharge);
            IdleCheck.Result result = checked.result();
            last = new LastCheck(
                    clock.instant().truncatedTo(ChronoUnit.SECONDS),
                    result.watched(),
                    result.withoutData(),
                    result.warned(),
                    checked.heldBack());
            prometheus.answered();
        } catch (IOException e) {
            prometheus.failed(String.valueOf(e.getMessage()));
        }
    }

    private boolean isIndexCurrent() throws InterruptedException {
        return sources.index().behindStart() == 0 && sources.index().awaitCaughtUp(INDEX_TIMEOUT);
    }

    private boolean isEnabled() {
        return !settings.get().rules().isEmpty();
    }

    private void count(Alert alert) {
        String kind = alert.getKind().name().toLowerCase(Locale.ROOT);
        if (alert.getKind() != AlertKind.SUMMARY) {
            alert.getFindings()
                    .forEach(finding -> written.labelValues(kind, finding.getRule())
                            .inc(
                                    alert.getKind() == AlertKind.REPORT
                                            ? 1
                                            : finding.getLines().size()));
        }
    }

    private @Nullable String describe() {
        AlertSettings policy = settings.get();
        if (policy.rules().isEmpty()) {
            return null;
        }
        var line = new StringJoiner("; ").add(String.join(", ", policy.rules().names()));
        LastCheck check = last;
        if (!relay.lease().isHeld()) {
            line.add("standing by");
        }
        if (check != null) {
            line.add("checked " + Words.count(check.watched(), "GPU job") + " at " + check.time() + ": "
                    + check.warned() + " warned, " + check.withoutData() + " without data"
                    + (check.heldBack() == 0
                            ? ""
                            : ", " + check.heldBack() + " not cancelled because of waste.cancel.per-hour"));
        }
        if (policy.rules().reviewsEndedRuns()) {
            line.add("the next mail goes at "
                    + policy.calendar().due(policy.calendar().next(clock.instant())));
        }
        return line.toString();
    }
}
