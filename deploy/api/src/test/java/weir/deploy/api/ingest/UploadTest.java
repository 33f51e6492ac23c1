package weir.deploy.api.ingest;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.reflect.Reflection;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.pace.LoadPace;
import weir.schemas.Events;
import weir.schemas.avro.Tick;

class UploadTest {
    @Test
    void eventForEveryPartitionIsSentAtOnce() {
        var calls = new ArrayList<String>();
        TopicLog log = Reflection.newProxy(TopicLog.class, (proxy, method, args) -> {
            calls.add(method.getName());
            return CompletableFuture.completedFuture(null);
        });
        var pace = new LoadPace(List::of, () -> Instant.EPOCH, pause -> {});

        new Upload(log, pace, "capture", null, () -> "lab", null, ZoneOffset.UTC)
                .append(Events.of("lab", 0, 0, new Tick()));

        assertThat(calls).containsExactly("appendToEveryPartition", "flush");
    }
}
