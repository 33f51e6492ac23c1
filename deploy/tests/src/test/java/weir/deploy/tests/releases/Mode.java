package weir.deploy.tests.releases;

import java.util.Locale;

/** The ways in which a Weir learns what became of a job. Each also has the hooks and the scheduler poll. */
enum Mode {
    /** As installed: the prolog, the epilog and MailProg, and sacct. */
    SACCT,
    /** The database, and the hook as the jobcomp script too. */
    SQL,
    /** The wire, and no accounting source that could make up for what it lacks. */
    RELAY;

    String label() {
        return name().toLowerCase(Locale.ROOT);
    }
}
