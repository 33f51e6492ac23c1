package weir.connectors.runtime.logging;

import static java.util.stream.Collectors.joining;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.core.filter.Filter;
import ch.qos.logback.core.spi.FilterReply;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;

/**
 * Drops Kafka's false alarms unless its warnings are asked for, and shows a repeated message once in each minute unless
 * more than warnings are. Logback's own DuplicateMessageFilter would also hide the next outage.
 */
final class KafkaLogFilter extends Filter<ILoggingEvent> {
    static final List<String> LOGGERS = List.of("org.apache.kafka", "kafka", "state.change.logger");

    /** Each is matched against the logger's name, the message, and the classes of the exception and its causes. */
    private static final Pattern FALSE_ALARMS = Pattern.compile("(?s)"
            + String.join(
                    "|",
                    // The host is busy.
                    "EventPerformanceMonitor .*Exceptionally slow controller event",
                    "ReplicationControlManager .*controller event queue overloaded",
                    // The broker asked before its controller was ready, and asks again.
                    "ControllerApis .*errors\\.(NotController|Timeout)Exception$",
                    "ControllerRegistrationManager .*timed out before sending",
                    // The broker had not heard of a topic that was just made. The caller is told, and asks again.
                    "PartitionLeaderStrategy .*Received unknown topic error",
                    // Streams rebuilds the task, or takes it over again, as after any crash or outage. If it gives up,
                    // Weir says so.
                    "^org.apache.kafka.streams.*(TaskCorrupted|TaskMigrated|ProducerFenced|InvalidProducerEpoch|Timeout)Exception",
                    // A commit met a rebalance. The client also throws this, and the next commit makes up for it.
                    "ConsumerCoordinator .*Offset commit failed on partition.*(rebalanc|generation|not aware of this member)",
                    // The client also throws this, and Weir reports it once for all clients.
                    "NetworkClient .*failed authentication due to"));

    /** What tells one client, node or attempt from the next. */
    private static final Pattern PARTICULARS = Pattern.compile("\\[[^\\]]*]|\\d+");

    private final LoggerContext loggers;
    private final Set<String> shown = new HashSet<>();
    private long minute;

    KafkaLogFilter(LoggerContext loggers) {
        this.loggers = loggers;
    }

    @Override
    public FilterReply decide(ILoggingEvent event) {
        String name = event.getLoggerName();
        Logger logger = loggers.getLogger(name);
        if (logger.isInfoEnabled() || LOGGERS.stream().noneMatch(name::startsWith)) {
            return FilterReply.NEUTRAL;
        }
        String text = name + " " + event.getFormattedMessage() + " "
                + Stream.iterate(event.getThrowableProxy(), Objects::nonNull, IThrowableProxy::getCause)
                        .map(IThrowableProxy::getClassName)
                        .collect(joining(" "));
        boolean falseAlarm =
                !logger.isWarnEnabled() && FALSE_ALARMS.matcher(text).find();
        return falseAlarm || isRepeat(text, event.getTimeStamp() / 60_000) ? FilterReply.DENY : FilterReply.NEUTRAL;
    }

    private synchronized boolean isRepeat(String text, long now) {
        if (now != minute) {
            minute = now;
            shown.clear();
        }
        return !shown.add(PARTICULARS.matcher(text).replaceAll(""));
    }
}
