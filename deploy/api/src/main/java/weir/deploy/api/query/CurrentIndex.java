package weir.deploy.api.query;

import io.javalin.http.Context;
import weir.connectors.runtime.text.Words;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.RequestMemory;
import weir.streams.views.index.IndexFollower;
import weir.streams.views.index.RunIndex;

/** The run index as routes use it. */
public record CurrentIndex(IndexFollower follower) {
    /** The index, or a refusal while its answers would be of the past. */
    public RunIndex current() {
        long behind = follower.behindStart();
        if (behind > 0) {
            throw ApiException.unavailable("Weir is reading its query index, " + Words.count(behind, "record")
                    + " to go; try again in a moment");
        }
        return follower.index();
    }

    public GatheredRuns gatherFor(Context request) {
        return new GatheredRuns(current(), RequestMemory.of(request));
    }
}
