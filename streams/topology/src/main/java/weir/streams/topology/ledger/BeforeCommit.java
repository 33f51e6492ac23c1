package weir.streams.topology.ledger;

import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.kafka.common.header.internals.RecordHeaders;
import org.apache.kafka.streams.processor.StateStore;
import org.apache.kafka.streams.processor.StateStoreContext;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.internals.InternalProcessorContext;
import org.apache.kafka.streams.processor.internals.ProcessorRecordContext;
import org.apache.kafka.streams.state.StoreBuilder;
import org.apache.kafka.streams.state.internals.CacheFlushListener;
import org.apache.kafka.streams.state.internals.CachedStateStore;

/**
 * Lets a processor gather records in memory, and deal with them in the transaction that commits their offsets.
 *
 * <p>Streams calls a processor before a commit only to flush a store's cache, so this is a store that holds nothing and
 * has the interface of a cache. That interface is internal to Streams. The public way, a logged store of the waiting
 * records, would write each of them to Kafka twice more. The stores that the processor writes to must have no cache of
 * their own, which might be flushed first.
 */
final class BeforeCommit implements StateStore, CachedStateStore<Void, Void> {
    private static final Runnable NOTHING = () -> {};

    private final String name;
    private Runnable action = NOTHING;
    private boolean open;

    private BeforeCommit(String name) {
        this.name = name;
    }

    static StoreBuilder<BeforeCommit> store(String name) {
        return new Builder(name);
    }

    /**
     * To be called as the processor starts. The action may forward records, and write to the processor's stores.
     *
     * @return whether this processor is still the task's. When Streams revives a task, it keeps the old one's punctuators.
     */
    static BooleanSupplier run(ProcessorContext<?, ?> context, String store, Runnable action) {
        var internal = (InternalProcessorContext<?, ?>) context;
        var node = internal.currentNode();
        Runnable asTheProcessor = () -> {
            var formerNode = internal.currentNode();
            var formerRecord = internal.recordContext();
            internal.setCurrentNode(node);
            internal.setRecordContext(
                    new ProcessorRecordContext(context.currentSystemTimeMs(), -1, -1, null, new RecordHeaders()));
            try {
                action.run();
            } finally {
                internal.setCurrentNode(formerNode);
                internal.setRecordContext(formerRecord);
            }
        };
        BeforeCommit hook = context.getStateStore(store);
        hook.action = asTheProcessor;
        return () -> hook.action.equals(asTheProcessor);
    }

    @Override
    public void flushCache() {
        action.run();
    }

    /** The task is about to start afresh from its last commit, with a new processor. */
    @Override
    public void clearCache() {
        action = NOTHING;
    }

    @Override
    public boolean setFlushListener(CacheFlushListener<Void, Void> listener, boolean sendOldValues) {
        return false;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public void init(StateStoreContext context, StateStore root) {
        context.register(root, (key, value) -> {});
        open = true;
    }

    @Override
    public void close() {
        action = NOTHING;
        open = false;
    }

    @Override
    public boolean persistent() {
        return false;
    }

    @Override
    public boolean isOpen() {
        return open;
    }

    private record Builder(String name) implements StoreBuilder<BeforeCommit> {
        @Override
        public BeforeCommit build() {
            return new BeforeCommit(name);
        }

        @Override
        public StoreBuilder<BeforeCommit> withCachingEnabled() {
            return this;
        }

        @Override
        public StoreBuilder<BeforeCommit> withCachingDisabled() {
            return this;
        }

        @Override
        public StoreBuilder<BeforeCommit> withLoggingEnabled(Map<String, String> config) {
            return this;
        }

        @Override
        public StoreBuilder<BeforeCommit> withLoggingDisabled() {
            return this;
        }

        @Override
        public Map<String, String> logConfig() {
            return Map.of();
        }

        @Override
        public boolean loggingEnabled() {
            return false;
        }
    }
}
