package weir.deploy.accounting;

import static weir.deploy.accounting.AccountingSettings.NONE;
import static weir.deploy.accounting.AccountingSettings.SACCT;
import static weir.deploy.accounting.AccountingSettings.SQL;

import java.time.Clock;
import java.time.Duration;
import java.util.List;
import weir.connectors.accounting.Accounting;
import weir.connectors.accounting.LiveAccounting;
import weir.connectors.accounting.SacctAccounting;
import weir.connectors.accounting.SqlAccounting;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Findings;
import weir.deploy.service.Role;
import weir.deploy.service.Service;

/** Lookups in Slurm's accounting, the poll and the backfill. An {@link Accounting} that was provided is used instead. */
public final class AccountingFeature implements Feature {
    /** Each sacct costs slurmdbd a connection, so during a burst a fuller batch is worth a wait. */
    private static final Duration SACCT_LINGER = Duration.ofSeconds(8);

    private static final Duration SQL_LINGER = Duration.ofSeconds(1);

    /** Whether anything answers a lookup. */
    public static boolean enabled(Config config) {
        return !AccountingSettings.source(config).equals(NONE);
    }

    @Override
    public List<Setting<?>> settings() {
        return AccountingSettings.ALL;
    }

    @Override
    public void validate(Config config) {
        if (AccountingSettings.source(config).equals(SQL)
                && config.get(AccountingSettings.URL).isEmpty()) {
            throw new ConfigException(AccountingSettings.URL, "is needed when accounting.source is sql");
        }
    }

    @Override
    public void start(Service service) {
        var config = service.config();
        var provided = service.find(Accounting.class);
        Walkable walkable = null;
        if (enabled(config) || provided.isPresent()) {
            String name = AccountingSettings.source(config);
            var accounting = provided.orElseGet(() -> open(config, service.clock()));
            var turns = new Turns(service.throttle("accounting", AccountingSettings.rate(config)), service.clock());
            var metrics = new AccountingMetrics(service);
            service.onStop(accounting);
            metrics.show(provided.isPresent() ? "a recording" : name, turns);
            if (accounting instanceof LiveAccounting live) {
                walkable = new Walkable(name, live, turns, config.get(AccountingSettings.CLUSTERS));
                metrics.show(walkable);
            }
            if (service.has(Role.WORKERS)) {
                var answers = new Answers(service.log());
                var linger = provided.isPresent() ? Duration.ZERO : name.equals(SACCT) ? SACCT_LINGER : SQL_LINGER;
                int batchSize = config.get(AccountingSettings.BATCH_SIZE);
                var worker =
                        new LookupWorker(accounting, turns, answers, service.log(), service.clock(), batchSize, linger);
                metrics.show(worker, turns);
                service.worker("accounting", worker::run);
                if (walkable != null && config.get(AccountingSettings.POLL)) {
                    var poller = new Poller(
                            service, walkable, answers, worker::isServing, AccountingSettings.pollInterval(config));
                    metrics.show(poller, answers);
                    service.worker("accounting-poll", poller::run);
                }
            }
        } else {
            service.status().add("accounting", () -> NONE);
        }
        if (service.has(Role.API)) {
            service.http().adminPost("/api/v1/backfill", new Backfill(service, walkable)::handle);
            service.http().describe(AccountingFeature.class, "openapi.yaml");
        }
    }

    @Override
    public void doctor(Config config, Findings findings) {
        if (!enabled(config)) {
            findings.warning(
                    AccountingDoctor.CHECK,
                    "there is no source, so only the relay can give CPU and memory figures",
                    "Set accounting.url, or put sacct on the path.");
            return;
        }
        try (var source = open(config, Clock.systemUTC())) {
            AccountingDoctor.examine(source, config.get(AccountingSettings.CLUSTERS), findings);
        } catch (InterruptedException e) {
            Thread.currentThread().interrupt();
        }
    }

    private static LiveAccounting open(Config config, Clock clock) {
        Duration timeout = config.get(AccountingSettings.TIMEOUT);
        String release = config.get(AccountingSettings.VERSION).orElse(null);
        if (AccountingSettings.source(config).equals(SACCT)) {
            return new SacctAccounting(
                    new SacctAccounting.Settings(config.get(AccountingSettings.SACCT_PROGRAM), timeout, release),
                    clock);
        }
        var settings = new SqlAccounting.Settings(
                config.get(AccountingSettings.URL).orElseThrow(),
                config.get(AccountingSettings.USER).orElse(null),
                config.get(AccountingSettings.PASSWORD).orElse(null),
                timeout,
                release);
        return new SqlAccounting(settings, new HostOwners(clock), clock);
    }
}
