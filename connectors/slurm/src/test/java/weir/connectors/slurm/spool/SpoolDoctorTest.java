package weir.connectors.slurm.spool;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;
import static weir.connectors.runtime.status.Findings.Verdict.FAULT;
import static weir.connectors.runtime.status.Findings.Verdict.OK;
import static weir.connectors.runtime.status.Findings.Verdict.WARNING;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.relay.RelayReport;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.status.Findings.Finding;
import weir.schemas.testing.Checkout;

class SpoolDoctorTest {
    @TempDir
    Path dir;

    @Test
    void findsTheHookBehindASitesOwnScriptAndAnInclude() throws IOException {
        Path script = Files.writeString(
                dir.resolve("epilog"), "#!/bin/sh\nWEIR_SPOOL=" + spool() + " /usr/bin/weir-hook \"$@\"\n");
        Files.setAttribute(script, "unix:mode", 0755);
        Files.writeString(
                dir.resolve("alpha.conf"),
                "epilogslurmctld = \"" + script + "\"\r\nMailProg=" + script + " # ours\r\n");
        new Spool(spool()).create();

        assertThat(examine("ClusterName=alpha\nInclude %c.conf\n#PrologSlurmctld=" + script))
                .extracting(Finding::check, Finding::verdict)
                .containsExactly(
                        tuple("EpilogSlurmctld", OK),
                        tuple("PrologSlurmctld", WARNING),
                        tuple("MailProg", OK),
                        tuple("spool", OK));
    }

    @Test
    void saysHowToMendAWrongPathAnotherSpoolAndOpenRights() throws IOException {
        Files.setAttribute(Files.createDirectory(spool()), "unix:mode", 0777);

        List<Finding> found = examine("SlurmUser=slurm\nEpilogSlurmctld=/nowhere/weir-hook\nMailProg="
                + Checkout.path("deploy/hooks/weir-hook"));

        assertThat(found).extracting(Finding::verdict).containsExactly(FAULT, WARNING, WARNING, FAULT);
        assertThat(found.get(2).remedy()).contains("WEIR_SPOOL=" + spool());
        assertThat(found.get(3).remedy()).contains("install -d -m 2770 -o slurm");
    }

    @Test
    void namesEveryControllerWhereThereAreSeveral() throws IOException {
        assertThat(examine("SlurmctldHost=ctl1")).extracting(Finding::check).doesNotContain("controllers");
        assertThat(examine("SlurmctldHost=ctl1(10.0.0.1)\nSlurmctldHost=ctl2,ctl3"))
                .filteredOn(finding -> finding.check().equals("controllers"))
                .singleElement()
                .satisfies(finding -> assertThat(finding.detail()).contains("ctl1(10.0.0.1), ctl2, ctl3"));
    }

    @Test
    void warnsOfARelayThatOtherHostsCannotReachOrThatAFailoverWouldMiss() throws IOException {
        new Spool(spool()).create();
        String controllers = "SlurmctldHost=ctl1\nSlurmctldHost=ctl2(10.0.0.2)\nAccountingStoragePort=6829\n";
        String wrong = controllers + "AccountingStorageHost=127.0.0.1\nAccountingStorageBackupHost=dbd2";
        assertThat(examine(wrong)).extracting(Finding::check).noneMatch(check -> check.startsWith("Accounting"));

        Files.writeString(RelayReport.file(spool(), "10.0.0.1:6829"), "written=0\n");

        assertThat(examine(wrong))
                .extracting(Finding::check)
                .contains("AccountingStorageHost", "AccountingStorageBackupHost");
        for (String backup : List.of("ctl2", "ctl2.example.org", "10.0.0.2")) {
            assertThat(examine(controllers + "AccountingStorageHost=ctl1\nAccountingStorageBackupHost=" + backup))
                    .extracting(Finding::check)
                    .noneMatch(check -> check.startsWith("Accounting"));
        }
    }

    private Path spool() {
        return dir.resolve("spool");
    }

    private List<Finding> examine(String conf) throws IOException {
        var findings = new Findings();
        new SpoolDoctor(spool(), List.of("slurm"), findings)
                .examine(Files.writeString(dir.resolve("slurm.conf"), conf));
        return findings.all();
    }
}
