package weir.connectors.notify.outbox;

import static java.util.Objects.requireNonNullElseGet;

import com.google.common.util.concurrent.Futures;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.FutureTask;
import java.util.function.Supplier;
import weir.connectors.notify.outbox.DeliveryChannel.Draft;

/** Has the next messages written while the connections wait for the server. Callers take turns. */
final class Drafts {
    private final DeliveryChannel channel;
    private final Executor writer;
    private Map<String, FutureTask<Draft>> ahead = new HashMap<>();

    Drafts(DeliveryChannel channel, Executor writer) {
        this.channel = channel;
        this.writer = writer;
    }

    /** The supplier writes the message itself if nobody has begun to. Only the drafts of the upcoming ones are kept. */
    Supplier<Draft> take(QueuedMessage queued, List<QueuedMessage.Single> upcoming) {
        FutureTask<Draft> written =
                queued instanceof QueuedMessage.Single single ? ahead.remove(single.outgoingId) : null;
        Map<String, FutureTask<Draft>> earlier = ahead;
        ahead = new HashMap<>();
        for (QueuedMessage.Single single : upcoming) {
            ahead.computeIfAbsent(
                    single.outgoingId, id -> requireNonNullElseGet(earlier.remove(id), () -> begin(single)));
        }
        earlier.values().forEach(unwanted -> unwanted.cancel(false));
        FutureTask<Draft> task = requireNonNullElseGet(written, () -> task(queued));
        return () -> {
            task.run();
            return Futures.getUnchecked(task);
        };
    }

    private FutureTask<Draft> begin(QueuedMessage queued) {
        FutureTask<Draft> task = task(queued);
        writer.execute(task);
        return task;
    }

    private FutureTask<Draft> task(QueuedMessage queued) {
        return new FutureTask<>(() -> queued.write(channel));
    }
}
