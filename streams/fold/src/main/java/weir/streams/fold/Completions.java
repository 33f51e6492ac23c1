package weir.streams.fold;

import java.util.List;
import weir.schemas.avro.Event;
import weir.schemas.slurm.JobState;
import weir.streams.avro.Facts;
import weir.streams.avro.Phase;

/** The habits that all of Slurm's jobcomp plugins share. */
final class Completions {
    private Completions() {}

    /**
     * Places a finish record.
     *
     * @param facts the record's other fields, with an empty node list if it had none
     */
    static List<Claim> of(Event event, JobState state, long submit, long start, long end, Facts facts) {
        var ended = Authority.JOBCOMP.rank(Phase.ENDED, event);
        if (state == JobState.RESIZING) {
            // Its start and end are both the time of the resize, so it tells nothing of when the closed row began.
            var closing = new Facts();
            closing.setState(state.name());
            closing.setEndTime(end);
            facts.setNodeList(null);
            facts.setNodes(null);
            facts.setCpus(null);
            facts.setAllocTres(null);
            return List.of(
                    new Claim(Identities.row(submit, null), Authority.JOBCOMP.rank(Phase.RUNNING, event), facts),
                    new Claim(Identities.closedByResize(end, null), ended, closing));
        }
        // A requeued job is pending again by the time its record is written.
        facts.setState((state == JobState.PENDING ? JobState.REQUEUED : state).name());
        facts.setEndTime(end);
        if ("".equals(facts.getNodeList())) {
            // It never ran. Its start is a copy of its end, and its limit the partition's.
            facts.setStartTime(0L);
            facts.setTimeLimit(null);
            facts.setNodes(null);
            return List.of(new Claim(Identities.row(submit, null), ended, facts));
        }
        facts.setStartTime(start);
        return List.of(new Claim(Identities.rowOrResizedAt(submit, null, start), ended, facts));
    }
}
