package weir.connectors.relay.dbd;

import java.util.Optional;

/** The Slurm releases whose messages can be read, oldest first. What each one changed is in {@link Layouts}. */
public enum Release {
    V22_05(0x2600),
    V23_02(0x2700),
    V23_11(0x2800),
    V24_05(0x2900),
    V24_11(0x2A00),
    V25_05(0x2B00),
    V25_11(0x2C00),
    V26_05(0x2D00),
    /** Checked only against Slurm's source of August 2026, before the release. */
    V26_11(0x2E00);

    private final int protocolVersion;

    Release(int protocolVersion) {
        this.protocolVersion = protocolVersion;
    }

    public static Optional<Release> of(int protocolVersion) {
        for (var release : values()) {
            if (release.protocolVersion == protocolVersion) {
                return Optional.of(release);
            }
        }
        return Optional.empty();
    }

    /** For a message about a version that is not one of these. */
    public static String unknown(int protocolVersion) {
        var known = values();
        return String.format(
                "protocol version 0x%04X is not one of Slurm %s to %s",
                protocolVersion, known[0], known[known.length - 1]);
    }

    public int protocolVersion() {
        return protocolVersion;
    }

    public boolean isBefore(Release other) {
        return protocolVersion < other.protocolVersion;
    }

    @Override
    public String toString() {
        return name().substring(1).replace('_', '.');
    }
}
