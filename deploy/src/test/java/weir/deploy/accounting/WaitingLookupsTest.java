package weir.deploy.accounting;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import weir.connectors.log.Entry;
import weir.schemas.avro.Lookup;

class WaitingLookupsTest {
    private final WaitingLookups waiting = new WaitingLookups();
    private long offset;

    @Test
    void repeatsBecomeOneLookupThatIsWideEnoughForAll() {
        ask(new Lookup("lab", 7L, false, 100L));
        ask(new Lookup("lab", 7L, true, 200L));

        assertThat(waiting.batch(50)).containsExactly(new Lookup("lab", 7L, true, 100L));
    }

    @Test
    void aBatchThatFailsLetsOthersPassAndHoldsBackTheCommit() {
        ask(new Lookup("broken", 1L, false, 0L));
        for (long job = 1; job <= 60; job++) {
            ask(new Lookup("lab", job, false, 0L));
        }

        waiting.putOff(waiting.batch(50));

        assertThat(waiting.batch(50))
                .hasSize(50)
                .allMatch(lookup -> lookup.getCluster().equals("lab"));
        assertThat(waiting.finish(waiting.batch(50))).isEmpty();
        assertThat(waiting.finish(waiting.batch(50))).isEmpty();
        assertThat(waiting.finish(waiting.batch(50))).map(Entry::offset).contains(60L);
    }

    private void ask(Lookup lookup) {
        waiting.add(new Entry<>(0, offset++, 0, "", lookup));
    }
}
