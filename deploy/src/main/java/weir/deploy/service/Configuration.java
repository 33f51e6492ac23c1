package weir.deploy.service;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import weir.deploy.accounting.AccountingSettings;
import weir.deploy.agent.SpoolSettings;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Setting;
import weir.deploy.connect.ConnectSettings;
import weir.deploy.http.ApiSettings;
import weir.deploy.http.HttpSettings;
import weir.deploy.influx.InfluxSettings;
import weir.deploy.jobcomp.JobcompSettings;
import weir.deploy.kafka.KafkaSettings;
import weir.deploy.mail.MailFactory;
import weir.deploy.mail.MailSettings;
import weir.deploy.mail.WebhookSettings;
import weir.deploy.processor.ProcessorSettings;
import weir.deploy.registry.RegistrySettings;
import weir.deploy.report.ReportSettings;
import weir.deploy.scheduler.SchedulerSettings;
import weir.deploy.stats.PrometheusSettings;
import weir.deploy.writeback.WriteBackSettings;

/**
 * The whole configuration, read and checked once.
 *
 * @param secrets the values that must never be shown
 */
public record Configuration(
        ServiceSettings service,
        HttpSettings http,
        ApiSettings api,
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
        Optional<InfluxSettings> influx,
        ConnectSettings connect,
        Set<String> secrets) {

    /** Every key that Weir knows. */
    public static final List<Setting<?>> KEYS = Stream.of(
                    ServiceSettings.ALL,
                    HttpSettings.ALL,
                    ApiSettings.ALL,
                    KafkaSettings.ALL,
                    RegistrySettings.ALL,
                    ProcessorSettings.ALL,
                    ReportSettings.ALL,
                    SpoolSettings.ALL,
                    JobcompSettings.ALL,
                    AccountingSettings.ALL,
                    SchedulerSettings.ALL,
                    PrometheusSettings.ALL,
                    WriteBackSettings.ALL,
                    MailSettings.ALL,
                    WebhookSettings.ALL,
                    InfluxSettings.ALL,
                    ConnectSettings.ALL)
            .flatMap(List::stream)
            .toList();

    /**
     * @param overrides each {@code KEY=VALUE}; a later one wins
     * @throws ConfigException with every mistake found
     */
    public static Configuration read(@Nullable Path file, List<String> overrides) {
        Config config = Config.load(KEYS, file, overrides);
        var service = ServiceSettings.read(config);
        var writeBack = WriteBackSettings.read(config);
        var mistakes = new ArrayList<String>();
        var http = check(() -> HttpSettings.read(config), mistakes);
        var registry = check(() -> RegistrySettings.read(config), mistakes);
        var spool = check(() -> SpoolSettings.read(config, service.dataDir()), mistakes);
        var jobcomp = check(() -> JobcompSettings.read(config), mistakes);
        var accounting = check(() -> AccountingSettings.read(config), mistakes);
        var prometheus = check(() -> PrometheusSettings.read(config), mistakes);
        var mail = check(() -> MailSettings.read(config), mistakes);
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
                influx.orElseThrow(),
                ConnectSettings.read(config),
                config.secrets());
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
