package weir.connectors.runtime.time;

import java.time.InstantSource;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;

/**
 * The steady clock for Kafka Streams and the broker. They measure intervals by the time of day, so on the host's clock
 * Streams would not commit for as long as a step back.
 */
public final class KafkaTime implements Time {
    private final SteadyClock clock;

    private KafkaTime(SteadyClock clock) {
        this.clock = clock;
    }

    /** Kafka keeps the host's time beside any other kind of clock, which may jump or stand still. */
    public static Time of(InstantSource clock) {
        return clock instanceof SteadyClock steady ? new KafkaTime(steady) : Time.SYSTEM;
    }

    @Override
    public long milliseconds() {
        return clock.millis();
    }

    @Override
    public long nanoseconds() {
        return System.nanoTime();
    }

    @Override
    public void sleep(long millis) {
        Utils.sleep(millis);
    }
}
