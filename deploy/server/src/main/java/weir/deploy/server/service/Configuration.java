package weir.deploy.server.service;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.mail.MailFactory;
import weir.connectors.notify.mail.MailSettings;
import weir.connectors.notify.webhook.WebhookSettings;
import weir.connectors.prometheus.PrometheusSettings;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.registry.RegistrySettings;
import weir.connectors.sinks.connect.ConnectSettings;
import weir.connectors.sinks.influx.InfluxSettings;
import weir.connectors.slurm.SlurmPrograms;
import weir.connectors.slurm.accounting.worker.AccountingSettings;
import weir.connectors.slurm.jobcomp.JobcompSettings;
import weir.connectors.slurm.scheduler.SchedulerSettings;
import weir.connectors.slurm.spool.SpoolSettings;
import weir.connectors.slurm.writeback.WriteBackSettings;
import weir.deploy.api.http.ApiSettings;
import weir.deploy.api.http.HttpSettings;
import weir.deploy.server.kafka.KafkaSettings;
import weir.deploy.standins.StandInSettings;
import weir.streams.topology.processor.ProcessorSettings;
import weir.streams.views.alerts.AlertSettings;
import weir.streams.views.report.ReportSettings;

/**
 * The whole configuration, read and checked.
 *
 * @param secrets the values that must never be shown
 */
public record Configuration(
        ServiceSettings service,
        HttpSettings http,
        ApiSettings api,
        StandInSettings standIns,
        KafkaSettings kafka,
        RegistrySettings registry,
        ProcessorSettings processor,
        ReportSettings report,
        SpoolSettings spool,
        JobcompSettings jobcomp,
        AccountingSettings accounting,
        SchedulerSettings scheduler,
        Optional<PrometheusSettings> prometheus,
        WriteBackSettings writeBack,
        MailSettings mail,
        WebhookSettings webhooks,
        AlertSettings alerts,
        Optional<InfluxSettings> influx,
        ConnectSettings connect,
        Set<String> secrets,
        Config source) {

    /** Every key that Weir knows. */
    public static final List<Setting<?>> KEYS = Stream.of(
                    ServiceSettings.ALL,
                    HttpSettings.ALL,
                    ApiSettings.ALL,
                    StandInSettings.ALL,
                    KafkaSettings.ALL,
                    RegistrySettings.ALL,
                    ProcessorSettings.ALL,
                    ReportSettings.ALL,
                    SpoolSettings.ALL,
                    JobcompSettings.ALL,
                    SlurmPrograms.ALL,
                    AccountingSettings.ALL,
                    SchedulerSettings.ALL,
                    PrometheusSettings.ALL,
                    WriteBackSettings.ALL,
                    MailSettings.ALL,
                    WebhookSettings.ALL,
                    AlertSettings.ALL,
                    InfluxSettings.ALL,
                    ConnectSettings.ALL)
            .flatMap(List::stream)
            .toList();

    /**
     * @param overrides each {@code KEY=VALUE}; a later one wins
     * @throws ConfigException with every mistake found
     */
    public static Configuration read(@Nullable Path file, List<String> overrides) {
        return of(Config.load(KEYS, file, overrides));
    }

    static Configuration of(Config config) {
        var service = ServiceSettings.read(config);
        var writeBack = WriteBackSettings.read(config);
        var mistakes = new ArrayList<String>();
        var http = check(() -> HttpSettings.read(config), mistakes);
        var registry = check(() -> RegistrySettings.read(config), mistakes);
        var spool = check(() -> SpoolSettings.read(config, service.dataDir()), mistakes);
        var jobcomp = check(() -> JobcompSettings.read(config), mistakes);
        boolean split = service.roles().contains(ServiceRole.PROCESSOR)
                != service.roles().contains(ServiceRole.WORKERS);
        var accounting = check(() -> AccountingSettings.read(config, split), mistakes);
        var prometheus = check(() -> PrometheusSettings.read(config), mistakes);
        var mail = check(() -> MailSettings.read(config), mistakes);
        var alerts = mail.flatMap(read ->
                check(() -> AlertChecks.read(config, service, read, prometheus.orElse(Optional.empty())), mistakes));
        var influx = check(() -> InfluxSettings.read(config), mistakes);
        if (writeBack.isEnabled() && config.get(PrometheusSettings.URL).isEmpty()) {
            mistakes.add(PrometheusSettings.URL + ": write-back is on, and needs this to have any summaries");
        }
        if (!mistakes.isEmpty()) {
            throw new ConfigException(mistakes);
        }
        return new Configuration(
                service,
                http.orElseThrow(),
                ApiSettings.read(config),
                StandInSettings.read(config),
                KafkaSettings.read(config),
                registry.orElseThrow(),
                ProcessorSettings.read(config),
                ReportSettings.read(config),
                spool.orElseThrow(),
                jobcomp.orElseThrow(),
                accounting.orElseThrow(),
                SchedulerSettings.read(config),
                prometheus.orElseThrow(),
                writeBack,
                mail.orElseThrow(),
                WebhookSettings.read(config),
                alerts.orElseThrow(),
                influx.orElseThrow(),
                ConnectSettings.read(config),
                config.secrets(),
                config);
    }

    /** The workers look jobs up and the API backfills. The processor only needs to know that they can. */
    public boolean asksAccounting() {
        return service.roles().contains(ServiceRole.WORKERS) || service.roles().contains(ServiceRole.API);
    }

    boolean pollsScheduler() {
        return service.roles().contains(ServiceRole.AGENT) && scheduler.isEnabled();
    }

    /** The clusters that the configuration names, if any. */
    List<String> clusters() {
        return accounting.clusters().isEmpty() && spool.clusterIsGiven()
                ? List.of(spool.cluster())
                : accounting.clusters();
    }

    public MailFactory mailFactory() {
        return new MailFactory(mail, service.dataDir(), service.shadow());
    }

    /** For a record that checks its keys against each other. */
    private static <T> Optional<T> check(Supplier<T> read, List<String> mistakes) {
        try {
            return Optional.of(read.get());
        } catch (ConfigException e) {
            mistakes.add(String.valueOf(e.getMessage()));
            return Optional.empty();
        }
    }
}
