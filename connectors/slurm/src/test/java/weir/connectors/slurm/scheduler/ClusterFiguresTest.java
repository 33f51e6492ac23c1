package weir.connectors.slurm.scheduler;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import java.nio.file.Path;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.status.Findings;
import weir.connectors.slurm.SlurmPrograms;
import weir.schemas.slurm.Size;
import weir.schemas.testing.Captures;
import weir.streams.views.cluster.ClusterSeries;
import weir.streams.views.cluster.ClusterView;

/** From what a site's commands print to the series that Prometheus gets. */
class ClusterFiguresTest {
    private static final Instant NOW = Instant.ofEpochSecond(1_780_000_000);
    private static final String GPU_NODE = Captures.text("sites/gpus-not-in-tres.nodes.txt");

    @TempDir
    Path dir;

    private CannedSlurm slurm;

    @BeforeEach
    void aClusterWithOneGpuJob() {
        slurm = CannedSlurm.in(dir, "alpha")
                .prints("sinfo", "")
                .prints("sdiag", Captures.text("slurm-22.05/cli/sdiag.txt"))
                .prints("squeue", line("N/A", "RUNNING", "cpu=64,mem=256G", "g22"))
                .showsNodes(GPU_NODE);
    }

    @Test
    void gpusThatSlurmDoesNotTrackAreCountedOnTheNodesAndUnknownForJobs() throws Exception {
        assertThat(series())
                .containsEntry("weir_cluster_gpus", 8.0)
                .containsEntry("weir_cluster_allocated_gpus", 5.0)
                .containsEntry("weir_cluster_job_cpus running", 64.0)
                .doesNotContainKeys("weir_cluster_job_gpus running", "weir_cluster_task_gpus running");
        assertThat(doctor()).anySatisfy(finding -> {
            assertThat(finding.verdict()).isEqualTo(Findings.Verdict.WARNING);
            assertThat(finding.remedy()).contains("AccountingStorageTRES");
        });
    }

    @Test
    void trackedGpusAreKnownForJobsToo() throws Exception {
        slurm.showsNodes(GPU_NODE.replace("billing=192", "gres/gpu=8"))
                .prints("squeue", line("N/A", "RUNNING", "cpu=64,gres/gpu=5", "g22"));

        assertThat(series()).containsEntry("weir_cluster_job_gpus running", 5.0);
        assertThat(doctor()).allMatch(finding -> finding.verdict() == Findings.Verdict.OK);
    }

    @ParameterizedTest
    @CsvSource(
            delimiter = ';',
            value = {
                "gpu:a:2(S:0,1),shard:a:12(S:0,1); gpu:a:0(IDX:N/A),shard:a:4(2/4,2/8); 0.75",
                "gpu:2,shard:8; gpu:(null):1(IDX:0),shard:(null):2(IDX:1); 1.5",
                "gpu:2,mps:200; gpu:0,mps:50; 0.5",
                "gpu:a:2,gpu:b:4; gpu:a:2(IDX:0-1),gpu:b:2(IDX:2,5); 4"
            })
    void gpusCanBeHeldInParts(String gres, String used, double gpus) {
        assertThat(new NodeGres(used).gpusInUse(new NodeGres(gres))).isEqualTo(gpus);
    }

    @Test
    void memoryThatSlurmDoesNotAllocateIsUnknown() throws Exception {
        slurm.showsNodes(GPU_NODE.replace("AllocMem=262144", "AllocMem=0"))
                .prints("squeue", line("N/A", "RUNNING", "cpu=64", "g22"));

        assertThat(series())
                .containsKey("weir_cluster_memory_bytes")
                .doesNotContainKeys("weir_cluster_allocated_memory_bytes", "weir_cluster_job_memory_bytes running");
    }

