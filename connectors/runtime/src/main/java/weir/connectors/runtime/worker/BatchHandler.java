package weir.connectors.runtime.worker;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import weir.connectors.runtime.log.TopicRecord;

/** What is particular to one {@link BatchWorker}. It holds the entries in hand, and is replaced when partitions are taken away. */
public interface BatchHandler<V> {
    /** How many more entries it takes now. The rest wait in the topic, which bounds memory. */
    int room();

    /** Each must in the end be reported to {@link GroupConsumer#done}. */
    void add(List<TopicRecord<V>> entries);

    /** Whether a batch waits to be served. It is asked whenever no more entries come or fit, also during an outage. */
    boolean isReady();

    /** Takes a turn of the throttle and returns zero, or takes none and returns the time until the next. */
    default Duration takeTurn() {
        return Duration.ZERO;
    }

    /**
     * Makes one call.
     *
     * @return whether that shows the outside service to be working
     * @throws IOException for an outage; the handler keeps what it has not finished
     */
    boolean serve() throws IOException, InterruptedException;

    /** Ends any calls on other threads, before partitions go to another instance. It may be called twice. */
    default void endCalls() {}
}
