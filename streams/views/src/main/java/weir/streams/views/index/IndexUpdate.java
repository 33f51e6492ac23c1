package weir.streams.views.index;

import org.jspecify.annotations.Nullable;

/**
 * A record of a compacted topic.
 *
 * @param value null for a tombstone
 * @param millis when Weir last heard of it
 */
public record IndexUpdate<V>(@Nullable V value, long millis) {}
