package weir.streams.fold;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.schemas.slurm.Tres;

/** Reads TRES text. Nearly every event has some, and a cluster's jobs come in few shapes, so the answers are kept. */
final class Allocations {
    private static final int KEPT = 1000;

    private record OnTheWire(String ids, Map<String, String> names) {}

    private static final LoadingCache<String, Tres> PARSED =
            CacheBuilder.newBuilder().maximumSize(KEPT).build(CacheLoader.from(Tres::parse));
    private static final LoadingCache<OnTheWire, String> NAMED = CacheBuilder.newBuilder()
            .maximumSize(KEPT)
            .build(CacheLoader.from(wire -> Tres.ofIds(wire.ids, wire.names).toString()));

    private Allocations() {}

    static Tres parse(@Nullable String text) {
        return PARSED.getUnchecked(text == null ? "" : text);
    }

    /** Turns the wire's 1=4,2=8192 into sacct's cpu=4,mem=8G. */
    static @Nullable String named(@Nullable String ids, Map<String, String> names) {
        return ids == null ? null : NAMED.getUnchecked(new OnTheWire(ids, names));
    }
}
