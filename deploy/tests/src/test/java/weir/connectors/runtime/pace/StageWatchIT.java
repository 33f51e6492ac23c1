package weir.connectors.runtime.pace;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.KafkaCalls;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Lookup;

class StageWatchIT {
    @Test
    void recordsThatKafkaHasDeletedAreNotLeftToDo() {
        try (var weir = TestWeir.create().roles(ServiceRole.AGENT).start()) {
            var log = weir.log();
            var topic = weir.topics().accountingRequests();
            for (long job = 1; job <= 10; job++) {
                log.append(topic, "lab/" + job, new Lookup("lab", job, false, 0L));
            }
            var watch = new StageWatch(log);
            watch.addApplication("a reader", () -> "never-committed", topic);
            assertThat(watch.look()).extracting(Stage::left).containsExactly(10L);

            KafkaCalls.await(log.admin()
                    .deleteRecords(Map.of(log.partitionsOf(topic).get(0), RecordsToDelete.beforeOffset(7)))
                    .all());

            assertThat(watch.look()).extracting(Stage::left).containsExactly(3L);
        }
    }
}
