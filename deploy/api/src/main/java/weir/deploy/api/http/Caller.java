package weir.deploy.api.http;

import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;

/**
 * Who sent a request, and so whose jobs its answer may hold.
 *
 * @param user null if the caller is no single user
 * @param link the one job that a signed link opens; null for every other caller
 */
public record Caller(
        boolean isAdmin,
        boolean seesAll,
        @Nullable String user,
        @Nullable Long uid,
        @Nullable Link link) {
    public static final Caller ADMIN = new Caller(true, true, null, null, null);
    public static final Caller EVERYONE = new Caller(false, true, null, null, null);
    static final Caller NOBODY = new Caller(false, false, null, null, null);

    /** A job, with the tasks or components that it leads. The owner is part of it because job ids come round again. */
    public record Link(String cluster, long jobId, String owner) {
        boolean opens(Run run) {
            Long id = jobId;
            return cluster.equals(run.getCluster())
                    && owner.equals(requireNonNullElse(run.getUserName(), ""))
                    && (id.equals(run.getJobId()) || id.equals(run.getArrayJobId()) || id.equals(run.getHetJobId()));
        }
    }

    public static Caller of(Context request) {
        return requireNonNullElse(request.attribute(Caller.class.getName()), NOBODY);
    }

    /** Whether the caller may see everything of this user's, such as their totals. An unknown owner is nobody's. */
    public boolean maySeeUser(@Nullable String owner) {
        return seesAll || (user != null && user.equals(owner));
    }

    public boolean maySee(Run run) {
        if (link != null && link.opens(run)) {
            return true;
        }
        return maySeeUser(run.getUserName()) || (run.getUserName() == null && uid != null && uid.equals(run.getUid()));
    }
}
