package weir.streams.dispatch;

import weir.schemas.avro.Lookup;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Rejected;
import weir.schemas.avro.Run;
import weir.streams.avro.GroupItem;

/** What a step of the dispatcher decided. */
sealed interface Order {
    record LookUp(String key, Lookup lookup) implements Order {}

    record FetchStatistics(Run run) implements Order {}

    record Send(Outgoing outgoing) implements Order {}

    record Regroup(String group, GroupItem item) implements Order {}

    record Reject(Rejected rejected) implements Order {}
}
