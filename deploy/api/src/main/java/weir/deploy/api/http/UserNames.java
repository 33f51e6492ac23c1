package weir.deploy.api.http;

import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.LoadingCache;
import java.time.Clock;
import java.time.Duration;
import java.util.Set;
import weir.connectors.runtime.host.HostAccounts;

/** The names of uids on this host, asked for at most once a minute. Thread-safe. */
public final class UserNames {
    private final LoadingCache<String, String> names;

    public UserNames(Clock clock) {
        names = Caffeine.newBuilder()
                .maximumSize(100_000)
                .expireAfterWrite(Duration.ofMinutes(1))
                .build(uid ->
                        new HostAccounts("passwd", clock).news(Set.of(uid)).getOrDefault(uid, uid));
    }

    /** A uid that this host cannot name goes by its number. */
    public String of(long uid) {
        return names.get(Long.toString(uid));
    }
}
