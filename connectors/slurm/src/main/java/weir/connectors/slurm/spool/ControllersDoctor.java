package weir.connectors.slurm.spool;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weir.connectors.relay.RelayReport;
import weir.connectors.runtime.status.Findings;

/** Checks what slurm.conf says of hosts other than this one: backup controllers, and the way to a relay. */
record ControllersDoctor(SlurmConf conf, List<RelayReport> relays, Findings findings) {
    private static final Pattern LOOPBACK = Pattern.compile("localhost|127\\.[\\d.]+|::1");

    void examine() {
        List<String> hosts = Stream.of("SlurmctldHost", "ControlMachine", "BackupController")
                .flatMap(key -> conf.all(key).stream())
                .flatMap(Splitter.on(',').omitEmptyStrings()::splitToStream)
                .toList();
        if (hosts.size() > 1) {
            findings.warning(
                    "controllers",
                    "slurm.conf names " + String.join(", ", hosts)
                            + ", and only this host's hook and spool were checked",
                    "Install Weir on each, as install.md says under \"A backup controller\". From Slurm 23.02, a slurmctld that lacks the hook does not start.");
        }
        String port = conf.last("AccountingStoragePort", "6819");
        if (relays.stream().anyMatch(relay -> relay.name().endsWith(":" + port))) {
            checkWayToRelay(hosts, port);
        }
    }

    private void checkWayToRelay(List<String> controllers, String port) {
        String host = conf.last("AccountingStorageHost", "localhost");
        if (LOOPBACK.matcher(host).matches()) {
            findings.warning(
                    "AccountingStorageHost",
                    "is " + host + ", so sacct and sacctmgr fail on every other host that has this slurm.conf",
                    "Have the relay listen on an address that those hosts can reach, and name that.");
        }
        String backup = conf.last("AccountingStorageBackupHost", "");
        // A controller is written NAME or NAME(ADDRESS), and a name may or may not have its domain.
        boolean isController = controllers.stream()
                .flatMap(Splitter.onPattern("[()]")::splitToStream)
                .anyMatch(name -> (name + ".").startsWith(backup + ".") || backup.startsWith(name + "."));
        if (!backup.isEmpty() && !isController) {
            findings.warning(
                    "AccountingStorageBackupHost",
                    backup + " is no controller, so it has no relay, and Slurm dials it at the relay's port " + port,
                    "Give the backup slurmdbd to the relay as --backup-upstream. Name the backup controller here, or nothing.");
        }
    }
}
