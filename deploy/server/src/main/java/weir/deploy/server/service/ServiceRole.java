package weir.deploy.server.service;

import java.util.Locale;

/** A share of Weir's work that can run in a process of its own. */
public enum ServiceRole {
    /** Empties the spool; runs on the controller. */
    AGENT,
    /** Runs the ledger and the dispatcher. */
    PROCESSOR,
    /** Talks to accounting, Prometheus, the mail server and the sinks. */
    WORKERS,
    /** Answers queries, waiters and the page. */
    API;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