    @Test
    void aNodeThatDoesNotRespondIsNotFree() throws Exception {
        slurm.showsNodes(Captures.text("sites/silent-node.nodes.txt"))
                .prints(
                        "sinfo",
                        "free23 1 cpu idle\nsilent23 1 cpu idle*\nplanned23 1 cpu mixed-\nmaint23 1 cpu maint\n");

        assertThat(series())
                .containsEntry("weir_cluster_nodes_by_state idle", 1.0)
                .containsEntry("weir_cluster_nodes_by_state not_responding", 1.0)
                .containsEntry("weir_cluster_nodes_by_state maint", 1.0)
                .containsEntry("weir_cluster_nodes offline", 1.0);
    }

    @ParameterizedTest
    @CsvSource({
        "IDLE+CLOUD+POWERED_DOWN+NOT_RESPONDING,idle",
        "IDLE+FAIL,offline",
        "UNKNOWN,offline",
        "MIXED+NOT_RESPONDING,busy"
    })
    void onlyANodeThatCanTakeAJobIsIdle(String state, String activity) throws Exception {
        slurm.showsNodes(GPU_NODE.replace("State=MIXED", "State=" + state));

        assertThat(series()).containsEntry("weir_cluster_nodes " + activity, 1.0);
    }

    @Test
    void everyWaitingTaskOfAnArrayCountsInTheTaskSeries() throws Exception {
        slurm.prints("squeue", line("8-9999%8", "PENDING", "cpu=4,mem=1M", ""));

        assertThat(series())
                .containsEntry("weir_cluster_job_cpus pending", 4.0)
                .containsEntry("weir_cluster_task_cpus pending", 39_968.0)
                .containsEntry("weir_cluster_task_memory_bytes pending", 9992.0 * Size.MIB);
    }

    @Test
    void aPollThatPrivateDataRefusesSaysHowToMendIt() throws Exception {
        slurm.script("sinfo", "echo 'slurm_load_partitions: Access/permission denied' >&2; exit 1");

        assertThat(slurm.poll(NOW, Duration.ofMinutes(2)).nodes().getFailure())
                .contains("PrivateData", "adminlevel=operator");
    }

    @Test
    void doctorsRemedyAlsoWorksForAUserThatSlurmDoesNotHave() throws Exception {
        slurm.script("scancel", "true").prints("squeue", "");
        var findings = new Findings();

        new Scancel(new SlurmCommands(Optional.of(dir), Duration.ofMinutes(2))).examine("weir", findings);

        assertThat(findings.all().get(0).remedy()).contains("add user weir account=root", "modify user weir");
    }

    private static String line(String tasks, String state, String tres, String nodes) {
        return "7|" + tasks + "|" + state + "|gpu|ada|1779990000|1779990000|1779990000|" + tres + "|" + nodes
                + "|None|phys|\n";
    }

    private List<Findings.Finding> doctor() throws InterruptedException {
        var findings = new Findings();
        var keys = new ArrayList<>(SchedulerSettings.ALL);
        keys.add(SlurmPrograms.BIN_DIR);
        SchedulerDoctor.examine(SchedulerSettings.read(Config.of(keys, "slurm.bin-dir=" + dir)), findings);
        return findings.all();
    }

    /** By name and, where it has one, the label beside the cluster's. */
    private Map<String, Double> series() throws Exception {
        var view = new ClusterView(Clock.fixed(NOW, ZoneOffset.UTC));
        slurm.poll(NOW, Duration.ofMinutes(2)).samples().forEach(view::accept);
        var values = new HashMap<String, Double>();
        for (var metric : new ClusterSeries(view, 10, 10).collect()) {
            for (var point : ((GaugeSnapshot) metric).getDataPoints()) {
                String labels = point.getLabels().stream()
                        .filter(label -> !label.getName().equals("cluster"))
                        .map(label -> " " + label.getValue())
                        .collect(joining());
                values.put(metric.getMetadata().getName() + labels, point.getValue());
            }
        }
        return values;
    }
}
