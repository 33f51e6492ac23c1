package weir.schemas;

/** The keys of the topic {@code accounting-requests}: a job's or a run's, with a mark if the lookup can wait. */
public final class LookupKeys {
    private static final String BACKLOG = "/backlog";

    private LookupKeys() {}

    /** For a lookup that no mail waits for, and that goes after all live ones. */
    public static String ofBacklog(String runKey) {
        return runKey + BACKLOG;
    }

    public static boolean isBacklog(String key) {
        return key.endsWith(BACKLOG);
    }
}
