package weir.deploy.api.http;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.javalin.http.Context;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.accounts.AccountTrees;
import weir.streams.views.accounts.Viewer;
import weir.streams.views.index.RunQuery;

/**
 * Who sent a request, and so whose jobs its answer may hold.
 *
 * @param user null if the caller is no single user
 * @param link what signed links open; null for every other caller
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

    /**
     * A job, with the tasks or components that it leads. The owner is part of it because job ids come round again.
     *
     * @param others the links of other mails that the same browser has followed
     */
    public record Link(String cluster, long jobId, String owner, List<Link> others) {
        public Link(String cluster, long jobId, String owner) {
            this(cluster, jobId, owner, List.of());
        }

        public Stream<Link> withOthers() {
            return Stream.concat(Stream.of(this), others.stream());
        }

        boolean opens(Run run) {
            return Stream.of(run.getJobId(), run.getArrayJobId(), run.getHetJobId())
                    .anyMatch(id -> id != null && opens(run, id));
        }

        /** Whether it opens this id, among the jobs of the run's cluster and owner. */
        boolean opens(Run run, long id) {
            return withOthers()
                    .anyMatch(link -> link.jobId == id
                            && link.cluster.equals(run.getCluster())
                            && link.owner.equals(requireNonNullElse(run.getUserName(), "")));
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

    /** Whether they also see the other tasks of the run's array. The link in one task's mail opens only that task. */
    public boolean maySeeAllOf(Run run) {
        return (link != null && link.opens(run, Runs.leader(run)))
                || new Caller(isAdmin, seesAll, user, uid, null, accounts).maySee(run);
    }

    /**
     * Whether only a coordinator's role shows them the run. Its owner's mail is then not for them, since the link in it
     * would outlast the role, and could open the parts of the job that lie in other accounts.
     */
    public boolean seesOnlyAsCoordinator(Run run) {
        return maySee(run) && !knowing(new AccountTrees()).maySee(run);
    }

    /** Whether Slurm has made the caller a coordinator of any account. */
    public boolean isCoordinator() {
        return user != null && accounts.isCoordinator(user);
    }

    /** Whether the caller may see any jobs but their own, links aside. */
    public boolean seesOthers() {
        return seesAll || isCoordinator();
    }

    /** The same query over the runs that the caller may see. Where it can, it reads only their owners' lists. */
    public RunQuery visible(RunQuery query) {
        List<String> linked =
                link == null ? List.of() : link.withOthers().map(Link::owner).toList();
        boolean anyOwner = seesOthers() || linked.contains("");
        if (anyOwner || !query.users().isEmpty()) {
            return query.where(this::maySee);
        }
        Set<String> owners = Stream.concat(Stream.of(user, uid), linked.stream())
                .filter(Objects::nonNull)
                .map(String::valueOf)
                .collect(toSet());
        return query.byUsers(owners).where(this::maySee);
    }

    Caller knowing(AccountTrees trees) {
        return new Caller(isAdmin, seesAll, user, uid, link, trees);
    }
}
