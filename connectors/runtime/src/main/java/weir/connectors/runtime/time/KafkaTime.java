package weir.connectors.runtime.time;

import java.lang.reflect.Field;
import java.time.InstantSource;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.Utils;
import org.slf4j.LoggerFactory;

/**
 * Gives Kafka's code in this process another clock than the host's. Kafka measures its intervals by the time of day, so
 * for as long as a step back Streams does not commit, and the clients send no heartbeat and fetch no metadata.
 */
public final class KafkaTime implements Time {
    private static final KafkaTime INSTANCE = new KafkaTime();

    private volatile InstantSource clock = InstantSource.system();

    private KafkaTime() {}

    /** Call it while no Kafka client is open, since each keeps the time that it was made with. */
    public static void follow(InstantSource clock) {
        INSTANCE.clock = clock;
        if (INSTANCE.equals(Time.SYSTEM)) {
            return;
        }
        // The clients take no clock as an argument, and only Unsafe can set an interface's constant.
        try {
            Class<?> type = Class.forName("sun.misc.Unsafe");
            Field singleton = type.getDeclaredField("theUnsafe");
            singleton.setAccessible(true);
            Object unsafe = singleton.get(null);
            Field constant = Time.class.getField("SYSTEM");
            type.getMethod("putObjectVolatile", Object.class, long.class, Object.class)
                    .invoke(
                            unsafe,
                            type.getMethod("staticFieldBase", Field.class).invoke(unsafe, constant),
                            type.getMethod("staticFieldOffset", Field.class).invoke(unsafe, constant),
                            INSTANCE);
        } catch (ReflectiveOperationException e) {
            LoggerFactory.getLogger(KafkaTime.class)
                    .warn("This Java keeps Kafka on the host's clock, so restart Weir if that is ever set back", e);
        }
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
