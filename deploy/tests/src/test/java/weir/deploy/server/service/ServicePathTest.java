package weir.deploy.server.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.status.Findings;
import weir.connectors.slurm.scheduler.CannedSlurm;
import weir.deploy.tests.testing.Shell;

class ServicePathTest {
    @TempDir
    Path dir;

    @Test
    void theDoctorJudgesByTheServicesPathAndNotByItsOwn() throws IOException {
        Path opt = Files.createDirectory(dir.resolve("opt"));
        CannedSlurm.in(opt, "alpha").prints("squeue", "").prints("sacct", "");
        ServicePath.announce(config(), "/nowhere");

        assertThat(examine(config(), opt.toString()))
                .extracting(Findings.Finding::verdict, Findings.Finding::remedy)
                .hasSize(2)
                .containsOnly(tuple(Findings.Verdict.FAULT, "Set slurm.bin-dir to " + opt));
        assertThat(examine(config(), "/nowhere"))
                .extracting(Findings.Finding::verdict)
                .containsExactly(Findings.Verdict.WARNING, Findings.Verdict.WARNING);
        assertThat(examine(config("slurm.bin-dir=" + opt), opt.toString())).isEmpty();
        assertThat(examine(config("accounting.source=none", "scheduler.source=none"), opt.toString()))
                .isEmpty();

        ServicePath.announce(config(), opt.toString());
        assertThat(examine(config(), opt.toString()))
                .extracting(Findings.Finding::verdict)
                .containsExactly(Findings.Verdict.OK, Findings.Verdict.OK);
    }

    @Test
    void oneKeyPlacesEveryCommandUnlessItHasAKeyOfItsOwn() {
        var config = config("slurm.bin-dir=/opt/slurm/bin", "writeback.sacct=/srv/sacct");

        assertThat(config.accounting().source()).isEqualTo("sacct");
        assertThat(config.accounting().sacctProgram()).isEqualTo("/opt/slurm/bin/sacct");
        assertThat(config.scheduler().isEnabled()).isTrue();
        assertThat(config.scheduler().binDir()).contains(Path.of("/opt/slurm/bin"));
        assertThat(config.writeBack().sacctmgr()).isEqualTo("/opt/slurm/bin/sacctmgr");
        assertThat(config.writeBack().sacct()).isEqualTo("/srv/sacct");
    }

    @Test
    void aProcessorOnAHostWithoutSlurmStillAsksItsWorkers() {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        var command = List.of(java, "-cp", System.getProperty("java.class.path"), ServicePathTest.class.getName());

        assertThat(Shell.run(Map.of("PATH", "/nowhere"), command).checked())
                .isEqualTo("together none, processor sacct");
    }

    /** Runs in a process of its own, to have another PATH. */
    public static void main(String[] args) {
        System.out.print(
                "together " + Configuration.read(null, List.of()).accounting().source() + ", processor "
                        + Configuration.read(null, List.of("roles=processor"))
                                .accounting()
                                .source());
    }

    private Configuration config(String... settings) {
        var all = new ArrayList<>(List.of(settings));
        all.add("data-dir=" + dir);
        return Configuration.read(null, all);
    }

    private static List<Findings.Finding> examine(Configuration config, String path) {
        var findings = new Findings();
        ServicePath.examine(config, path, findings);
        return findings.all();
    }
}
