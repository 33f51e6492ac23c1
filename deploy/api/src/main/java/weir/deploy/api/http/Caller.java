package weir.deploy.api.http;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.javalin.http.Context;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Run;
import weir.streams.views.accounts.AccountTrees;
import weir.streams.views.accounts.Viewer;
import weir.streams.views.index.RunQuery;

/**
 * Who sent a request, and so whose jobs its answer may hold.
 *
 * @param user null if the caller is no single user
 * @param link the one job that a signed link opens; null for every other caller
 * @param accounts as they are at each question, so that a long request does not outlast a coordinator's role
 */
public record Caller(
        boolean isAdmin,
        boolean seesAll,
        @Nullable String user,
        @Nullable Long uid,
        @Nullable Link link,
        AccountTrees accounts)
        implements Viewer {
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

    /** One who coordinates no account. */
    public Caller(boolean isAdmin, boolean seesAll, @Nullable String user, @Nullable Long uid, @Nullable Link link) {
        this(isAdmin, seesAll, user, uid, link, new AccountTrees());
    }

    public static Caller of(Context request) {
        return requireNonNullElse(request.attribute(Caller.class.getName()), NOBODY);
    }

    /** Whether the caller may see everything of this user's, such as their totals. An unknown owner is nobody's. */
    public boolean maySeeUser(@Nullable String owner) {
        return seesAll || (user != null && user.equals(owner));
    }

    @Override
    public boolean maySeeAccount(String cluster, @Nullable String account) {
        return seesAll
                || (user != null && account != null && accounts.of(cluster).isCoordinatedBy(user, account));
    }

    @Override
    public boolean maySee(String cluster, @Nullable String owner, @Nullable String account) {
        return maySeeUser(owner) || maySeeAccount(cluster, account);
    }

    public boolean maySee(Run run) {
        if (link != null && link.opens(run)) {
            return true;
        }
        return maySee(run.getCluster(), run.getUserName(), run.getAccount())
                || (run.getUserName() == null && uid != null && uid.equals(run.getUid()));
    }

    /** Whether Slurm has made the caller a coordinator of any account. */
    public boolean isCoordinator() {
        return user != null && accounts.isCoordinator(user);
    }

    /** The same query over the runs that the caller may see. Where it can, it reads only their owners' lists. */
    public RunQuery visible(RunQuery query) {
        boolean anyOwner =
                seesAll || isCoordinator() || (link != null && link.owner().isEmpty());
        if (anyOwner || !query.users().isEmpty()) {
            return query.where(this::maySee);
        }
        Set<String> owners = Stream.of(user, uid, link == null ? null : link.owner())
                .filter(Objects::nonNull)
                .map(String::valueOf)
                .collect(toSet());
        return query.byUsers(owners).where(this::maySee);
    }

    Caller knowing(AccountTrees trees) {
        return new Caller(isAdmin, seesAll, user, uid, link, trees);
    }
}
