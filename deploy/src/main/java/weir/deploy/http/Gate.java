package weir.deploy.http;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import java.security.MessageDigest;
import java.time.Clock;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import weir.deploy.cli.protocol.Target;
import weir.deploy.config.Config;
import weir.deploy.config.Secrets;

/** Decides who a caller is, and whether that is enough for the route. */
public final class Gate {
    private static final String PROXY_SECRET_HEADER = "X-Weir-Proxy-Secret";
    private static final String LINK_PARAMETER = "link";
    private static final String LINK_COOKIE = "weir_link";
    private static final String BEARER = "Bearer ";
    private static final String MUNGE = "Munge ";

    private final Config config;
    private final String adminToken;
    private final List<String> scraperTokens;
    private final boolean privateJobs;
    private final boolean anonymous;
    private final SignedLinks links;
    private final Optional<Munge> munge;

    public Gate(Config config, Clock clock, String adminToken) {
        this.config = config;
        this.adminToken = adminToken;
        this.scraperTokens = config.get(HttpSettings.SCRAPER_TOKENS);
        this.privateJobs = HttpSettings.jobsArePrivate(config);
        this.anonymous = HttpSettings.admitsAnonymous(config);
        this.links = new SignedLinks(
                config.get(HttpSettings.LINK_SECRET).orElse(adminToken), config.get(HttpSettings.LINK_LIFETIME), clock);
        this.munge = config.get(HttpSettings.MUNGE)
                ? Optional.of(new Munge(config.get(HttpSettings.MUNGE_SOCKET)))
                : Optional.empty();
        scraperTokens.forEach(Secrets::hide);
    }

    /** Throws the refusal, unless the caller may use a route of this kind. */
    Caller admit(Context request, Access access) {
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
        if (anonymous || (token != null && scraperTokens.stream().anyMatch(known -> matches(token, known)))) {
            return Caller.EVERYONE;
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

    Optional<String> jobLink(Caller.Link job) {
        return config.get(HttpSettings.PUBLIC_URL)
                .map(url -> Target.of(url + "/jobs/" + Target.encode(job.cluster()) + "/" + job.jobId())
                        .with(LINK_PARAMETER, anonymous ? null : links.sign(job))
                        .toString());
    }

    private Caller identify(Context request) {
        String credential = credential(request, MUNGE);
        if (credential != null && munge.isPresent()) {
            Munge.Identity identity = munge.get().verify(credential);
            return user(identity.user(), identity.uid(), null);
        }
        Caller.Link link = link(request);
        String user = proxiedUser(request);
        if (user != null) {
            return user(user, null, link);
        }
        if (link != null) {
            return new Caller(false, false, null, null, link);
        }
        request.header("WWW-Authenticate", munge.isPresent() ? "Munge" : "Bearer");
        throw new ApiException(
                401,
                request.queryParam(LINK_PARAMETER) != null
                        ? "this link is damaged or has expired; 'weir report JOBID' on the cluster shows the same"
                        : "Weir must know who you are: use the weir command on the cluster, the link in a mail, or a valid token");
    }

    private Caller user(String name, @Nullable Long uid, Caller.@Nullable Link link) {
        return new Caller(
                false, !privateJobs || config.get(HttpSettings.OPERATORS).contains(name), name, uid, link);
    }

    private @Nullable String proxiedUser(Context request) {
        String sent = request.header(PROXY_SECRET_HEADER);
        if (sent == null
                || config.get(HttpSettings.PROXY_SECRET)
                        .filter(secret -> matches(sent, secret))
                        .isEmpty()) {
            return null;
        }
        List<String> names = Collections.list(
                request.req().getHeaders(config.get(HttpSettings.PROXY_HEADER).orElseThrow()));
        // Two would mean that the proxy has added its header to one that the browser sent.
        return names.size() == 1 && !names.get(0).isBlank() ? names.get(0) : null;
    }

    /** The cookie carries the link on to the requests that the job's page makes. */
    private Caller.@Nullable Link link(Context request) {
        String fresh = request.queryParam(LINK_PARAMETER);
        String signed = fresh != null ? fresh : request.cookie(LINK_COOKIE);
        Caller.Link link = signed == null ? null : links.verify(signed).orElse(null);
        if (link != null && fresh != null) {
            boolean secure = config.get(HttpSettings.PUBLIC_URL)
                    .filter(url -> url.getScheme().equals("https"))
                    .isPresent();
            request.header(
                    "Set-Cookie",
                    LINK_COOKIE + "=" + fresh + "; Path=/; HttpOnly; SameSite=Lax" + (secure ? "; Secure" : ""));
        }
        return link;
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
