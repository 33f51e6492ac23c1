package weir.schemas;

import java.util.List;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;
import weir.schemas.avro.Alert;
import weir.schemas.avro.ClusterFact;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Event;
import weir.schemas.avro.LedgerCommand;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Rejected;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;
import weir.schemas.avro.StatsRequest;
import weir.schemas.avro.Step;
import weir.schemas.avro.Usage;

/** The catalogue of Weir's topics under one prefix. */
public record Topics(String prefix) {
    public static final String DEFAULT_PREFIX = "weir.";

    private enum Trait {
        COMPACTED,
        SINGLE_PARTITION,
        PUBLIC
    }

    public Topic<Event> events() {
        return topic("events", Event.class, Event.getClassSchema());
    }

    public Topic<LedgerCommand> ledgerCommands() {
        return topic("ledger-commands", LedgerCommand.class, LedgerCommand.getClassSchema());
    }

    public Topic<ClusterFact> clusterFacts() {
        return topic(
                "cluster-facts",
                ClusterFact.class,
                ClusterFact.getClassSchema(),
                Trait.COMPACTED,
                Trait.SINGLE_PARTITION);
    }

    public Topic<Run> jobs() {
        return topic("jobs", Run.class, Run.getClassSchema(), Trait.COMPACTED, Trait.PUBLIC);
    }

    public Topic<Step> steps() {
        return topic("steps", Step.class, Step.getClassSchema(), Trait.COMPACTED, Trait.PUBLIC);
    }

    public Topic<Usage> usage() {
        return topic("usage", Usage.class, Usage.getClassSchema(), Trait.COMPACTED, Trait.PUBLIC);
    }

    public Topic<MailRequest> mailRequests() {
        return topic("mail-requests", MailRequest.class, MailRequest.getClassSchema());
    }

    public Topic<Lookup> accountingRequests() {
        return topic("accounting-requests", Lookup.class, Lookup.getClassSchema(), Trait.SINGLE_PARTITION);
    }

    public Topic<StatsRequest> statsRequests() {
        return topic("stats-requests", StatsRequest.class, StatsRequest.getClassSchema(), Trait.SINGLE_PARTITION);
    }

    public Topic<StatsRequest> statsBacklog() {
        return topic("stats-backlog", StatsRequest.class, StatsRequest.getClassSchema(), Trait.SINGLE_PARTITION);
    }

    public Topic<Outgoing> outbox() {
        return topic("outbox", Outgoing.class, Outgoing.getClassSchema(), Trait.SINGLE_PARTITION);
    }

    public Topic<Delivery> deliveries() {
        return topic("deliveries", Delivery.class, Delivery.getClassSchema(), Trait.SINGLE_PARTITION, Trait.PUBLIC);
    }

    public Topic<Alert> alerts() {
        return topic("alerts", Alert.class, Alert.getClassSchema(), Trait.SINGLE_PARTITION);
    }

    public Topic<Sample> samples() {
        return topic("samples", Sample.class, Sample.getClassSchema(), Trait.SINGLE_PARTITION, Trait.PUBLIC);
    }

    public Topic<NodeEvent> nodeEvents() {
        return topic(
                "node-events", NodeEvent.class, NodeEvent.getClassSchema(), Trait.COMPACTED, Trait.SINGLE_PARTITION);
    }

    public Topic<Rejected> rejected() {
        return topic("rejected", Rejected.class, Rejected.getClassSchema(), Trait.SINGLE_PARTITION);
    }

    public List<Topic<?>> all() {
        return List.of(
                events(),
                ledgerCommands(),
                clusterFacts(),
                jobs(),
                steps(),
                usage(),
                mailRequests(),
                accountingRequests(),
                statsRequests(),
                statsBacklog(),
                outbox(),
                deliveries(),
                alerts(),
                samples(),
                nodeEvents(),
                rejected());
    }

    private <V extends SpecificRecord> Topic<V> topic(String name, Class<V> type, Schema schema, Trait... traits) {
        var has = List.of(traits);
        return new Topic<>(
                prefix + name,
                type,
                schema,
                has.contains(Trait.COMPACTED),
                has.contains(Trait.SINGLE_PARTITION),
                has.contains(Trait.PUBLIC));
    }
}
