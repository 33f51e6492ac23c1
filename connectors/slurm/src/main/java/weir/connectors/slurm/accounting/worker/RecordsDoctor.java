package weir.connectors.slurm.accounting.worker;

import java.time.Clock;
import java.time.Instant;
import java.util.Optional;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.slurm.accounting.AccountingException;
import weir.connectors.slurm.accounting.ClusterRecords;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.connectors.slurm.accounting.SqlAccounting;
import weir.streams.views.accounts.AccountTree;

/** Tries to read the account tree and the nodes' events as the service would. */
public final class RecordsDoctor {
    private static final String ACCOUNTS = "accounts";
    private static final String NODES = "nodes";

    private RecordsDoctor() {}

    /** To follow {@link AccountingDoctor}, whose fault it does not repeat. */
    public static void examine(AccountingSettings settings, Findings findings) throws InterruptedException {
        if (!settings.readsRecords()
                || findings.all().stream()
                        .anyMatch(finding ->
                                finding.check().equals("accounting") && finding.verdict() == Findings.Verdict.FAULT)) {
            return;
        }
        try (LiveAccounting source = settings.isEnabled() ? settings.open(Clock.systemUTC()) : null) {
            examine(settings, settings.records(Optional.ofNullable(source)), findings);
        }
    }

    private static void examine(AccountingSettings settings, ClusterRecords records, Findings findings)
            throws InterruptedException {
        String remedy = records instanceof SqlAccounting
                ? "GRANT SELECT on acct_coord_table and each cluster's assoc and event tables to accounting.user."
                : "Set accounting.sacctmgr to where it is. Under PrivateData, make the service's user an operator.";
        try {
            if (records.accountTrees().values().stream().anyMatch(AccountTree::knowsCoordinators)) {
                findings.ok(ACCOUNTS, "the account tree and its coordinators can be read");
            } else {
                findings.warning(ACCOUNTS, "cannot read the coordinators, so each sees only their own jobs", remedy);
            }
        } catch (AccountingException e) {
            findings.warning(ACCOUNTS, Secrets.mask("the account tree stays unknown: " + e.getMessage()), remedy);
        }
        try {
            for (String cluster : settings.clusters().isEmpty() ? records.clusters() : settings.clusters()) {
                records.nodeEvents(cluster, Instant.now().getEpochSecond());
                findings.ok(NODES, "the events of " + cluster + " can be read");
            }
        } catch (AccountingException e) {
            findings.warning(
                    NODES,
                    Secrets.mask("only the scheduler poll tells when nodes were down: " + e.getMessage()),
                    remedy);
        }
    }
}
