package weir.deploy.api.http;

/** Who may call a route. */
public enum Access {
    /** Anyone who can connect. For answers that say nothing of any job. */
    OPEN,
    /** Any known caller. The handler shows only what {@link Caller} allows. */
    USER,
    /** Callers who may see every job, such as scrapers. */
    EVERY_JOB,
    /** The holder of the admin token. */
    ADMIN
}
