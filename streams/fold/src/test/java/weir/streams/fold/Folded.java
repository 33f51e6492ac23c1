package weir.streams.fold;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Collections2;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import weir.schemas.Events;
import weir.schemas.Runs;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.serde.StateSerde;
import weir.streams.avro.JobHistory;
import weir.streams.avro.StepHistory;

/** The fold without Kafka. Its state is stored as bytes between events, as in the ledger. */
public final class Folded implements StepStore {
    private final Map<String, byte[]> histories = new HashMap<>();
    private final Map<String, Map<String, byte[]>> stepHistories = new HashMap<>();
    private final Map<String, Run> runs = new TreeMap<>();
    private final Map<String, Step> steps = new TreeMap<>();

    public static Folded of(Event... events) {
        return of(List.of(events));
    }

    public static Folded of(List<Event> events) {
        var folded = new Folded();
        events.forEach(folded::add);
        return folded;
    }

    /** Asserts that every order of the events gives the same runs and steps. */
    static Folded inEveryOrder(Event... events) {
        var expected = of(events);
        for (var order : Collections2.permutations(List.of(events))) {
            var folded = of(order);
            assertThat(folded.runs()).isEqualTo(expected.runs());
            assertThat(folded.steps()).isEqualTo(expected.steps());
        }
        return expected;
    }

    public void add(Event event) {
        addTogether(List.of(event));
    }

    /** The events must be of one job id. */
    public void addTogether(List<Event> events) {
        Event event = events.get(0);
        var serde = StateSerde.of(JobHistory.class);
        byte[] stored = histories.get(Events.key(event));
        var history = stored == null ? JobFold.newHistory() : serde.decode(stored);
        var fold = new JobFold(event.getCluster(), event.getJobId(), history, this, List.of());
        runs.keySet().removeAll(fold.runs().keySet());
        fold.add(
                events.stream().map(each -> new JobFold.Reading(each, 0)).toList(),
                (key, step) -> steps.compute(key, (same, old) -> step));
        runs.putAll(fold.runs());
        histories.put(Events.key(event), serde.encode(history));
    }

    /** In the order of their keys. */
    public List<Run> runs() {
        return List.copyOf(runs.values());
    }

    /** Oldest first. */
    public List<Run> runsOf(long jobId) {
        return runs.values().stream()
                .filter(run -> run.getJobId() == jobId)
                .sorted(Runs.BY_AGE)
                .toList();
    }

    public Run onlyRun() {
        if (runs.size() != 1) {
            throw new AssertionError("expected one run but found " + runs.keySet());
        }
        return runs().get(0);
    }

    public Map<String, Step> steps() {
        return steps;
    }

    @Override
    public StepHistory get(String runKey, String stepId) {
        byte[] stored = stepHistories.getOrDefault(runKey, Map.of()).get(stepId);
        return stored == null ? null : StateSerde.of(StepHistory.class).decode(stored);
    }

    @Override
    public void put(String runKey, String stepId, StepHistory step) {
        stepHistories
                .computeIfAbsent(runKey, key -> new TreeMap<>())
                .compute(
                        stepId,
                        (id, old) -> step == null
                                ? null
                                : StateSerde.of(StepHistory.class).encode(step));
    }

    @Override
    public Map<String, StepHistory> ofRun(String runKey) {
        var all = new TreeMap<String, StepHistory>();
        stepHistories.getOrDefault(runKey, Map.of()).keySet().forEach(id -> all.put(id, get(runKey, id)));
        return all;
    }
}
