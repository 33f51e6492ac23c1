package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import io.javalin.http.Context;
import java.security.MessageDigest;
import java.time.Clock;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Secrets;
import weir.deploy.cli.protocol.RequestTarget;
import weir.deploy.cli.protocol.Sack;
import weir.streams.views.accounts.AccountTrees;

/** Decides who a caller is, and whether that is enough for the route. */
public final class AccessControl {
    private static final String PROXY_SECRET_HEADER = "X-Weir-Proxy-Secret";

    private static final String BEARER = "Bearer ";
    private static final String MUNGE = "Munge ";
    private static final String SLURM = Sack.SCHEME + " ";

    private volatile HttpSettings settings;
    private volatile String adminToken;
    private volatile SignedLinks links;
    private final Optional<Munge> munge;
    private final Clock clock;
    private final AccountTrees accounts = new AccountTrees();
    private final Optional<SlurmTokens> slurm;

    public AccessControl(HttpSettings settings, Clock clock, String adminToken) {
        this.clock = clock;
        this.settings = settings;
        this.adminToken = adminToken;
        this.links = new SignedLinks(settings.linkSecret().orElse(adminToken), settings.linkLifetime(), clock);
        this.munge = settings.munge() ? Optional.of(new Munge(settings.mungeSocket(), clock)) : Optional.empty();
        this.slurm = settings.slurm() ? Optional.of(new SlurmTokens(settings.slurmSocket(), clock)) : Optional.empty();
        settings.scraperTokens().forEach(Secrets::hide);
    }

    /** Puts new operators, tokens and secrets in force. */
    public void use(HttpSettings next, String token) {
        next.scraperTokens().forEach(Secrets::hide);
        links = new SignedLinks(next.linkSecret().orElse(token), next.linkLifetime(), clock);
        adminToken = token;
        settings = next;
    }

    /** Whether {@link #admit} may have to run a program, or wait for Slurm's socket. */
    boolean isSlowToAdmit(Context request) {
        return credential(request, MUNGE) != null || credential(request, SLURM) != null;
    }

    /** Who coordinates which accounts. It is empty until the service fills it. */
    public AccountTrees accounts() {
        return accounts;
    }

    /** Throws the refusal, unless the caller may use a route of this kind. */
    Caller admit(Context request, Access access) {
        return check(request, access).knowing(accounts);
    }

    private Caller check(Context request, Access access) {
        String token = credential(request, BEARER);
        if (token != null && matches(token, adminToken)) {
            return Caller.ADMIN;
        }
        if (access == Access.ADMIN) {
            request.header("WWW-Authenticate", "Bearer");
            throw new ApiException(
                    401,
                    (token == null ? "this needs the admin token" : "that is not the admin token")
                            + ", which is admin.token in the service's data directory");
        }
        if (token != null && settings.scraperTokens().stream().anyMatch(known -> matches(token, known))) {
            return Caller.EVERYONE;
        }
        if (settings.anonymous()) {
            return isSlowToAdmit(request) ? identifyIfPossible(request) : Caller.EVERYONE;
        }
        if (access == Access.OPEN) {
            return Caller.NOBODY;
        }
        Caller caller = identify(request);
        if (access == Access.EVERY_JOB && !caller.seesAll()) {
            throw ApiException.forbidden("this shows other users' jobs, so it is for operators and scrapers only");
        }
        return caller;
    }

    /** The address of a job's page for its owner, signed if jobs are private. Empty until the site gives its public URL. */
    public Optional<String> jobLink(String cluster, long jobId, @Nullable String owner) {
        var job = new Caller.Link(cluster, jobId, requireNonNullElse(owner, ""));
        return settings.publicUrl()
                .map(url -> RequestTarget.of(url + "/jobs/" + RequestTarget.encode(job.cluster()) + "/" + job.jobId())
                        .with(LinkCookies.PARAMETER, settings.anonymous() ? null : links.sign(job))
                        .toString());
    }

    /** A stand-in sends a credential even where none is needed, since Slurm's commands answer each user differently. */
    private Caller identifyIfPossible(Context request) {
        try {
            return identify(request);
        } catch (ApiException unproven) {
            return Caller.EVERYONE;
        }
    }

    private Caller identify(Context request) {
        String credential = credential(request, MUNGE);
        if (credential != null && munge.isPresent()) {
            Munge.Identity identity = munge.get().verify(credential);
            return user(identity.user(), identity.uid(), null);
        }
        String token = credential(request, SLURM);
        if (token != null && slurm.isPresent()) {
            SlurmTokens.Identity identity = slurm.get().verify(token);
            return user(identity.user(), identity.uid(), null);
        }
        Caller.Link link = new LinkCookies(links, settings.publicUrl()).of(request);
        String user = proxiedUser(request);
        if (user != null) {
            return user(user, null, link);
        }
        if (link != null) {
            return new Caller(false, false, null, null, link);
        }
        request.header("WWW-Authenticate", munge.isPresent() ? "Munge" : "Bearer");
        slurm.flatMap(SlurmTokens::offer).ifPresent(uid -> request.header(Sack.UID_HEADER, uid));
        throw new ApiException(
                401,
                request.queryParam(LinkCookies.PARAMETER) != null
                        ? "this link is damaged or has expired; 'weir report JOBID' on the cluster shows the same"
                        : "Weir must know who you are: use the weir command on the cluster, the link in a mail, or a valid token");
    }

    private Caller user(String name, @Nullable Long uid, Caller.@Nullable Link link) {
        return new Caller(false, !settings.privateJobs() || settings.operators().contains(name), name, uid, link);
    }

    private @Nullable String proxiedUser(Context request) {
        String sent = request.header(PROXY_SECRET_HEADER);
        if (sent == null
                || settings.proxySecret()
                        .filter(secret -> matches(sent, secret))
                        .isEmpty()) {
            return null;
        }
        List<String> names =
                Collections.list(request.req().getHeaders(settings.proxyHeader().orElseThrow()));
        // Two would mean that the proxy has added its header to one that the browser sent.
        return names.size() == 1 && !names.get(0).isBlank() ? names.get(0) : null;
    }

    private static @Nullable String credential(Context request, String scheme) {
        String header = request.header("Authorization");
        return header != null && header.regionMatches(true, 0, scheme, 0, scheme.length())
                ? header.substring(scheme.length()).strip()
                : null;
    }

    private static boolean matches(String sent, String secret) {
        return MessageDigest.isEqual(sent.getBytes(UTF_8), secret.getBytes(UTF_8));
    }
}
