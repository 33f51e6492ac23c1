package weir.streams.views.alerts;

import static java.util.Objects.requireNonNullElse;
import static java.util.Objects.requireNonNullElseGet;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Alert;

/** The state that follows from all the alerts so far. For one thread. */
public final class AlertHistory {
    private static final long HOUR = 3600;

    /** A running job can be missing from the index for a while, and must keep its warning. */
    private static final long KEPT_SECONDS = Duration.ofDays(30).toSeconds();

    /** What the rules have done about one run. */
    static final class RunState {
        /** Null once the run has used its GPUs again. */
        @Nullable
        Alert warning;

        long resumedTime;
        /** A cancellation that has begun, and whose outcome is not recorded. */
        @Nullable
        Alert cancelling;

        boolean cancelled;
        /** When scancel last failed. */
        long lastFailureTime;

        private long changed;
    }

    private final Map<String, RunState> runs = new HashMap<>();
    private final Map<String, Long> reportedUntil = new HashMap<>();
    private final Deque<Long> cancellations = new ArrayDeque<>();
    private long roundUntil;

    public void apply(Alert alert) {
        switch (alert.getKind()) {
            case WARNED -> change(alert, run -> run.warning = alert);
            case RESUMED ->
                change(alert, run -> {
                    run.warning = null;
                    run.resumedTime = alert.getEndTime();
                });
            case CANCELLING -> {
                cancellations.add(alert.getTime());
                change(alert, run -> {
                    run.cancelling = alert.getShadow() ? null : alert;
                    run.cancelled |= alert.getShadow();
                });
            }
            case CANCELLED ->
                change(alert, run -> {
                    run.cancelling = null;
                    run.cancelled = true;
                });
            case NOT_CANCELLED ->
                change(alert, run -> {
                    run.cancelling = null;
                    run.lastFailureTime = alert.getTime();
                });
            case REPORT ->
                reportedUntil.merge(requireNonNullElse(alert.getUserName(), ""), alert.getEndTime(), Math::max);
            case SUMMARY -> roundUntil = Math.max(roundUntil, alert.getEndTime());
            case OTHER -> {}
        }
    }

    /** The cancellations that were begun and have no outcome, as after a crash. */
    public List<Alert> openCancellations() {
        return runs.values().stream()
                .map(run -> run.cancelling)
                .filter(Objects::nonNull)
                .toList();
    }

    public boolean isCancelled(String runKey) {
        return state(runKey).cancelled;
    }

    /** The end of the period that the last round of periodic mail covered; 0 if there has been none. */
    public long roundUntil() {
        return roundUntil;
    }

    public int cancellationsInLastHour(long now) {
        cancellations.removeIf(time -> time <= now - HOUR);
        return cancellations.size();
    }

    public void forgetOld(Predicate<String> isUnfinished, long now) {
        runs.entrySet()
                .removeIf(run -> now - run.getValue().changed > KEPT_SECONDS && !isUnfinished.test(run.getKey()));
    }

    RunState state(String runKey) {
        return requireNonNullElseGet(runs.get(runKey), RunState::new);
    }

    long reportedUntil(String user) {
        return reportedUntil.getOrDefault(user, 0L);
    }

    private void change(Alert alert, Consumer<RunState> change) {
        for (String key : Alerts.runKeys(alert)) {
            RunState run = runs.computeIfAbsent(key, absent -> new RunState());
            // An export can be loaded twice.
            if (!alert.getImported() || alert.getTime() >= run.changed) {
                run.changed = alert.getTime();
                change.accept(run);
            }
        }
    }
}
