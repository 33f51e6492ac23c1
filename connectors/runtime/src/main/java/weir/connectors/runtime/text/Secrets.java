package weir.connectors.runtime.text;

import java.util.Comparator;
import java.util.Set;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.regex.Pattern;

/** The secrets that this process knows, so that no message can carry one out by accident. */
public final class Secrets {
    // Masking "weir" or "slurm" everywhere would garble the log, and betray that password besides.
    private static final int SHORTEST = 6;
    // The longest first, or masking one that is part of another would leave the rest of that other to be read.
    private static final Set<String> KNOWN = new ConcurrentSkipListSet<>(
            Comparator.comparingInt(String::length).reversed().thenComparing(Comparator.naturalOrder()));
    private static final Pattern IN_URL =
            Pattern.compile("(?i)(?<=://)[^/\\s@]+:[^/\\s@]+(?=@)|(?<=[?&;](?:p|password|token)=)[^&;\\s\"]+");

    private Secrets() {}

    public static void hide(String secret) {
        if (secret.length() >= SHORTEST) {
            KNOWN.add(secret);
        }
    }

    /** The text without known secrets, and without the passwords of any URL in it. */
    public static String mask(String text) {
        String masked = text;
        for (String secret : KNOWN) {
            masked = masked.replace(secret, "***");
        }
        return IN_URL.matcher(masked).replaceAll("***");
    }
}
