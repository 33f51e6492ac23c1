package weir.connectors.runtime.status;

import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * A figure for the status or the metrics that comes from Kafka or a disk, and so may take for ever. It is measured on a
 * thread of its own, once at a time however many ask. Callers wait until that measurement is some seconds old, and
 * then take the last one if it is recent. Thread-safe.
 */
public final class SlowFigure<T> {
    private static final Duration PATIENCE = Duration.ofSeconds(2);
    private static final Duration RECENT = Duration.ofMinutes(2);

    private record Measured<T>(Optional<T> value, long nanos) {}

    private record Attempt<T>(FutureTask<Optional<T>> task, long deadline) {}

    private final Supplier<Optional<T>> measure;
    private final Duration patience;
    private volatile Measured<T> last = new Measured<>(Optional.empty(), System.nanoTime());
    private @Nullable Attempt<T> attempt;

    /** @param measure gives nothing if the figure cannot be had */
    public SlowFigure(Supplier<Optional<T>> measure) {
        this(measure, PATIENCE);
    }

    SlowFigure(Supplier<Optional<T>> measure, Duration patience) {
        this.measure = measure;
        this.patience = patience;
    }

    /** Empty while the figure is unknown. */
    public Optional<T> get() {
        Attempt<T> current = underWay();
        try {
            return current.task().get(current.deadline() - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            Measured<T> known = last;
            return known.value().filter(any -> System.nanoTime() - known.nanos() < RECENT.toNanos());
        } catch (ExecutionException e) {
            LoggerFactory.getLogger(SlowFigure.class).debug("A figure could not be measured", e);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
        return Optional.empty();
    }

    private synchronized Attempt<T> underWay() {
        if (attempt == null || attempt.task().isDone()) {
            var task = new FutureTask<>(() -> {
                Optional<T> value = measure.get();
                last = new Measured<>(value, System.nanoTime());
                return value;
            });
            var thread = new Thread(task, "weir-measure");
            thread.setDaemon(true);
            thread.start();
            attempt = new Attempt<>(task, System.nanoTime() + patience.toNanos());
        }
        return attempt;
    }
}
