package weir.deploy.api.http;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.text.Causes;

/** The keys of the HTTP server, and of who may see what through it. */
public record HttpSettings(
        InetSocketAddress listen,
        Optional<URI> publicUrl,
        Optional<Path> tlsCertificate,
        Optional<Path> tlsKey,
        boolean allowPlaintext,
        Rate rate,
        boolean privateJobs,
        boolean anonymous,
        List<String> operators,
        boolean coordinators,
        boolean munge,
        Optional<Path> mungeSocket,
        boolean slurm,
        Optional<Path> slurmSocket,
        Optional<String> proxyHeader,
        Optional<String> proxySecret,
        List<String> scraperTokens,
        Optional<String> linkSecret,
        Duration linkLifetime,
        boolean limitsCallers) {
    private static final Setting<InetSocketAddress> LISTEN = Setting.of(
            "http.listen",
            "HOST:PORT",
            Installation.DEFAULT_LISTEN,
            Values::address,
            "Where the API, the page and the metrics are served.");

    private static final Setting<Optional<URI>> PUBLIC_URL =
            Setting.url("http.public-url", "The address at which users reach the page. Mail links to it.");

    static final Setting<Optional<Path>> TLS_CERTIFICATE = Setting.path(
            "http.tls.certificate", "A PEM file with the server's certificate, then its chain. Turns HTTPS on.");

    static final Setting<Optional<Path>> TLS_KEY =
            Setting.path("http.tls.key", "A PEM file with its private key, in PKCS #8 and not encrypted.");

    private static final Setting<Boolean> ALLOW_PLAINTEXT = Setting.flag(
            "http.allow-plaintext",
            false,
            "Listen beyond loopback without TLS. Tokens and jobs then cross the network in the clear.");

    private static final Setting<Rate> RATE = Setting.rate(
            "http.rate",
            "50/s",
            "Requests that one caller may make, after a first burst of 20 times that many. Anonymous callers on loopback are limited only if this is set.");

    private static final Setting<Optional<Boolean>> PRIVATE_JOBS = Setting.optional(
                    "access.private-jobs",
                    "true or false",
                    Values::flag,
                    "Users see only their own jobs, and those of accounts that they coordinate.")
            .defaultShownAs("true beyond loopback or with a proxy, else false");

    private static final Setting<Optional<Boolean>> ANONYMOUS = Setting.optional(
                    "access.anonymous",
                    "true or false",
                    Values::flag,
                    "Callers need not say who they are. Only where jobs are not private.")
            .defaultShownAs("true on loopback unless jobs are private");

    private static final Setting<List<String>> OPERATORS =
            Setting.list("access.operators", "root", "Users who see every job.");

    private static final Setting<Boolean> COORDINATORS = Setting.flag(
            "access.coordinators", true, "Slurm's coordinators see the jobs of their accounts, and of those below.");
    private static final Setting<Boolean> MUNGE = Setting.flag(
            "access.munge.enabled", true, "Take MUNGE credentials from the command line. Needs `munged` on this host.");

    private static final Setting<Optional<Path>> MUNGE_SOCKET = Setting.path(
            "access.munge.socket",
            "The socket of `munged`, if it is not the usual one. Commands take `$WEIR_MUNGE_SOCKET`.");

    private static final Setting<Boolean> SLURM = Setting.flag(
            "access.slurm.enabled",
            true,
            "Take tokens of `AuthType=auth/slurm` from the command line, if this host has Slurm's socket for them.");
    private static final Setting<Optional<Path>> SLURM_SOCKET = Setting.path(
            "access.slurm.socket",
            "Slurm's `sack.socket`, if it is not in a usual place. Commands take `$SLURM_SACK_SOCKET`.");
    private static final Setting<Optional<String>> PROXY_HEADER = Setting.optionalText(
            "access.proxy.header",
            "The header in which a proxy names the user who has logged in, such as `X-Remote-User`.");

    private static final Setting<Optional<String>> PROXY_SECRET = Setting.secret(
                    "access.proxy.secret", "The secret that the proxy must send in `X-Weir-Proxy-Secret`.")
            .map(HttpSettings::unguessable);

    private static final Setting<List<String>> SCRAPER_TOKENS = Setting.secret(
                    "access.scraper-tokens",
                    "Bearer tokens that read everything and change nothing, with commas or line ends between them.")
            .map(text -> text.stream()
                    .flatMap(all -> Arrays.stream(all.strip().split("[,\\s]+")))
                    .map(HttpSettings::unguessable)
                    .toList());

    private static final Setting<Optional<String>> LINK_SECRET = Setting.secret(
                    "access.link.secret", "Signs the links in mail. Give every instance the same one.")
            .map(HttpSettings::unguessable)
            .defaultShownAs("derived from the admin token");

    private static final Setting<Duration> LINK_LIFETIME =
            Setting.duration("access.link.lifetime", "30d", "How long the link in a mail opens its job.");

    public static final List<Setting<?>> ALL = List.of(
            LISTEN,
            PUBLIC_URL,
            TLS_CERTIFICATE,
            TLS_KEY,
            ALLOW_PLAINTEXT,
            RATE,
            PRIVATE_JOBS,
            ANONYMOUS,
            OPERATORS,
            COORDINATORS,
            MUNGE,
            MUNGE_SOCKET,
            SLURM,
            SLURM_SOCKET,
            PROXY_HEADER,
            PROXY_SECRET,
            SCRAPER_TOKENS,
            LINK_SECRET,
            LINK_LIFETIME);

    private static final int SHORTEST_SECRET = 16;

    public HttpSettings {
        var mistakes = new ArrayList<String>();
        if (tlsCertificate.isPresent() != tlsKey.isPresent()) {
            mistakes.add(TLS_CERTIFICATE + ": goes together with " + TLS_KEY + "; set both or neither");
        } else if (!isLoopback(listen) && tlsKey.isEmpty() && !allowPlaintext) {
            mistakes.add(LISTEN + ": beyond loopback Weir needs TLS; set " + TLS_CERTIFICATE + " and " + TLS_KEY
                    + ", or waive it with " + ALLOW_PLAINTEXT + "=true");
        }
        if (proxyHeader.isPresent() != proxySecret.isPresent()) {
            mistakes.add(PROXY_HEADER + ": goes together with " + PROXY_SECRET + ", or anyone could send the header");
        }
        if (anonymous && privateJobs) {
            mistakes.add(ANONYMOUS + ": shows every job to anyone, so it also needs " + PRIVATE_JOBS + "=false");
        }
        if (!mistakes.isEmpty()) {
            throw new ConfigException(String.join("\n  ", mistakes));
        }
    }

    public static HttpSettings read(Config config) {
        boolean loopback = isLoopback(config.get(LISTEN));
        boolean privateJobs = config.get(PRIVATE_JOBS)
                .orElse(!loopback || config.get(PROXY_HEADER).isPresent());
        boolean anonymous = config.get(ANONYMOUS).orElse(loopback && !privateJobs);
        // Anonymous callers on loopback cannot be told apart, so a limit would be the whole host's.
        boolean limitsCallers = config.isSet(RATE) || !loopback || !anonymous;
        return new HttpSettings(
                config.get(LISTEN),
                config.get(PUBLIC_URL),
                config.get(TLS_CERTIFICATE),
                config.get(TLS_KEY),
                config.get(ALLOW_PLAINTEXT),
                config.get(RATE),
                privateJobs,
                anonymous,
                config.get(OPERATORS),
                config.get(COORDINATORS),
                config.get(MUNGE),
                config.get(MUNGE_SOCKET),
                config.get(SLURM),
                config.get(SLURM_SOCKET),
                config.get(PROXY_HEADER),
                config.get(PROXY_SECRET),
                config.get(SCRAPER_TOKENS),
                config.get(LINK_SECRET),
                config.get(LINK_LIFETIME),
                limitsCallers);
    }

    private static boolean isLoopback(InetSocketAddress listen) {
        try {
            return InetAddress.getByName(listen.getHostString()).isLoopbackAddress();
        } catch (UnknownHostException e) {
            throw new ConfigException(LISTEN, Causes.of(e));
        }
    }

    private static Optional<String> unguessable(Optional<String> secret) {
        return secret.map(HttpSettings::unguessable);
    }

    private static String unguessable(String secret) {
        if (secret.length() < SHORTEST_SECRET) {
            throw new IllegalArgumentException(
                    "needs " + SHORTEST_SECRET + " characters or more; 'openssl rand -hex 24' makes a good one");
        }
        return secret;
    }
}
