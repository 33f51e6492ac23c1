package weir.connectors.runtime.retry;

import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** Repeats a call on the caller's thread. An interrupt ends the wait as in Kafka's clients: unchecked, with the flag set. */
public final class Retry {
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(50);

    /** One try. */
    public interface Call<T, E extends Exception> {
        T call() throws E, InterruptedException;
    }

    /** Decides between trying again and giving up. */
    public interface Policy {
        /** The pause after so many failures in a row, counting from 1; null to throw this one. */
        @Nullable
        Duration after(Exception failure, int failures);
    }

    private Retry() {}

    public static <T, E extends Exception> T call(Call<T, E> call, Policy policy) throws E {
        for (int failures = 1; ; failures++) {
            try {
                return call.call();
            } catch (InterruptedException e) {
                throw new InterruptException(e);
            } catch (Exception e) {
                Duration pause = policy.after(e, failures);
                if (pause == null) {
                    throw e;
                }
                pause(pause);
            }
        }
    }

    /** Returns whether the condition came true within the limit. */
    public static boolean until(BooleanSupplier condition, Duration limit) {
        long began = System.nanoTime();
        while (!condition.getAsBoolean()) {
            if (Duration.ofNanos(System.nanoTime() - began).compareTo(limit) > 0) {
                return false;
            }
            pause(BETWEEN_LOOKS);
        }
        return true;
    }

    public static void pause(Duration duration) {
        try {
            Thread.sleep(duration.toMillis());
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }
}
