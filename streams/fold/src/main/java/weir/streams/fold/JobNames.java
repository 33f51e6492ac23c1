package weir.streams.fold;

import org.jspecify.annotations.Nullable;

/** Compares job names across sources. */
public final class JobNames {
    private JobNames() {}

    /** Only letters and digits of ASCII count, because slurmdbd rewrites quotes and may lose other characters. */
    public static boolean same(@Nullable String one, @Nullable String other) {
        return one != null && other != null && plain(one).equals(plain(other));
    }

    private static String plain(String name) {
        return name.replaceAll("[^A-Za-z0-9]", "");
    }
}
