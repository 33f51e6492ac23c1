package weir.streams.topology.ledger;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Produced;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;
import weir.schemas.serde.StateSerde;
import weir.schemas.slurm.Size;
import weir.streams.fold.usage.Charges;
import weir.streams.topology.store.StatefulProcessor;
import weir.streams.topology.testing.Pipeline;
import weir.streams.topology.testing.TaskDriver;

class SliceByHourTest {
    private static final long NOON = 1_798_200_000;
    private static final long ONE = NOON + 3600;
    private static final long TWO = NOON + 7200;
    private static final Duration RETENTION = Duration.ofDays(30);

    @TempDir
    Path dir;

    private Ledger ledger;

    @BeforeEach
    void start() {
        ledger = new Ledger();
    }

    @AfterEach
    void stop() {
        ledger.driver.close();
    }

    @Test
    void runIsSlicedAtEachHourWithoutItsSuspension() {
        ledger.hear(run(1, ONE - 600, TWO + 60, run -> {
            run.setSuspensions((TWO - 100) + "-" + (TWO + 20));
            run.setSuspendedSeconds(120);
            run.setGpus(2L);
        }));

        assertThat(ledger.byHour(Usage::getCoreSeconds)).isEqualTo(Map.of(NOON, 2400L, ONE, 14_000L, TWO, 160L));
        assertThat(ledger.byHour(Usage::getGpuSeconds)).isEqualTo(Map.of(NOON, 1200L, ONE, 7000L, TWO, 80L));
        assertThat(ledger.byHour(Usage::getMemoryMibSeconds)).containsEntry(NOON, 600 * 1000L);
        assertThat(ledger.byHour(Usage::getBillingSeconds)).containsEntry(NOON, 600 * 7L);
        assertThat(ledger.byHour(Usage::getRunsStarted)).isEqualTo(Map.of(NOON, 1L, ONE, 0L, TWO, 0L));
    }

    @Test
    void suspensionOfWhichOnlyTheTotalIsKnownIsSharedByTheHours() {
        ledger.hear(run(1, ONE - 1000, ONE + 3000, run -> run.setSuspendedSeconds(401)));

        assertThat(ledger.byHour(Usage::getRunSeconds)).isEqualTo(Map.of(NOON, 899L, ONE, 2700L));
    }

    @Test
    void jobThatNeverRanIsNotCharged() {
        ledger.hear(run(1, null, ONE, run -> run.setState("CANCELLED")));
        ledger.hear(run(2, null, null, run -> run.setState("PENDING")));
        ledger.tick(TWO);

        assertThat(ledger.totals).isEmpty();
    }

    @Test
    void runningJobAccruesFromTicksUntilItsEndTakesBackTheExcess() {
        ledger.hear(run(1, ONE - 100, null, run -> {}));
        ledger.tick(ONE - 40);
        assertThat(ledger.byHour(Usage::getRunSeconds)).isEqualTo(Map.of(NOON, 60L));

        ledger.tick(ONE + 20);
        assertThat(ledger.byHour(Usage::getRunSeconds)).isEqualTo(Map.of(NOON, 100L, ONE, 20L));

        ledger.hear(run(1, ONE - 100, ONE - 10, run -> {}));
        ledger.tick(TWO);
        assertThat(ledger.byHour(Usage::getRunSeconds)).isEqualTo(Map.of(NOON, 90L));
    }

    @Test
    void suspendedJobStopsAccruing() {
        ledger.hear(run(1, NOON, null, run -> {
            run.setState("SUSPENDED");
            run.setSuspensions((NOON + 50) + "-");
        }));
        ledger.tick(TWO);

        assertThat(ledger.byHour(Usage::getRunSeconds)).isEqualTo(Map.of(NOON, 50L));
    }

    @Test
    void runWhoseEndIsNeverHeardStopsAnHourAfterItsLimit() {
        ledger.hear(run(1, NOON, null, run -> run.setTimeLimitMinutes(10L)));
        ledger.tick(TWO);
        ledger.tick(TWO + 86_400);

        assertThat(ledger.byHour(Usage::getRunSeconds)).isEqualTo(Map.of(NOON, 3600L, ONE, 600L));
    }

    @Test
    void correctedAccountMovesTheUsageAndLeavesNoEmptyRecord() {
        ledger.hear(run(1, NOON, NOON + 10, run -> run.setAccount(null)));
        ledger.hear(run(1, NOON, NOON + 10, run -> run.setAccount("a/b")));

        assertThat(ledger.totals).containsOnlyKeys("lab/" + NOON + "/alice/a%2Fb/cpu");
    }

    @Test
    void efficiencyIsWeightedByTheCoreTimeOfTheRunsThatHaveIt() {
        ledger.hear(run(1, NOON, NOON + 100, run -> run.setCpuEfficiency(90.0)));
        ledger.hear(run(2, NOON, NOON + 300, run -> run.setCpuEfficiency(10.0)));
        ledger.hear(run(3, NOON, NOON + 999, run -> {}));

        Usage total = ledger.totals.values().iterator().next();
        assertThat(total.getCpuEfficiencyWeight()).isEqualTo(1600);
        assertThat(total.getCpuEfficiencySum()).isEqualTo(1600 * 3000);
        assertThat(total.getMemoryEfficiencyWeight()).isZero();
    }

