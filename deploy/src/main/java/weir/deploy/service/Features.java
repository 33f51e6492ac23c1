package weir.deploy.service;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import weir.deploy.accounting.AccountingFeature;
import weir.deploy.agent.AgentFeature;
import weir.deploy.config.Config;
import weir.deploy.config.ConfigException;
import weir.deploy.config.Setting;
import weir.deploy.connect.ConnectFeature;
import weir.deploy.export.ExportFeature;
import weir.deploy.http.HttpSettings;
import weir.deploy.influx.InfluxFeature;
import weir.deploy.ingest.IngestFeature;
import weir.deploy.jobcomp.JobcompFeature;
import weir.deploy.kafka.KafkaFeature;
import weir.deploy.mail.MailFeature;
import weir.deploy.page.PageFeature;
import weir.deploy.processor.ProcessorFeature;
import weir.deploy.query.QueryFeature;
import weir.deploy.rejected.RejectedFeature;
import weir.deploy.replay.ReplayFeature;
import weir.deploy.report.ReportFeature;
import weir.deploy.scheduler.SchedulerFeature;
import weir.deploy.stats.StatsFeature;
import weir.deploy.status.StatusFeature;
import weir.deploy.usage.UsageFeature;
import weir.deploy.waiting.WaitFeature;
import weir.deploy.why.WhyFeature;

/** The parts of the service, in the order in which they start. */
public final class Features {
    private Features() {}

    public static List<Feature> all() {
        return List.of(
                new ProcessorFeature(),
                new QueryFeature(),
                new WaitFeature(),
                new ReportFeature(),
                new AgentFeature(),
                new JobcompFeature(),
                new AccountingFeature(),
                new IngestFeature(),
                new StatsFeature(),
                new MailFeature(),
                new WhyFeature(),
                new SchedulerFeature(),
                new UsageFeature(),
                new InfluxFeature(),
                new PageFeature(),
                new ConnectFeature(),
                new KafkaFeature(),
                new ExportFeature(),
                new ReplayFeature(),
                new RejectedFeature(),
                new StatusFeature());
    }

    /** Every key that Weir knows. */
    public static List<Setting<?>> settings() {
        var settings = new ArrayList<Setting<?>>(ServiceSettings.ALL);
        settings.addAll(HttpSettings.ALL);

        all().forEach(feature -> settings.addAll(feature.settings()));
        return settings;
    }

    /** Reads and checks a whole configuration. Each override is {@code KEY=VALUE}. */
    public static Config configure(@Nullable Path file, List<String> overrides) {
        Config config = Config.load(settings(), file, overrides);
        var checks = new ArrayList<Consumer<Config>>(List.of(HttpSettings::validate));
        all().forEach(feature -> checks.add(feature::validate));
        var mistakes = new ArrayList<String>();
        for (Consumer<Config> check : checks) {
            try {
                check.accept(config);
            } catch (ConfigException e) {
                mistakes.add(e.getMessage());
            }
        }
        if (!mistakes.isEmpty()) {
            throw new ConfigException(mistakes);
        }
        return config;
    }
}
