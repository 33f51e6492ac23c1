package weir.streams.views.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Clock;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.connectors.runtime.config.Config;
import weir.schemas.avro.Charge;
import weir.schemas.avro.NodeStatus;
import weir.schemas.avro.Run;
import weir.schemas.avro.Sample;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.Charges;
import weir.streams.fold.usage.Corrections;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.NodeSizes;
import weir.streams.views.cluster.Samples;

/** A run's energy, from each meter to its report and its usage. */
class EnergyTest {
    private static final long KWH = 3_600_000;

    private final ClusterView cluster = new ClusterView(Clock.systemUTC());
    private final Reporter reporter = new Reporter(settings("energy.carbon-factor=230"), new NodeSizes(cluster)::cpus);

    @Test
    void slurmsFigureSaysWhetherTheNodeWasShared() {
        var run = metered(KWH / 2).setNodeList("c1");

        Report unseen = reporter.report(run.build());
        assertThat(ReportText.of(unseen, 10)).contains("  Energy     0.5 kWh (115 g CO2e; the whole node)\n");
        assertThat(unseen.energy().shared()).isNull();
        assertThat(unseen.notes()).anyMatch(note -> note.contains("any job that shared one"));

        cluster.accept(Sample.newBuilder()
                .setCluster("alpha")
                .setKind(Samples.NODES)
                .setSampleTime(1)
                .setIntervalSeconds(60)
                .setNodes(List.of(node("c1", 64), node("c2", 4)))
                .build());
        Report shared = reporter.report(run.build());
        assertThat(shared.energy().shared()).isTrue();
        assertThat(shared.energy().detail()).endsWith("the whole shared node");
        assertThat(shared.notes()).anyMatch(note -> note.contains("held 4 of 64 CPUs"));

        Report own = reporter.report(run.setNodeList("c2").build());
        assertThat(own.energy().shared()).isFalse();
        assertThat(own.notes()).noneMatch(note -> note.contains("energy"));
    }

    @Test
    void ceemsGoesBeforeSlurmAndSlurmBeforeTheGpusAlone() {
        var run = metered(4 * KWH).setGpus(1L).setGpuEnergyJoules(KWH).setHostEnergyJoules(KWH / 4);

        assertThat(words(run)).isEqualTo("1.25 kWh: 288 g CO2e; the job's share of its nodes; GPUs 1 kWh");
        assertThat(words(run.setHostEnergyJoules(null))).isEqualTo("4 kWh: 920 g CO2e; the whole node; GPUs 1 kWh");
        assertThat(words(run.setAllocTres("cpu=4"))).isEqualTo("1 kWh: 230 g CO2e; GPUs only");
        assertThat(words(run.setGpuEnergyJoules(null).setHostEnergyJoules(10 * KWH)))
                .isEqualTo("10 kWh: 2.3 kg CO2e; the job's share of its nodes, without the GPUs");
    }

    @Test
    void nodeMeterThatReadsLessThanTheGpusCannotIncludeThem() {
        assertThat(words(metered(KWH / 2).setGpuEnergyJoules(2 * KWH))).startsWith("2.5 kWh");
    }

    @Test
    void zeroAndWildFiguresAreUnknown() {
        assertThat(reporter.report(metered(0).build()).energy()).isNull();

        Run wild = metered(281_474_976_710_655L).build();
        assertThat(reporter.report(wild).energy()).isNull();
        assertThat(reporter.report(wild).notes()).anyMatch(note -> note.contains("cannot have drawn so much"));
        assertThat(charge(wild).getEnergyJoules()).isNull();
    }

    @Test
    void withoutAFactorThereIsNoCarbon() {
        reporter.use(settings());

        assertThat(reporter.report(metered(KWH).build()).energy().carbonGrams()).isNull();
        assertThat(words(metered(KWH))).isEqualTo("1 kWh: the whole node");
    }

    @ParameterizedTest
    @ValueSource(strings = {"-1", "NaN", "230 g", "0,23", "1e9"})
    void senselessFactorIsRefused(String factor) {
        assertThatThrownBy(() -> settings("energy.carbon-factor=" + factor))
                .hasMessageContaining("energy.carbon-factor")
                .hasMessageContaining("grams for each kWh");
    }

    @Test
    void hoursShareTheEnergyExactlyAndACorrectionTakesAllOfItBack() {
        Charge charge = charge(metered(1_000_003)
                .setStartTime(1800L)
                .setEndTime(9000L)
                .setElapsedSeconds(7200L)
                .build());
        var corrections = new Corrections();
        corrections.slice(charge, 1800, 9000, 1);

        List<Usage> hours = corrections.take();
        assertThat(hours).extracting(Usage::getEnergyJoules).containsExactlyInAnyOrder(250_001L, 500_001L, 250_001L);
        assertThat(hours).allMatch(hour -> hour.getUndividedEnergyJoules() == hour.getEnergyJoules());
        assertThat(hours).allMatch(hour -> hour.getMeteredCoreSeconds() == hour.getCoreSeconds());

        corrections.slice(charge, 1800, 9000, 1);
        corrections.slice(charge, 1800, 2017, -1);
        corrections.slice(charge, 2017, 9000, -1);
        assertThat(corrections.take()).isEmpty();
    }

    @Test
    void whatTheFirstReleaseChargedHadNoEnergyAndAFileWithoutAnyReplacesNone() {
        Run run = metered(KWH).build();

        assertThat(Charges.of(run).getEnergyJoules()).isNull();
        assertThat(Charges.knowsAsMuch(charge(metered(0).build()), charge(run))).isFalse();
    }

    private String words(Run.Builder run) {
        Report.Energy energy = reporter.report(run.build()).energy();
        return energy.text() + ": " + energy.detail();
    }

    private static Run.Builder metered(long joules) {
        return ReporterTest.run().setAllocTres("cpu=4,energy=" + joules + ",node=1");
    }

    private static Charge charge(Run run) {
        return Charges.credible(run, () -> 0, 10_000, remark -> {});
    }

    private static NodeStatus node(String name, long cpus) {
        var node = new NodeStatus();
        node.setNode(name);
        node.setCpus(cpus);
        Stream.of("partitions", "state", "full_state", "activity").forEach(field -> node.put(field, ""));
        return node;
    }

    private static ReportSettings settings(String... lines) {
        return ReportSettings.read(Config.load(ReportSettings.ALL, null, List.of(lines)));
    }
}
