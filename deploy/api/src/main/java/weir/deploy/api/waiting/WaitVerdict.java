package weir.deploy.api.waiting;

import java.time.Instant;
import weir.deploy.cli.protocol.WaitOutcome;

/**
 * What the wait for a job comes to if nothing more is heard.
 *
 * @param from when that becomes final
 */
record WaitVerdict(WaitOutcome outcome, Instant from) {
    static final WaitVerdict NOT_YET = new WaitVerdict(WaitOutcome.TIMEOUT, Instant.MAX);

    static WaitVerdict certainly(WaitOutcome outcome) {
        return new WaitVerdict(outcome, Instant.MIN);
    }

    WaitVerdict notBefore(Instant time) {
        return time.isAfter(from) ? new WaitVerdict(outcome, time) : this;
    }

    WaitVerdict and(WaitVerdict other) {
        return new WaitVerdict(outcome.worse(other.outcome), from).notBefore(other.from);
    }
}
