package weir.streams.fold;

import java.util.List;
import weir.schemas.avro.Event;

/** Reads what slurmctld told slurmdbd. */
final class DbdClaims {
    private DbdClaims() {}

    static List<Claim> of(Event event) {
        throw new IllegalArgumentException(
                "no fold for " + event.getBody().getClass().getSimpleName());
    }
}
