package weir.connectors.notify.outbox;

import java.time.Duration;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;

/**
 * How fast one channel may go.
 *
 * @param threshold the messages that one recipient gets in a window before the rest fold into a digest; 0 for no limit
 * @param quiet how long a burst must have paused before its digest goes
 * @param retry the waits after temporary refusals for one recipient
 * @param giveUpAfter how long a message may be refused for now before it counts as failed
 * @param memory the bytes of waiting messages to hold; beyond that they stay in the outbox
 */
public record OutboxSettings(
        Rate rate, int threshold, Duration window, Duration quiet, Backoff retry, Duration giveUpAfter, long memory) {}