    @Test
    void tickFromAClockThatWasAheadIsTakenBack() {
        ledger.hear(run(1, NOON, null, run -> {}));
        ledger.hear(run(2, NOON, null, run -> run.setTimeLimitMinutes(120L)));
        ledger.tick(ONE);
        var right = Map.copyOf(ledger.totals);

        ledger.tick(ONE + 86_400);
        ledger.tick(ONE + 86_700);
        ledger.tick(ONE);

        assertThat(ledger.totals).isEqualTo(right);
        assertThat(ledger.byHour(Usage::getRunSeconds)).isEqualTo(Map.of(NOON, 7200L));
    }

    @Test
    void runThatWasOverdueForYearsIsStillCorrected() {
        ledger.hear(run(1, NOON, null, run -> run.setTimeLimitMinutes(10L)));
        ledger.tick(NOON + 400 * 86_400);
        ledger.tick(NOON + 401 * 86_400);
        assertThat(ledger.driver.storesInUse()).doesNotContain(LedgerStores.ACCRUING);

        ledger.hear(run(1, NOON, NOON + 50, run -> {}));

        assertThat(ledger.byHour(Usage::getRunSeconds)).isEqualTo(Map.of(NOON, 50L));
    }

    @Test
    void anyPathThroughVersionsAndTicksEndsLikeAReplayOfTheLastVersions() {
        var random = new Random(7);
        var steps = new ArrayList<Runnable>();
        for (int i = 0; i < 300; i++) {
            Run version = randomRun(random);
            long tick = NOON + random.nextInt(20_000);
            steps.add(() -> ledger.hear(version));
            steps.add(random.nextInt(5) == 0 ? () -> ledger.withdraw(version.getRunKey()) : () -> ledger.tick(tick));
        }
        Collections.shuffle(steps, random);
        steps.forEach(Runnable::run);
        ledger.tick(NOON + 20_000);

        var replay = new Ledger();
        try {
            replay.tick(NOON + 20_000);
            ledger.runs.values().forEach(replay::hear);
            assertThat(ledger.totals).hasSizeGreaterThan(8).isEqualTo(replay.totals);
        } finally {
            replay.driver.close();
        }
    }

    private static Run randomRun(Random random) {
        long start = NOON + random.nextInt(15_000);
        Long end = random.nextBoolean() ? null : start + random.nextInt(9000);
        return run(random.nextInt(25), start, end, run -> {
            run.setUserName("user" + random.nextInt(3));
            run.setTimeLimitMinutes(random.nextBoolean() ? null : 5L);
            run.setCpuEfficiency(random.nextInt(10_000) / 100.0);
            run.setSuspendedSeconds(random.nextInt(3) * 333);
            run.setSuspensions(
                    random.nextBoolean() ? null : (start + 900) + "-" + (random.nextBoolean() ? "" : start + 1233));
        });
    }

    private static Run run(long id, Long start, Long end, Consumer<Run> details) {
        Run run = Run.newBuilder()
                .setRunKey("lab/" + id + "/1")
                .setCluster("lab")
                .setJobId(id)
                .setDisplayId("" + id)
                .setState(end == null ? "RUNNING" : "COMPLETED")
                .setUserName("alice")
                .setAccount("physics")
                .setPartition("cpu")
                .setStartTime(start)
                .setEndTime(end)
                .setCpus(4L)
                .setMemoryBytes(1000 * Size.MIB)
                .setAllocTres("billing=7,cpu=4,mem=1000M,node=1")
                .build();
        details.accept(run);
        return run;
    }

    /** The two steps of usage alone. A change is no Avro record, so it travels as its place in a list. */
    private final class Ledger {
        final Map<String, Usage> totals = new TreeMap<>();
        final Map<String, Run> runs = new HashMap<>();
        final List<Consumer<SliceByHour>> changes = new ArrayList<>();
        final TaskDriver driver;

        Ledger() {
            var builder = new StreamsBuilder();
            builder.stream("changes", Consumed.with(Serdes.String(), Serdes.ByteArray()))
                    .process(StatefulProcessor.<byte[], Usage>of(LedgerStores.all(), context -> {
                        var usage =
                                new SliceByHour(context, new LedgerOutput(context, Pipeline.TOPICS, Pipeline.SERDES));
                        return place -> {
                            changes.get(Integer.parseInt(place.key())).accept(usage);
                            usage.flush();
                        };
                    }))
                    .repartition(Repartitioned.with(Serdes.String(), StateSerde.of(Usage.class))
                            .withName("usage-corrections"))
                    .process(SumUsage.supplier(RETENTION))
                    .to("usage", Produced.with(Serdes.String(), StateSerde.of(Usage.class)));
            driver = new TaskDriver(builder.build(), Map.of(), dir, Instant.ofEpochSecond(TWO));
        }

        void hear(Run run) {
            Run before = runs.put(run.getRunKey(), run);
            send(usage -> usage.replace(run.getRunKey(), Charges.of(before), Charges.of(run)));
        }

        void withdraw(String key) {
            Run before = runs.remove(key);
            send(usage -> usage.replace(key, Charges.of(before), null));
        }

        void tick(long time) {
            send(usage -> usage.tick(time));
        }

        Map<Long, Long> byHour(ToLongFunction<Usage> figure) {
            var sums = new TreeMap<Long, Long>();
            totals.values().forEach(usage -> sums.merge(usage.getHour(), figure.applyAsLong(usage), Long::sum));
            return sums;
        }

        private void send(Consumer<SliceByHour> change) {
            changes.add(change);
            driver.enqueue("changes", "" + (changes.size() - 1), new byte[0], 1);
            driver.commit();
            driver.take("usage")
                    .forEach(update -> totals.compute(
                            update.key(),
                            (key, old) ->
                                    StateSerde.of(Usage.class).deserializer().deserialize("usage", update.value())));
        }
    }
}
