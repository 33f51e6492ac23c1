package weir.streams.topology.replay;

import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.retry.Retry;
import weir.schemas.Topic;
import weir.schemas.avro.LedgerCommand;
import weir.streams.topology.processor.LedgerControl;

/** Gives the ledger its commands a few at a time, so that new events never wait behind many. */
final class CommandSender {
    private static final Logger logger = LoggerFactory.getLogger(CommandSender.class);
    private static final Duration BETWEEN_LOOKS = Duration.ofSeconds(1);
    private static final int ROUNDS_BETWEEN_PURGES = 100;

    /** About a second's work. A job that ends now would wait behind them for its mail. */
    private static final long MOST_DISPATCHER_LAG = 4000;

    private final LedgerControl ledger;
    private final KafkaLog log;
    private final Clock clock;
    private final BooleanSupplier wanted;
    private final Topic<LedgerCommand> topic;
    private int rounds;

    /** @param wanted false once the work has passed to another instance, or has been overtaken */
    CommandSender(LedgerControl ledger, KafkaLog log, Clock clock, BooleanSupplier wanted) {
        this.ledger = ledger;
        this.log = log;
        this.clock = clock;
        this.wanted = wanted;
        topic = log.topics().ledgerCommands();
    }

    List<Integer> partitions() {
        return log.partitionsOf(topic).stream().map(TopicPartition::partition).toList();
    }

    void toTask(int partition, SpecificRecord command) {
        var unused = log.append(topic, partition, clock.millis(), "", new LedgerCommand(command));
    }

    /** To the task that has the events of this key. */
    void byKey(String key, SpecificRecord command) {
        var unused = log.append(topic, key, new LedgerCommand(command));
    }

    /** Waits until the ledger has obeyed, and the dispatcher has kept up. False if the work is no longer wanted. */
    boolean endRound() throws InterruptedException {
        log.flush();
        Map<Integer, Long> ends = log.endOffsets(topic);
        if (++rounds % ROUNDS_BETWEEN_PURGES == 0) {
            purge();
        }
        while (wanted.getAsBoolean()) {
            if (Retry.until(
                            () -> Position.behind(obeyed(), ends) == 0 && dispatcherLag() <= MOST_DISPATCHER_LAG,
                            BETWEEN_LOOKS)
                    && ledger.awaitFacts(BETWEEN_LOOKS)) {
                return true;
            }
        }
        return false;
    }

    /** The commands of a replay hold a copy of every event. */
    void purge() {
        var obeyed = new HashMap<TopicPartition, RecordsToDelete>();
        obeyed().forEach((partition, offset) ->
                obeyed.put(new TopicPartition(topic.name(), partition), RecordsToDelete.beforeOffset(offset)));
        try {
            KafkaCalls.await(log.admin().deleteRecords(obeyed).all());
        } catch (InterruptException e) {
            throw e;
        } catch (KafkaException e) {
            logger.debug("The ledger's old commands are left to Kafka's retention", e);
        }
    }

    private Map<Integer, Long> obeyed() {
        return log.committed(ledger.applicationId(), topic.name());
    }

    private long dispatcherLag() {
        var jobs = log.topics().jobs();
        var read = new HashMap<>(log.offsets(jobs, OffsetSpec.earliest()));
        log.committed(log.topics().prefix() + "dispatcher", jobs.name())
                .forEach((partition, offset) -> read.merge(partition, offset, Math::max));
        return Position.behind(read, log.endOffsets(jobs));
    }
}
