package weir.connectors.writeback;

import static java.util.stream.Collectors.toMap;

import java.util.List;
import java.util.Map;
import weir.schemas.avro.Run;

/** What became of one summary at one destination. */
public record Outcome(Kind kind, String detail) {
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

    static Outcome sent(String detail) {
        return new Outcome(Kind.SENT, detail);
    }

    static Outcome skipped(String why) {
        return new Outcome(Kind.SKIPPED, why);
    }

    static Outcome failed(String why) {
        return new Outcome(Kind.FAILED, why);
    }

    static Outcome later(String why) {
        return new Outcome(Kind.LATER, why);
    }

    static Outcome noSuchCluster(String cluster) {
        return failed("\"" + cluster + "\" cannot be the name of a cluster in accounting");
    }

    /** This outcome under each run's key. */
    Map<String, Outcome> forAll(List<Run> runs) {
        return runs.stream().collect(toMap(Run::getRunKey, run -> this, (first, same) -> first));
    }
}
