package weir.connectors.runtime.logging;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.LayoutBase;
import ch.qos.logback.core.encoder.LayoutWrappingEncoder;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Secrets;

/** Sets Logback up in code, which starts faster than XML: one line an event, on standard error, secrets masked. */
public final class Logging extends ContextAwareBase implements Configurator {
    /** Each level is error, warn, info or debug. */
    public static void setLevels(String weir, String kafka) {
        setLevels((LoggerContext) LoggerFactory.getILoggerFactory(), Level.toLevel(weir), Level.toLevel(kafka));
    }

    @Override
    public ExecutionStatus configure(LoggerContext context) {
        if (System.getProperty("logback.configurationFile") != null) {
            return ExecutionStatus.INVOKE_NEXT_IF_ANY;
        }
        var encoder = new LayoutWrappingEncoder<ILoggingEvent>();
        encoder.setContext(context);
        encoder.setCharset(UTF_8);
        encoder.setLayout(new Line());
        var console = new ConsoleAppender<ILoggingEvent>();
        console.setContext(context);
        console.setTarget("System.err");
        console.setEncoder(encoder);
        console.addFilter(new KafkaLogFilter(context));
        console.start();
        context.getLogger(Logger.ROOT_LOGGER_NAME).addAppender(console);
        context.getLogger(Logger.ROOT_LOGGER_NAME).setLevel(Level.WARN);

        setLevels(context, Level.INFO, Level.ERROR);
        return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
    }

    private static void setLevels(LoggerContext context, Level weir, Level kafka) {
        context.getLogger("weir").setLevel(weir);
        KafkaLogFilter.LOGGERS.forEach(name -> context.getLogger(name).setLevel(kafka));
    }

    private static final class Line extends LayoutBase<ILoggingEvent> {
        private static final DateTimeFormatter TIME =
                DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSS").withZone(ZoneId.systemDefault());

        @Override
        public String doLayout(ILoggingEvent event) {
            String name = event.getLoggerName();
            String line = "%s %-5s %s: %s\n"
                    .formatted(
                            TIME.format(event.getInstant()),
                            event.getLevel(),
                            name.substring(name.lastIndexOf('.') + 1),
                            PlainText.line(Secrets.mask(String.valueOf(event.getFormattedMessage()))));
            return event.getThrowableProxy() == null
                    ? line
                    : line + Secrets.mask(ThrowableProxyUtil.asString(event.getThrowableProxy()));
        }
    }
}
