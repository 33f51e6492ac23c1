package weir.streams.fold;

import java.util.List;
import weir.schemas.Events;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.JobcompRecord;
import weir.schemas.avro.QueueEntry;
import weir.schemas.avro.StatsSummary;
import weir.schemas.avro.Vanished;
import weir.streams.avro.Facts;
import weir.streams.avro.Phase;

/** Hands each event to the class that knows its source. */
final class Claims {
    private Claims() {}

    static List<Claim> of(Event event) {
        Object body = event.getBody();
        if (body instanceof HookCall call) {
            return HookClaims.of(event, call);
        }
        if (body instanceof AccountingRow row) {
            return List.of(AccountingClaims.of(event, row));
        }
        if (body instanceof JobcompRecord record) {
            return JobcompClaims.of(event, record);
        }
        if (body instanceof StatsSummary summary) {
            return List.of(of(event, summary));
        }
        if (body instanceof QueueEntry entry) {
            return List.of(of(event, entry));
        }
        if (body instanceof Vanished vanished) {
            return List.of(of(event, vanished));
        }
        return DbdClaims.of(event);
    }

    /** Whether the event shows that its run is news. Statistics do not: imported history gets them too. */
    static boolean live(Event event) {
        return !event.getImported() && !(event.getBody() instanceof StatsSummary);
    }

    private static Claim of(Event event, StatsSummary summary) {
        var facts = new Facts();
        facts.setStatsSummary(summary.getSummary());
        Long submit = summary.getSubmitTime();
        var identity =
                submit != null ? Identities.row(submit, null) : Identities.started(summary.getStartTime(), null, null);
        return new Claim(identity, Authority.INFERRED.rank(Phase.PENDING, event), facts);
    }

    private static Claim of(Event event, QueueEntry entry) {
        var facts = new Facts();
        facts.setReason(entry.getReason());
        return new Claim(
                Identities.row(entry.getSubmitTime(), null), Authority.ACCOUNTING.rank(Phase.PENDING, event), facts);
    }

    private static Claim of(Event event, Vanished vanished) {
        var facts = new Facts();
        facts.setEndTime(Events.secondOf(event.getStamp()));
        return new Claim(
                Identities.check(vanished.getSubmitTime(), vanished.getStartTime()),
                Authority.INFERRED.rank(Phase.ENDED, event),
                facts);
    }
}
