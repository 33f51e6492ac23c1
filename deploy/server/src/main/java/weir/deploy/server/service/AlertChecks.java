package weir.deploy.server.service;

import java.util.Optional;
import weir.connectors.notify.mail.MailSettings;
import weir.connectors.notify.mail.Recipients;
import weir.connectors.prometheus.PrometheusSettings;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.ConfigException;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.PlainText;
import weir.connectors.runtime.text.Words;
import weir.connectors.slurm.scheduler.Scancel;
import weir.streams.views.alerts.AlertRules;
import weir.streams.views.alerts.AlertSettings;

/** What the rules against waste need of the rest of the configuration. */
public final class AlertChecks {
    private AlertChecks() {}

    /** @throws ConfigException if something is missing */
    static AlertSettings read(
            Config config, ServiceSettings service, MailSettings mail, Optional<PrometheusSettings> prometheus) {
        AlertSettings alerts = AlertSettings.read(config, mail.timeZone());
        for (String recipient : alerts.staff()) {
            if (!Recipients.isAddress(recipient) && !Recipients.isUserName(recipient)) {
                throw new ConfigException(
                        AlertSettings.STAFF,
                        "\"" + PlainText.line(recipient) + "\" is neither a mail address nor a user name");
            }
        }
        if (!service.roles().contains(ServiceRole.WORKERS) || !alerts.rules().watchesRunningJobs()) {
            return alerts;
        }
        if (config.get(PrometheusSettings.URL).isEmpty()) {
            throw new ConfigException(
                    AlertSettings.RULES, "a rule about running jobs is enabled, and needs prometheus.url");
        }
        long shortest = prometheus
                .map(settings -> 2 * settings.summarizer().samplingPeriod().toSeconds())
                .orElse(0L);
        if (alerts.interval() < shortest) {
            throw new ConfigException(
                    AlertSettings.INTERVAL,
                    "must be at least " + shortest + "s, which is twice prometheus.sampling-period");
        }
        if (alerts.rules().cancels()
                && !service.shadow()
                && mail.host().isEmpty()
                && mail.sendmail().isEmpty()) {
            throw new ConfigException(
                    AlertSettings.RULES,
                    "cancel-after needs mail.smtp.host or mail.sendmail, since a warning in a file reaches nobody");
        }
        return alerts;
    }

    /** The step of a reload in a process whose roles gave it no query index. */
    static Runnable refuseWithoutIndex(Configuration next) {
        if (!next.alerts().rules().isEmpty()) {
            throw new ConfigException(
                    AlertSettings.RULES, "this process has no query index yet, so its first rule needs a restart");
        }
        return () -> {};
    }

    public static void examine(Configuration config, Findings findings) throws InterruptedException {
        AlertRules rules = config.alerts().rules();
        if (rules.isEmpty() || !config.service().roles().contains(ServiceRole.WORKERS)) {
            return;
        }
        String cancelling = !rules.cancels()
                ? "no job is cancelled"
                : config.service().shadow()
                        ? "shadow mode holds back every mail and cancellation"
                        : "at most " + Words.count(config.alerts().cancelsPerHour(), "job")
                                + " an hour may be cancelled";
        findings.ok("waste", "the rules in force are " + String.join(", ", rules.names()) + "; " + cancelling);
        if (rules.reviewsEndedRuns() && config.alerts().staff().isEmpty()) {
            findings.warning("waste", "nobody gets the summary of the periodic mail", "Set waste.mail.staff.");
        }
        if (rules.cancels()) {
            new Scancel(config.scheduler()).examine(System.getProperty("user.name"), findings);
        }
    }
}
