package weir.deploy.tests;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import weir.deploy.tests.testing.Shell;
import weir.schemas.testing.Checkout;

class PackagesIT {
    @Test
    void installGuideTakesALabFromNothingToItsFirstMail() {
        Shell.Result result = Shell.run(Checkout.path("deploy/lab/try-install").toString(), "guide");

        assertThat(result.checked())
                .containsPattern("(?m)^Subject: .*hello")
                .containsPattern("(?m)^spool: 2770 slurm weir$")
                .contains("prolog hook", "epilog hook", "WEIR-JOBS(1)", "hello|COMPLETED");
        assertThat(result.err()).doesNotContain("troff:");
    }
}
