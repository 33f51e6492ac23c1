package weir.connectors.slurm.accounting.worker;

import java.time.Clock;
import java.util.List;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.connectors.slurm.accounting.SqlAccounting;
import weir.schemas.avro.Lookup;

/** Tries the accounting source as the service would use it. */
public final class AccountingDoctor {
    private static final String CHECK = "accounting";

    private AccountingDoctor() {}

    public static void examine(AccountingSettings settings, Findings findings) throws InterruptedException {
        if (!settings.isEnabled()) {
            findings.warning(
                    CHECK,
                    "there is no source, so only the relay can give CPU and memory figures",
                    "Set accounting.url, or slurm.bin-dir to where sacct is.");
            return;
        }
        try (var source = settings.open(Clock.systemUTC())) {
            examine(source, settings.clusters(), findings);
        }
    }

    private static void examine(LiveAccounting source, List<String> configured, Findings findings)
            throws InterruptedException {
        String remedy = source instanceof SqlAccounting
                ? "Check accounting.url, accounting.user and accounting.password, and the grants in docs/accounting.md."
                : "Check that sacct works for the service's user, or set accounting.url.";
        try {
            var clusters = configured.isEmpty() ? source.clusters() : configured;
            if (clusters.isEmpty()) {
                findings.fault(CHECK, "the database shows no job table", remedy);
            }
            for (String cluster : clusters) {
                source.lookUp(cluster, List.of(new Lookup(cluster, 1L, false, 0L)));
                if (source instanceof SqlAccounting sql) {
                    examineGrants(sql, cluster, findings);
                } else {
                    findings.ok(CHECK, "sacct answers" + (cluster.isEmpty() ? "" : " for " + cluster));
                }
            }
            if (source instanceof SqlAccounting sql) {
                sql.examineLogin(CHECK, findings);
            }
        } catch (AccountingException e) {
            findings.fault(CHECK, Secrets.mask(String.valueOf(e.getMessage())), remedy);
        }
    }

    private static void examineGrants(SqlAccounting sql, String cluster, Findings findings) throws AccountingException {
        var missing = sql.missingTables(cluster);
        String problem = "cannot read " + String.join(", ", missing);
        String remedy = "GRANT SELECT on them to accounting.user.";
        if (missing.isEmpty()) {
            findings.ok(CHECK, "the tables of " + cluster + " can be read");
        } else if (missing.contains(cluster + "_step_table")) {
            findings.fault(CHECK, problem + ", so no job that has started can be looked up", remedy);
        } else {
            findings.warning(CHECK, problem + ", so what they hold stays unknown", remedy);
        }
    }
}
