package weir.streams.store;

import java.util.List;
import java.util.function.Function;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.kstream.KStream;
import org.apache.kafka.streams.kstream.Named;
import org.apache.kafka.streams.kstream.Produced;
import org.jspecify.annotations.Nullable;
import weir.schemas.Topic;
import weir.schemas.serde.TopicSerdes;

/** Sends some of a step's mixed results to a topic. */
public final class Outlet {
    private Outlet() {}

    /** @param pick gives the record for a result that belongs on this topic, else null */
    public static <R, V extends SpecificRecord> void to(
            KStream<String, R> results,
            Topic<V> topic,
            TopicSerdes serdes,
            String name,
            Function<R, @Nullable KeyValue<String, V>> pick) {
        results.<String, V>flatMap(
                        (key, result) -> {
                            var picked = pick.apply(result);
                            return picked == null ? List.of() : List.of(picked);
                        },
                        Named.as("pick-" + name))
                .to(
                        topic.name(),
                        Produced.with(Serdes.String(), serdes.of(topic)).withName("to-" + name));
    }
}
