package weir.connectors.slurm.accounting.worker;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.Position;
import weir.schemas.avro.Lookup;

class WaitingLookupsTest {
    private final WaitingLookups waiting = new WaitingLookups();
    private long offset;

    @Test
    void repeatsBecomeOneLookupThatIsWideEnoughForAll() {
        ask(new Lookup("lab", 7L, false, 100L));
        ask(new Lookup("lab", 7L, true, 200L));

        assertThat(waiting.takeBatch(50)).singleElement().satisfies(item -> {
            assertThat(item.lookup()).isEqualTo(new Lookup("lab", 7L, true, 100L));
            assertThat(item.requests()).extracting(Position::offset).containsExactly(0L, 1L);
        });
        assertThat(waiting.requests()).isZero();
    }

    @Test
    void lookupThatIsPutBackLetsOtherClustersPass() {
        ask(new Lookup("broken", 1L, false, 0L));
        for (long job = 1; job <= 60; job++) {
            ask(new Lookup("lab", job, false, 0L));
        }

        waiting.takeBatch(50).forEach(failed -> waiting.add(failed.lookup(), failed.requests()));

        assertThat(waiting.takeBatch(50))
                .hasSize(50)
                .allMatch(item -> item.lookup().getCluster().equals("lab"));
        assertThat(waiting.takeBatch(50)).hasSize(10);
        assertThat(waiting.takeBatch(50))
                .extracting(item -> item.lookup().getCluster())
                .containsExactly("broken");
    }

    private void ask(Lookup lookup) {
        waiting.add(lookup, List.of(new Position("requests", 0, offset++)));
    }
}
