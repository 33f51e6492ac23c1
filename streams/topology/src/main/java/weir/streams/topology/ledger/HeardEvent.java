package weir.streams.topology.ledger;

import weir.schemas.avro.Event;
import weir.schemas.avro.LoggedEvent;
import weir.streams.fold.JobFold;

/** An event about one job, read and ready to be folded. Folding uses its reading up. */
record HeardEvent(LoggedEvent logged, Event event, JobFold.Reading reading) {
    HeardEvent(LoggedEvent logged, Event event) {
        this(logged, event, new JobFold.Reading(event, logged.getOffset()));
    }

    HeardEvent readAgain() {
        return new HeardEvent(logged, event);
    }

    boolean isOfSameJob(HeardEvent other) {
        return event.getJobId() == other.event.getJobId() && event.getCluster().equals(other.event.getCluster());
    }
}
