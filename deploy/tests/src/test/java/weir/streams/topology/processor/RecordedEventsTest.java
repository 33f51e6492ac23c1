package weir.streams.topology.processor;

import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import weir.connectors.slurm.accounting.SacctFile;
import weir.connectors.slurm.spool.RecordedCalls;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.schemas.testing.Captures;
import weir.streams.fold.Folded;

/** Folds everything that was recorded of two real clusters. */
class RecordedEventsTest {
    private static final long SEED = 20_05;
    private static final int SHUFFLES = 40;

    record Recording(String cluster, List<Event> events, int rows) {
        @Override
        public String toString() {
            return cluster;
        }
    }

    static Stream<Recording> recordings() throws IOException {
        return Stream.of(
                recording(
                        "lab",
                        "slurm-22.05/",
                        "cli/sacct-all.psv",
                        "hooks/PrologSlurmctld.jsonl",
                        "hooks/EpilogSlurmctld.jsonl",
                        "hooks/jobcomp.jsonl"),
                recording("demo", "slurm-25.11/mixed/", "sacct.psv", "epilog.jsonl"));
    }

    @ParameterizedTest
    @MethodSource("recordings")
    void everySourceFindsItsRow(Recording recording) {
        assertThat(Folded.of(recording.events()).runs())
                .hasSize(recording.rows())
                .noneMatch(Run::getProvisional);
    }

    @ParameterizedTest
    @MethodSource("recordings")
    void shuffledAndRepeatedEventsGiveTheSameRunsAndSteps(Recording recording) {
        var expected = Folded.of(recording.events());
        var random = new Random(SEED);

        for (int shuffle = 0; shuffle < SHUFFLES; shuffle++) {
            var events = new ArrayList<>(recording.events());
            recording.events().stream().filter(event -> random.nextInt(3) == 0).forEach(events::add);
            Collections.shuffle(events, random);

            var folded = Folded.of(events);
            assertThat(folded.runs()).isEqualTo(expected.runs());
            assertThat(folded.steps()).isEqualTo(expected.steps());
        }
    }

    @ParameterizedTest
    @MethodSource("recordings")
    void eventsFoldedTogetherGiveTheSameRunsAndStepsAsOneByOne(Recording recording) {
        var expected = Folded.of(recording.events());
        var random = new Random(SEED);
        for (int shuffle = 0; shuffle < SHUFFLES; shuffle++) {
            var events = new ArrayList<>(recording.events());
            Collections.shuffle(events, random);
            var folded = new Folded();
            for (var commit : Lists.partition(events, 1 + random.nextInt(events.size()))) {
                commit.stream().collect(groupingBy(Event::getJobId)).values().forEach(folded::addTogether);
            }
            assertThat(folded.runs()).isEqualTo(expected.runs());
            assertThat(folded.steps()).isEqualTo(expected.steps());
        }
    }

    /** A source may have been missing altogether, or down for a while. */
    @ParameterizedTest
    @MethodSource("recordings")
    void anyPartOfTheEventsGivesTheSameRunsInEitherDirection(Recording recording) {
        var random = new Random(SEED);

        for (int shuffle = 0; shuffle < SHUFFLES; shuffle++) {
            var events = new ArrayList<>(recording.events());
            Collections.shuffle(events, random);
            var part = events.subList(0, random.nextInt(events.size()));
            var forwards = Folded.of(part);
            Collections.reverse(part);

            var backwards = Folded.of(part);
            assertThat(backwards.runs()).isEqualTo(forwards.runs());
            assertThat(backwards.steps()).isEqualTo(forwards.steps());
        }
    }

    private static Recording recording(String cluster, String folder, String sacct, String... hooks)
            throws IOException {
        var events = new ArrayList<>(SacctFile.events(Captures.open(folder + sacct), cluster, ZoneOffset.UTC));
        for (String calls : hooks) {
            RecordedCalls.read(Captures.open(folder + calls)).forEach(call -> events.add(call.toEvent(cluster)));
        }
        // On 22.05, sacct -S left out the two jobs that never became eligible.
        int rows = (int) events.stream().filter(Event::getImported).count() + (cluster.equals("lab") ? 2 : 0);
        return new Recording(cluster, events, rows);
    }
}
