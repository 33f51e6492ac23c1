package weir.streams.topology.store;

import java.util.Objects;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.kafka.streams.processor.api.Processor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.ProcessorSupplier;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.StoreBuilder;
import org.jspecify.annotations.Nullable;

/** A processor with its stores, made afresh each time its task starts, so that its fields can be final. */
public final class StatefulProcessor<I, O> implements ProcessorSupplier<String, I, String, O> {
    private final Set<StoreBuilder<?>> stores;
    private final Function<ProcessorContext<String, O>, Consumer<Record<String, I>>> start;

    private StatefulProcessor(
            Set<StoreBuilder<?>> stores, Function<ProcessorContext<String, O>, Consumer<Record<String, I>>> start) {
        this.stores = stores;
        this.start = start;
    }

    public static <I, O> StatefulProcessor<I, O> of(
            Set<StoreBuilder<?>> stores, Function<ProcessorContext<String, O>, Consumer<Record<String, I>>> start) {
        return new StatefulProcessor<>(stores, start);
    }

    @Override
    public Set<StoreBuilder<?>> stores() {
        return stores;
    }

    @Override
    public Processor<String, I, String, O> get() {
        return new Processor<>() {
            private @Nullable Consumer<Record<String, I>> started;

            @Override
            public void init(ProcessorContext<String, O> context) {
                started = start.apply(context);
            }

            @Override
            public void process(Record<String, I> record) {
                Objects.requireNonNull(started).accept(record);
            }
        };
    }
}
