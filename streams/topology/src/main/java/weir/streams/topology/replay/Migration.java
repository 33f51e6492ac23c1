package weir.streams.topology.replay;

import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.log.TopicReader;
import weir.schemas.RunKey;
import weir.schemas.Runs;
import weir.schemas.avro.AdoptRun;
import weir.schemas.avro.EndMigration;
import weir.schemas.avro.InheritUsage;
import weir.schemas.avro.Run;
import weir.streams.fold.usage.Charges;
import weir.streams.topology.processor.LedgerControl;
import weir.streams.topology.processor.MigrationPlace;

/**
 * Tells the ledger what release 0.1.0 published and charged, of which that release kept no note. It publishes nothing,
 * and runs beside the live ledger.
 */
public record Migration(LedgerControl ledger, KafkaLog log, Duration retention, Clock clock) {
    private static final Logger logger = LoggerFactory.getLogger(Migration.class);
    private static final int RECORDS_AT_ONCE = 10_000;
    private static final Duration POLL = Duration.ofMillis(100);

    /** For the status. Null once it is over. */
    public @Nullable String describe() {
        MigrationPlace place = ledger.migration();
        return place.done()
                ? null
                : String.format(
                        Locale.ROOT,
                        "the data of release 0.1.0 is being migrated, %,d records so far",
                        Position.behind(Map.of(), place.jobs()));
    }

    /** Goes on from where it was stopped, until it is over or no longer wanted here. */
    void run(BooleanSupplier wanted) throws InterruptedException {
        var commands = new CommandSender(ledger, log, clock, wanted);
        if (!adoptRuns(commands) || !inheritUsage(commands)) {
            return;
        }
        commands.partitions().forEach(partition -> commands.toTask(partition, new EndMigration()));
        if (commands.endRound()) {
            if (ledger.lacksAReplay()) {
                ledger.replay();
            }
            ledger.recordMigration(MigrationPlace.END);
            commands.purge();
            logger.info("The data of release 0.1.0 has been migrated");
        }
    }

    private boolean adoptRuns(CommandSender commands) throws InterruptedException {
        var jobs = log.topics().jobs();
        Map<Integer, Long> ends = log.writtenOffsets(jobs);
        long all = Math.max(1, Position.behind(Map.of(), ends));
        long shown = -1;
        try (var reader = log.reader(jobs, ledger.migration().jobs())) {
            for (long left; (left = Position.behind(reader.positions(), ends)) > 0; ) {
                long percent = 100 * (all - left) / all;
                if (shown < 0 || percent / 10 > shown / 10) {
                    logger.info("Migrating the data of release 0.1.0: {}%, {} records to go", percent, left);
                    shown = percent;
                }
                latest(reader, ends).forEach((key, run) -> adopt(commands, key, run));
                if (!commands.endRound()) {
                    return false;
                }
                ledger.recordMigration(new MigrationPlace(reader.positions(), false));
            }
        }
        return true;
    }

    private static void adopt(CommandSender commands, String key, @Nullable Run run) {
        try {
            var parsed = RunKey.parse(key);
            commands.byKey(
                    RunKey.job(parsed.cluster(), parsed.jobId()),
                    new AdoptRun(key, run == null, run != null && Runs.ended(run), Charges.of(run)));
        } catch (IllegalArgumentException | IndexOutOfBoundsException e) {
            logger.debug("The ledger did not write {}", key, e);
        }
    }

    /** A replay of that release forgot the hours beyond the retention, and left them standing only on the topic. */
    private boolean inheritUsage(CommandSender commands) throws InterruptedException {
        var usage = log.topics().usage();
        long horizon = (clock.millis() - retention.toMillis()) / 1000;
        Map<Integer, Long> ends = log.writtenOffsets(usage);
        try (var reader = log.reader(usage, Map.of())) {
            while (Position.behind(reader.positions(), ends) > 0) {
                latest(reader, ends).forEach((key, total) -> {
                    if (total == null || total.getHour() < horizon) {
                        commands.byKey(key, new InheritUsage(key, total, true));
                    }
                });
                if (!commands.endRound()) {
                    return false;
                }
            }
        }
        return true;
    }

    /** The last value of each key among the next records. */
    private static <V> Map<String, @Nullable V> latest(TopicReader<V> reader, Map<Integer, Long> ends) {
        var latest = new HashMap<String, @Nullable V>();
        while (latest.size() < RECORDS_AT_ONCE && Position.behind(reader.positions(), ends) > 0) {
            reader.poll(RECORDS_AT_ONCE, POLL).forEach(entry -> latest.put(entry.key(), entry.value()));
        }
        return latest;
    }
}
