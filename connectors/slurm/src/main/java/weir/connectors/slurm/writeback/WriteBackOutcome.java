package weir.connectors.slurm.writeback;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;
import weir.schemas.avro.Run;

/** What became of one summary at one destination. */
public record WriteBackOutcome(Kind kind, String detail) {
    public enum Kind {
        SENT,
        /** It is better not written. */
        SKIPPED,
        FAILED,
        /** It would have been written. */
        SHADOW,
        /** Accounting has not caught up with the run yet. This gives no receipt. */
        LATER
    }

    static WriteBackOutcome sent(String detail) {
        return new WriteBackOutcome(Kind.SENT, detail);
    }

    static WriteBackOutcome skipped(String why) {
        return new WriteBackOutcome(Kind.SKIPPED, why);
    }

    static WriteBackOutcome failed(String why) {
        return new WriteBackOutcome(Kind.FAILED, why);
    }

    static WriteBackOutcome later(String why) {
        return new WriteBackOutcome(Kind.LATER, why);
    }

    static WriteBackOutcome noSuchCluster(String cluster) {
        return failed("\"" + cluster + "\" cannot be the name of a cluster in accounting");
    }

    /** This outcome under each run's key. */
    Map<String, WriteBackOutcome> forAll(List<Run> runs) {
        return runs.stream().collect(toMap(Run::getRunKey, run -> this, (first, same) -> first));
    }
}
