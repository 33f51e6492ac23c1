package weir.deploy.server.doctor;

import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import weir.connectors.notify.mail.MailDoctor;
import weir.connectors.prometheus.PrometheusDoctor;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;
import weir.connectors.sinks.influx.InfluxDoctor;
import weir.connectors.slurm.accounting.worker.AccountingDoctor;
import weir.connectors.slurm.accounting.worker.RecordsDoctor;
import weir.connectors.slurm.scheduler.SchedulerDoctor;
import weir.connectors.slurm.spool.RelayWatch;
import weir.connectors.slurm.spool.SpoolDoctor;
import weir.connectors.slurm.writeback.WriteBackDoctor;
import weir.deploy.server.kafka.KafkaDoctor;
import weir.deploy.server.service.AlertChecks;
import weir.deploy.server.service.Configuration;
import weir.deploy.server.service.ServicePath;
import weir.deploy.server.service.ServiceRole;

/** Examines the set-up from outside the service and changes nothing, so it also works when the service will not start. */
public final class Doctor {
    private interface Check {
        void run() throws InterruptedException;
    }

    private Doctor() {}

    public static List<Findings.Finding> examine(Configuration config) throws InterruptedException {
        var findings = new Findings();
        findings.ok("configuration", "every key is known and every value is valid");
        var checks = new ArrayList<Check>(List.of(
                () -> HostChecks.disk(config, findings),
                () -> HostChecks.access(config, findings),
                () -> HostChecks.service(config, findings),
                () -> HostChecks.clocks(config, findings)));
        if (config.service().roles().contains(ServiceRole.AGENT)) {
            checks.add(() ->
                    new SpoolDoctor(config.spool().dir(), config.spool().users(), findings).examine(System.getenv()));
            checks.add(() -> new RelayWatch(config.spool().dir(), Clock.systemUTC()).examine(findings));
        }
        checks.add(() -> ServicePath.examine(config, System.getenv().getOrDefault("PATH", ""), findings));
        if (config.asksAccounting()) {
            checks.add(() -> {
                AccountingDoctor.examine(config.accounting(), findings);
                RecordsDoctor.examine(config.accounting(), findings);
            });
        }
        config.prometheus().ifPresent(settings -> checks.add(new PrometheusDoctor(settings, findings)::examine));
        checks.add(() -> new WriteBackDoctor(findings).examine(config.writeBack()));
        checks.add(() -> MailDoctor.examine(config.mailFactory(), findings));
        checks.add(() -> SchedulerDoctor.examine(config.scheduler(), findings));
        checks.add(() -> AlertChecks.examine(config, findings));
        config.influx().ifPresent(settings -> checks.add(() -> InfluxDoctor.examine(settings, findings)));
        checks.add(() -> KafkaDoctor.examine(
                config.kafka(),
                config.registry(),
                config.service().dataDir(),
                config.service().retention(),
                findings));
        for (Check check : checks) {
            try {
                check.run();
            } catch (RuntimeException e) {
                findings.fault(
                        "doctor",
                        "a check could not be made: " + Causes.of(e),
                        "Fix the other faults, and run the doctor again.");
            }
        }
        return findings.all();
    }
}
