package weir.deploy.tests;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.tests.testing.Shell;
import weir.schemas.testing.Checkout;

class PackagesIT {
    @TempDir
    static Path packages;

    @BeforeAll
    static void build() {
        Shell.run(Checkout.path("deploy/bin/package").toString(), packages.toString())
                .checked();
    }

    @Test
    void installGuideTakesALabFromNothingToItsFirstMail() {
        Shell.Result result = tryInstall("guide");

        assertThat(result.checked())
                .containsPattern("(?m)^Subject: .*hello")
                .containsPattern("(?m)^spool: 2770 slurm weir$")
                .contains("prolog hook", "epilog hook", "WEIR-JOBS(1)", "hello|COMPLETED");
        assertThat(result.err()).doesNotContain("troff:");
    }

    @Test
    void unitsVerifyAndTheScriptsObeyPolicyRcD() {
        assertThat(tryInstall("units").checked().lines())
                .containsSubsequence(
                        "units verified",
                        "KillMode=mixed",
                        "forbidden:",
                        "allowed:",
                        "try-restart weir-relay.service weir.service",
                        "stop weir-relay.service weir.service")
                .filteredOn(line -> line.matches("(try-restart|stop|start|enable|disable) .*"))
                .hasSize(2);
    }

    @Test
    void rpmInstallsAndRunsASilentDemoOnAHostWithAnOldJavaAndANoexecTmp() {
        assertThat(tryInstall("rpm").checked())
                .contains("spool: 2770 slurm weir", "demo: exit 0, and silent", "left after removal: nothing")
                .containsPattern("lib/mariadb-java-client-\\S+\\nCopyright: .*\\nLicense: LGPL");
    }

    @Test
    void theStandInsInstallAndRunWithoutJava() {
        String handedOver = ": weir: handed over to /usr/bin/sacct: no whole answer came from http://127.0.0.1:8750";

        assertThat(tryInstall("client").checked())
                .containsSubsequence(
                        "deb needs: curl",
                        "deb" + handedOver,
                        "deb: the real one got [two words]",
                        "rpm needs: ",
                        "rpm" + handedOver,
                        "rpm: the real one got [two words]",
                        "left after removal: nothing")
                .doesNotContainPattern("needs:.*(java|jre)");
    }

    @Test
    void lintersFindNoErrorThatIsNotExplained() {
        assertThat(tryInstall("lint").checked())
                .contains("1 packages and 0 specfiles checked; 0 errors")
                .doesNotContainPattern("(?m)^E: ");
    }

    private static Shell.Result tryInstall(String mode) {
        return Shell.run(
                Map.of("WEIR_PACKAGES", packages.toString()),
                List.of(Checkout.path("deploy/lab/try-install").toString(), mode));
    }
}
