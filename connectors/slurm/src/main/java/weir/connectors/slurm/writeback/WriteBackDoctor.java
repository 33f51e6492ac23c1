package weir.connectors.slurm.writeback;

import java.io.IOException;
import java.sql.SQLException;
import java.time.Clock;
import java.util.List;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;

/** Checks that summaries can be stored. */
public record WriteBackDoctor(Findings findings) {
    public void examine(WriteBackSettings settings) throws InterruptedException {
        for (Destination destination : settings.destinations(new Throttle(settings.rate(), Clock.systemUTC()))) {
            examine(destination);
        }
    }

    private void examine(Destination destination) throws InterruptedException {
        String check = "writeback-" + destination.name();
        try (destination) {
            if (destination instanceof SqlComments sql) {
                List<String> clusters = sql.check();
                if (clusters.isEmpty()) {
                    findings.fault(
                            check, "the database shows no job table", "Name slurmdbd's database in writeback.url.");
                } else {
                    findings.ok(check, "may write AdminComment of " + String.join(", ", clusters));
                }
                sql.database().examineLogin(check, findings);
            } else if (destination instanceof SacctmgrComments sacctmgr) {
                findings.ok(
                        check, "through sacctmgr of " + sacctmgr.check() + ", which needs AdminLevel=Administrator");
            } else if (destination instanceof JobstatsTables tables) {
                findings.ok(check, tables.exist() ? "the tables exist" : "the first summary will create the tables");
                tables.database().examineLogin(check, findings);
            }
        } catch (SQLException e) {
            findings.fault(
                    check,
                    Causes.of(e),
                    destination instanceof SqlComments
                            ? "Set writeback.user to a user with GRANT SELECT, UPDATE (admin_comment) on each job table."
                            : "Check the URL, user and password under writeback.tables.");
        } catch (IOException e) {
            findings.fault(
                    check, Causes.of(e), "Set writeback.url to slurmdbd's database, or correct writeback.sacctmgr.");
        }
    }
}
