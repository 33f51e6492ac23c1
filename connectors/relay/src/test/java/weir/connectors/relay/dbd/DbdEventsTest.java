package weir.connectors.relay.dbd;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Map;
import java.util.Set;
import org.apache.avro.Schema;
import org.junit.jupiter.api.Test;
import weir.schemas.avro.DbdJobComplete;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.DbdJobSuspend;
import weir.schemas.avro.DbdStepComplete;
import weir.schemas.avro.DbdStepStart;

class DbdEventsTest {
    private static final Set<String> FILLED_IN = Set.of(
            "protocol_version",
            "db_index",
            "user_name",
            "group_name",
            "qos_name",
            "tres_names",
            "usage",
            "usage_in",
            "usage_out",
            "consumed_energy_joules",
            "average_cpu_kilohertz");

    /** Fields are copied by name, so one that is spelt differently would stay empty. */
    @Test
    void everyFieldOfAnEventHasItsNameOnTheWire() {
        Map.of(
                        MessageType.JOB_START, DbdJobStart.getClassSchema(),
                        MessageType.JOB_COMPLETE, DbdJobComplete.getClassSchema(),
                        MessageType.JOB_SUSPEND, DbdJobSuspend.getClassSchema(),
                        MessageType.STEP_START, DbdStepStart.getClassSchema(),
                        MessageType.STEP_COMPLETE, DbdStepComplete.getClassSchema())
                .forEach((type, schema) -> assertThat(type.layout().fields())
                        .as(type.name())
                        .extracting(Layout.Field::name)
                        .containsAll(schema.getFields().stream()
                                .map(Schema.Field::name)
                                .filter(name -> !FILLED_IN.contains(name))
                                .toList()));
    }
}
