package weir.streams.topology.replay;

import java.time.Clock;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import org.apache.avro.specific.SpecificRecord;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.InterruptException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.Position;
import weir.connectors.runtime.pace.StageWatch;
import weir.connectors.runtime.retry.Retry;
import weir.schemas.Topic;
import weir.schemas.avro.LedgerCommand;
import weir.streams.topology.dispatch.DispatchTopology;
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
    private final StageWatch dispatcher;
    private int rounds;

    /** @param wanted false once the work has passed to another instance, or has been overtaken */
    CommandSender(LedgerControl ledger, KafkaLog log, Clock clock, BooleanSupplier wanted) {
        this.ledger = ledger;
        this.log = log;
        this.clock = clock;
        this.wanted = wanted;
        topic = log.topics().ledgerCommands();
        dispatcher = new StageWatch(log);
        dispatcher.addApplication(
                "the dispatcher",
                () -> DispatchTopology.applicationId(log.topics()),
                log.topics().jobs());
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

    /** Waits until the ledger has executed them and the dispatcher has kept up. False if the work is no longer wanted. */
    boolean endRound() throws InterruptedException {
        log.flush();
        Map<Integer, Long> ends = log.endOffsets(topic);
        if (++rounds % ROUNDS_BETWEEN_PURGES == 0) {
            purge();
        }
        while (wanted.getAsBoolean()) {
            if (Retry.until(() -> Position.behind(executed(), ends) == 0 && dispatcherKeepsUp(), BETWEEN_LOOKS)
                    && ledger.awaitFacts(BETWEEN_LOOKS)) {
                return true;
            }
        }
        return false;
    }

    /** Deletes the commands that have been carried out, since those of a replay hold a copy of every event. */
    void purge() {
        var executed = new HashMap<TopicPartition, RecordsToDelete>();
        executed()
                .forEach((partition, offset) -> executed.put(
                        new TopicPartition(topic.name(), partition), RecordsToDelete.beforeOffset(offset)));
        try {
            KafkaCalls.await(log.admin().deleteRecords(executed).all());
        } catch (InterruptException e) {
            throw e;
        } catch (KafkaException e) {
            logger.debug("The ledger's old commands are left to Kafka's retention", e);
        }
    }

    private Map<Integer, Long> executed() {
        return log.committed(ledger.applicationId(), topic.name());
    }

    private boolean dispatcherKeepsUp() {
        return dispatcher.look().stream().allMatch(stage -> stage.left() <= MOST_DISPATCHER_LAG);
    }
}
