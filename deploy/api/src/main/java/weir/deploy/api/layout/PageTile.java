package weir.deploy.api.layout;

import org.jspecify.annotations.Nullable;

/**
 * One large figure, for the template {@code tile}.
 *
 * @param link a {@link JobsLink}, a {@link PageAddress} or a path from the root
 */
public record PageTile(
        String label,
        String figure,
        String detail,
        @Nullable Meter meter,
        @Nullable Object link) {}
