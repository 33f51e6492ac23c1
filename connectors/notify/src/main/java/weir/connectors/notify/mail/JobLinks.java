package weir.connectors.notify.mail;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;

/** Gives the address of a job's page, if the site has one. */
public interface JobLinks {
    JobLinks NONE = (cluster, jobId, owner) -> Optional.empty();

    Optional<String> link(String cluster, long jobId, @Nullable String owner);

    /** To the whole of an array, and otherwise to the attempt that the notice tells of, whatever has run since. */
    default Optional<String> link(ResolvedNotice resolved) {
        Run run = resolved.run();
        if (resolved.isArray()) {
            return link(run.getCluster(), resolved.leader(), run.getUserName());
        }
        return linkToAttempt(run.getCluster(), run.getJobId(), run.getUserName(), timeInAttempt(resolved));
    }

    /** @param time any epoch second in that attempt */
    default Optional<String> linkToAttempt(String cluster, long jobId, @Nullable String owner, long time) {
        return link(cluster, jobId, owner).map(page -> page + (page.contains("?") ? "&" : "?") + "run=" + time);
    }

    /** The page shows the last attempt submitted by then. A requeue submits the next one just before Slurm calls. */
    private static long timeInAttempt(ResolvedNotice resolved) {
        Run run = resolved.run();
        if (run.getSubmitTime() != null) {
            return run.getSubmitTime();
        }
        if (run.getStartTime() != null) {
            return run.getStartTime();
        }
        return resolved.time() - (resolved.isEnd() ? Math.max(1, requireNonNullElse(run.getElapsedSeconds(), 0L)) : 0);
    }
}
