package weir.deploy.server.service;

import java.util.List;
import java.util.Optional;
import weir.connectors.slurm.accounting.Accounting;
import weir.connectors.slurm.accounting.ClusterRecords;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.connectors.slurm.accounting.worker.AccountingGate;
import weir.connectors.slurm.accounting.worker.AccountingHistory;
import weir.connectors.slurm.accounting.worker.Coverage;

/**
 * Accounting, with the ways in which it can be read.
 *
 * @param history empty for a recording that cannot be walked through
 */
record AccountingSource(
        Accounting accounting,
        AccountingGate gate,
        Optional<AccountingHistory> history,
        Optional<ClusterRecords> records) {

    /** The demo's, which is polled if it can be. */
    static AccountingSource ofRecording(Accounting recording, AccountingGate gate) {
        return new AccountingSource(
                recording,
                gate,
                recording instanceof LiveAccounting live
                        ? Optional.of(new AccountingHistory("demo", live, gate, List.of(), new Coverage()))
                        : Optional.empty(),
                recording instanceof ClusterRecords records ? Optional.of(records) : Optional.empty());
    }
}
