package weir.connectors.runtime.log;

import java.time.Duration;
import java.util.concurrent.TimeUnit;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.errors.InterruptException;
import org.jspecify.annotations.Nullable;

/** One thread's appends that Kafka has yet to answer, and the first that it refused. */
final class PendingSends {
    private int count;
    private @Nullable Exception failure;

    synchronized void add() {
        count++;
    }

    synchronized void answer(@Nullable Exception refusal) {
        if (failure == null) {
            failure = refusal;
        }
        if (--count == 0) {
            notifyAll();
        }
    }

    synchronized void awaitAll() {
        try {
            while (count > 0) {
                wait();
            }
        } catch (InterruptedException e) {
            throw new InterruptException(e);
        }
    }

    synchronized boolean awaitUninterruptibly(Duration limit) {
        boolean interrupted = false;
        long deadline = System.nanoTime() + limit.toNanos();
        while (count > 0 && System.nanoTime() < deadline) {
            try {
                TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
            } catch (InterruptedException e) {
                interrupted = true;
            }
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
        return count == 0;
    }

    synchronized void throwFailure() {
        Exception refusal = failure;
        failure = null;
        if (refusal != null) {
            throw new KafkaException("Kafka did not take a record: " + refusal.getMessage(), refusal);
        }
    }
}
