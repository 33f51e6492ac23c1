package weir.streams.fold;

import java.util.List;
import weir.schemas.avro.Event;
import weir.schemas.avro.JobcompRecord;

/** Reads the records of jobcomp/kafka. */
final class JobcompClaims {
    private JobcompClaims() {}

    static List<Claim> of(Event event, JobcompRecord record) {
        throw new IllegalArgumentException("no fold for " + record.getClass().getSimpleName() + event.getJobId());
    }
}
