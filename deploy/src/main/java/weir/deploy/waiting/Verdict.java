package weir.deploy.waiting;

import java.time.Instant;
import weir.deploy.cli.protocol.Outcome;

/**
 * What the wait for a job comes to if nothing more is heard.
 *
 * @param from when that becomes final
 */
record Verdict(Outcome outcome, Instant from) {
    static final Verdict NOT_YET = new Verdict(Outcome.TIMEOUT, Instant.MAX);

    static Verdict certainly(Outcome outcome) {
        return new Verdict(outcome, Instant.MIN);
    }

    Verdict notBefore(Instant time) {
        return time.isAfter(from) ? new Verdict(outcome, time) : this;
    }

    Verdict and(Verdict other) {
        return new Verdict(outcome.worse(other.outcome), from).notBefore(other.from);
    }
}
