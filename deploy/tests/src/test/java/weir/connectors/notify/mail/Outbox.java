package weir.connectors.notify.mail;

import static org.awaitility.Awaitility.await;

import java.util.List;
import java.util.function.Predicate;
import weir.connectors.runtime.log.TopicRecord;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Outgoing;

/** Puts notices on a Weir's outbox as the dispatcher would, and reads their receipts. */
record Outbox(TestWeir weir) {
    Outgoing put(Outgoing outgoing) {
        put(List.of(outgoing));
        return outgoing;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
    void put(List<Outgoing> all) {
        all.forEach(outgoing -> weir.log().append(weir.topics().outbox(), outgoing.getId(), outgoing));
        weir.log().flush();
    }

    List<Delivery> receipts(Predicate<Delivery> wanted) {
        return weir.read(weir.topics().deliveries()).stream()
                .map(TopicRecord::value)
                .filter(wanted)
                .toList();
    }

    List<Delivery> awaitReceipts(int count, Predicate<Delivery> wanted) {
        return await().atMost(TestWeir.PATIENCE).until(() -> receipts(wanted), found -> found.size() >= count);
    }

    List<Delivery> awaitReceipts(int count, Outgoing outgoing) {
        return awaitReceipts(
                count,
                receipt -> receipt.getKind().equals("mail")
                        && receipt.getOutgoingId().startsWith(outgoing.getId()));
    }
}
