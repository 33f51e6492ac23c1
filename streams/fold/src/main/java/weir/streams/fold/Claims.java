package weir.streams.fold;

import java.util.ArrayList;
import java.util.List;
import weir.schemas.Events;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.JobcompRecord;
import weir.schemas.avro.QueueEntry;
import weir.schemas.avro.StatsSummary;
import weir.schemas.avro.Vanished;
import weir.schemas.slurm.ExitStatus;
import weir.schemas.stats.JobSummary;
import weir.streams.avro.Facts;
import weir.streams.avro.Identity;
import weir.streams.avro.Phase;
import weir.streams.avro.Rank;

/** Hands each event to the class that knows its source. */
final class Claims {
    private static final int HIGH_EXIT_CODE = 128;

    private Claims() {}

    static List<Claim> of(Event event) {
        var claims = new ArrayList<Claim>();
        for (Claim claim : bySource(event)) {
            readExitStatus(claim.facts(), event.getBody() instanceof AccountingRow);
            claims.add(claim);
            String tasks = claim.facts().getArrayTasks();
            if (tasks != null && !tasks.isEmpty()) {
                claims.add(queued(claim.identity(), event, tasks));
            }
        }
        return claims;
    }

    private static void readExitStatus(Facts facts, boolean ofAccounting) {
        String text = facts.getExitStatus();
        ExitStatus exit = text == null ? null : ExitStatus.parse(text).orElse(null);
        if (exit == null) {
            return;
        }
        if (exit.code() >= HIGH_EXIT_CODE) {
            facts.setHighExitCode((long) exit.code());
        } else if (exit.code() == 0 && exit.signal() == 1 && !ofAccounting) {
            // Slurm's own verdict, as for a missed deadline, is a bare 1. Only accounting does not take it for signal
            // 1.
            facts.setExitStatus("1:0");
        }
    }

    /** Tasks only ever leave an array's shared record, so the earliest word has them all. The negated stamp lets it win. */
    private static Claim queued(Identity identity, Event event, String tasks) {
        var facts = new Facts();
        facts.setArrayTasksQueued(tasks);
        return new Claim(identity, Authority.INFERRED.earliestFirst(event), facts);
    }

    private static List<Claim> bySource(Event event) {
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
            return QueueClaims.of(event, entry);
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
        facts.setStatsSummary(summary.getSummary().isEmpty() ? null : summary.getSummary());
        facts.setPartialSummary(summary.getPartialSummary());
        facts.setStatsExporters(summary.getStatsExporters());
        facts.setHostEnergyJoules(summary.getHostEnergyJoules());
        facts.setGpuEnergyJoules(summary.getGpuEnergyJoules());
        facts.setGpuEnergyShared(summary.getGpuEnergyShared());
        Long submit = summary.getSubmitTime();
        var identity =
                submit != null ? Identities.row(submit, null) : Identities.started(summary.getStartTime(), null, null);
        // Prometheus forgets, so a later answer without samples must lose to an earlier one that had them.
        Rank rank = JobSummary.NONE.equals(summary.getSummary())
                ? Authority.INFERRED.earliestFirst(event)
                : Authority.INFERRED.rank(Phase.PENDING, event);
        return new Claim(identity, rank, facts);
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
