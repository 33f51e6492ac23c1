package weir.deploy.server.service;

import java.util.Iterator;
import java.util.List;
import weir.schemas.JobRef;
import weir.schemas.avro.Run;
import weir.streams.topology.dispatch.PastRuns;
import weir.streams.views.index.IndexFollower;
import weir.streams.views.index.RunQuery;

/** The query index as the dispatcher uses it. */
record IndexedRuns(IndexFollower follower) implements PastRuns {
    @Override
    public List<Run> attemptsUntil(String cluster, long jobId, long time, int most) {
        return follower.index().attemptsUntil(cluster, jobId, time, most);
    }

    @Override
    public Iterator<Run> ofId(long id) {
        return follower.index().query(RunQuery.of(List.of(JobRef.of(id))));
    }

    @Override
    public boolean isWhole() {
        return follower.behindStart() == 0;
    }
}
