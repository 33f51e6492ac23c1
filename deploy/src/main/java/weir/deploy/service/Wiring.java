package weir.deploy.service;

import com.google.common.base.Suppliers;
import com.google.common.io.Closer;
import java.net.URI;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Supplier;
import weir.connectors.accounting.Accounting;
import weir.connectors.accounting.LiveAccounting;
import weir.connectors.log.KafkaLog;
import weir.connectors.mail.Composer;
import weir.connectors.outbox.OutboxWorker;
import weir.connectors.report.Reporter;
import weir.connectors.retry.Throttle;
import weir.connectors.retry.Upstream;
import weir.connectors.spool.CallFiles;
import weir.connectors.spool.Spool;
import weir.connectors.spool.SpoolAgent;
import weir.connectors.spool.SpoolFormat;
import weir.connectors.stats.LiveSummaries;
import weir.connectors.stats.Prometheus;
import weir.connectors.stats.StatsWorker;
import weir.connectors.stats.Summarizer;
import weir.connectors.stats.Utilisation;
import weir.connectors.status.Monitoring;
import weir.connectors.webhook.Payloads;
import weir.connectors.webhook.WebhookCourier;
import weir.connectors.worker.Workers;
import weir.connectors.writeback.Destination;
import weir.connectors.writeback.WriteBackWorker;
import weir.deploy.accounting.AccountingGate;
import weir.deploy.accounting.AccountingHistory;
import weir.deploy.accounting.AccountingPoller;
import weir.deploy.accounting.AccountingSettings;
import weir.deploy.accounting.AnswerWriter;
import weir.deploy.accounting.LookupWorker;
import weir.deploy.agent.RelayWatch;
import weir.deploy.agent.SegmentFormat;
import weir.deploy.agent.SpoolSettings;
import weir.deploy.agent.SpoolWatch;
import weir.deploy.backfill.BackfillRoute;
import weir.deploy.connect.ConnectSink;
import weir.deploy.export.ExportFormat;
import weir.deploy.export.ExportRoute;
import weir.deploy.http.ApiSettings;
import weir.deploy.http.Gate;
import weir.deploy.http.Routes;
import weir.deploy.index.IndexFollower;
import weir.deploy.influx.InfluxSink;
import weir.deploy.ingest.CaptureFormat;
import weir.deploy.ingest.FileFormat;
import weir.deploy.ingest.IngestRoute;
import weir.deploy.ingest.JobcompFormat;
import weir.deploy.ingest.SacctFormat;
import weir.deploy.jobcomp.JobcompWorker;
import weir.deploy.kafka.ClientConfigRoute;
import weir.deploy.kafka.KafkaConnection;
import weir.deploy.kafka.RegistryRoutes;
import weir.deploy.mail.MailRoutes;
import weir.deploy.mail.WebhookSettings;
import weir.deploy.page.PageRoutes;
import weir.deploy.processor.LedgerControl;
import weir.deploy.processor.TopologyRunner;
import weir.deploy.query.CurrentIndex;
import weir.deploy.query.JobRoutes;
import weir.deploy.query.Visibility;
import weir.deploy.rejected.RejectedRoutes;
import weir.deploy.rejected.Rejections;
import weir.deploy.replay.LedgerReplay;
import weir.deploy.replay.ReplayRoutes;
import weir.deploy.report.ReportRoute;
import weir.deploy.report.Reports;
import weir.deploy.scheduler.ClusterSeries;
import weir.deploy.scheduler.ClusterView;
import weir.deploy.scheduler.SchedulerPoller;
import weir.deploy.stats.ComparisonRoute;
import weir.deploy.stats.PrometheusSettings;
import weir.deploy.status.KafkaWatch;
import weir.deploy.status.StatusRoutes;
import weir.deploy.status.Survey;
import weir.deploy.usage.UsageFollower;
import weir.deploy.usage.UsageRoutes;
import weir.deploy.usage.UsageSeries;
import weir.deploy.waiting.WaitRoutes;
import weir.deploy.waiting.Waiters;
import weir.deploy.why.WhyRoute;

/** The composition root: it builds every part of the service by calling constructors, with a method for each role. */
final class Wiring {
    private final Configuration config;
    private final KafkaConnection kafka;
    private final KafkaLog log;
    private final DataDirectory directory;
    private final Gate gate;
    private final Workers workers;
    private final Monitoring monitoring;
    private final Closer closer;
    private final Clock clock;

    // What several roles share.
    private final Routes routes;
    private final LedgerControl ledger;
    private final LedgerReplay replay;
    private final Reporter reporter;
    private final Supplier<Composer> composer;
    private final Optional<IndexFollower> index;
    private final Optional<Waiters> waiters;
    private final Visibility visibility;
    private final Optional<AccountingSource> accounting;
    private final Optional<Statistics> statistics;

    /** @param history empty for a recording, which cannot be walked through */
    private record AccountingSource(Accounting accounting, AccountingGate gate, Optional<AccountingHistory> history) {}

    private record Statistics(PrometheusSettings settings, Summarizer summarizer, Throttle throttle) {}

    Wiring(
            Configuration config,
            KafkaConnection kafka,
            DataDirectory directory,
            Gate gate,
            Optional<Accounting> recorded,
            Workers workers,
            Monitoring monitoring,
            Closer closer,
            Clock clock) {
        this.config = config;
        this.kafka = kafka;
        this.log = kafka.log();
        this.directory = directory;
        this.gate = gate;
        this.workers = workers;
        this.monitoring = monitoring;
        this.closer = closer;
        this.clock = clock;

        routes = new Routes(config.http(), gate);
        ledger = new LedgerControl(log, clock);
        replay = new LedgerReplay(ledger, log, config.service().retention(), clock);
        reporter = new Reporter(config.report().rules(), config.report().migNodes());
        composer = Suppliers.memoize(() -> config.mailFactory().composer(reporter, gate::jobLink));
        accounting = recorded.map(this::recordedAccounting).or(this::liveAccounting);
        statistics = config.prometheus()
                .filter(settings -> has(Role.API) || has(Role.WORKERS))
                .map(this::statistics);
        // Both polls close the runs that Slurm no longer has, and find them in the index.
        boolean needsIndex = has(Role.API) || pollsScheduler() || pollsAccounting();
        index = needsIndex
                ? Optional.of(closer.register(new IndexFollower(log, directory.privateDirectory("index"), clock)))
                : Optional.empty();
        waiters = index.filter(follower -> has(Role.API))
                .map(follower -> closer.register(new Waiters(follower.index(), clock)));
        visibility = new Visibility(ledger, index);
    }

    /** Starts the threads of this process's roles, and returns its routes. */
    Routes start(URI url) {
        everyRole(url);
        if (has(Role.PROCESSOR)) {
            processor();
        }
        if (has(Role.AGENT)) {
            agent();
        }
        Optional<OutboxWorker> mail = has(Role.WORKERS) ? Optional.of(workers()) : Optional.empty();
        if (has(Role.API)) {
            api(index.orElseThrow(), waiters.orElseThrow(), mail);
        }
        return routes;
    }

    LedgerControl ledger() {
        return ledger;
    }

    Optional<IndexFollower> index() {
        return index;
    }

    Optional<Waiters> waiters() {
        return waiters;
    }

    private void everyRole(URI url) {
        workers.start("ledger-generation", ledger::followGenerations);
        index.ifPresent(follower -> follower.start(workers, config.service().retention()));
        if (accounting.isEmpty()) {
            monitoring.status("accounting", () -> "none");
        }
        var rejections = new Rejections(log);
        workers.start("rejections", rejections::follow);
        Upstream broker = monitoring.upstream("kafka", KafkaConnection.BACKOFF);
        workers.start("kafka-watch", new KafkaWatch(log.admin(), broker)::run);
        var instance = new Survey.Instance(
                config.service().roles().stream().map(Role::toString).toList(),
                config.service().shadow(),
                config.kafka().isEmbedded(),
                directory.path());

        new StatusRoutes(
                        new Survey(instance, log, broker, rejections, workers, monitoring),
                        monitoring.registry(),
                        clock)
                .addTo(routes);
        new RejectedRoutes(rejections, config.spool().cluster(), log, clock).addTo(routes);
        new ReplayRoutes(replay, visibility, log, clock).addTo(routes);
        new ExportRoute(log, config.webhooks().webhooks().values(), clock).addTo(routes);
        mailRoutes().addTo(routes);
        new ClientConfigRoute(config.kafka(), kafka, config.registry().url().orElse(url)).addTo(routes);
        if (config.registry().url().isEmpty()) {
            new RegistryRoutes(log.topics()).addTo(routes);
        }
    }

    private void processor() {
        var runner = new TopologyRunner(
                config.processor(),
                config.service().retention(),
                log,
                kafka.replicationFactor(),
                directory.privateDirectory("state"),
                clock,
                monitoring);
        workers.start("ledger", () -> runner.runLedger(ledger));
        workers.start(
                "dispatcher",
                () -> runner.runDispatcher(
                        config.accounting().isEnabled(),
                        config.prometheus().isPresent(),
                        config.writeBack().isEnabled()));
        workers.start("replay", replay::finishEach);
    }

    private void agent() {
        SpoolSettings settings = config.spool();
        Spool spool = settings.open();
        List<SpoolFormat> formats = List.of(new CallFiles(settings.cluster()), new SegmentFormat(clock));
        var agent = new SpoolAgent(spool, Set.copyOf(settings.users()), formats, log, clock, monitoring.registry());
        workers.start("spool", () -> agent.run(settings.rescan()));
        new SpoolWatch(spool, agent, clock).showIn(monitoring);
        new RelayWatch(settings.dir(), clock).showIn(monitoring);
        if (pollsScheduler()) {
            var poller = new SchedulerPoller(config.scheduler(), index.orElseThrow(), log, clock, monitoring);
            workers.start("scheduler-lease", poller::contend);
            workers.start("scheduler-poll", poller::run);
        }
    }

    /** Returns the mail worker, whose queue {@code weir why} shows. */
    private OutboxWorker workers() {
        if (!config.jobcomp().topics().isEmpty()) {
            workers.start("jobcomp", new JobcompWorker(config.jobcomp(), log, clock, monitoring)::run);
        }
        accounting.ifPresent(this::accountingWorkers);
        statistics.ifPresent(this::statisticsWorkers);
        OutboxWorker mail = config.mailFactory().worker(composer.get(), log, clock, monitoring);
        workers.start("mail", mail::run);
        webhookWorker(config.webhooks());
        config.influx().ifPresent(settings -> new InfluxSink(settings, log, clock, monitoring).start(workers));
        for (String table : config.connect().jsonTopics()) {
            var sink = new ConnectSink(table, log, kafka.replicationFactor(), clock, monitoring);
            workers.start(sink.name(), sink::run);
        }
        return mail;
    }

    private void accountingWorkers(AccountingSource source) {
        AccountingSettings settings = config.accounting();
        var answers = new AnswerWriter(log);
        Duration linger = source.history().isPresent() ? settings.linger() : Duration.ZERO;
        var lookups = new LookupWorker(
                source.accounting(), source.gate(), answers, settings.batchSize(), linger, log, clock, monitoring);
        workers.start("accounting", lookups::run);
        if (pollsAccounting()) {
            var poller = new AccountingPoller(
                    source.history().orElseThrow(),
                    answers,
                    index.orElseThrow(),
                    settings.pollInterval(),
                    log,
                    clock,
                    monitoring);
            workers.start(
                    "accounting-poll",
                    () -> poller.run(
                            lookups.lease(),
                            () -> waiters.filter(Waiters::anyForUnknownJob).isPresent()));
        }
    }

    private void statisticsWorkers(Statistics source) {
        var stats = new StatsWorker(log, source.summarizer(), source.throttle(), clock, monitoring);
        workers.start("stats", stats::runLive);
        workers.start("stats-backlog", stats::runBacklog);
        if (config.writeBack().isEnabled()) {
            Throttle throttle =
                    monitoring.throttle("writeback", config.writeBack().rate());
            for (Destination destination : config.writeBack().destinations(throttle)) {
                var worker = new WriteBackWorker(
                        log, destination, throttle, config.service().shadow(), clock, monitoring);
                workers.start(worker.name(), worker::run);
            }
        }
    }

    /** It runs even with no webhook, so that one added later starts from the present and not from the outbox's beginning. */
    private void webhookWorker(WebhookSettings settings) {
        var courier = new WebhookCourier(
                settings.webhooks(),
                new Payloads(reporter, gate::jobLink),
                settings.timeout(),
                config.service().shadow(),
                clock);
        var worker = new OutboxWorker(log, courier, config.mailFactory().pacing(settings.rate()), clock, monitoring);
        workers.start(courier.kind(), worker::run);
        if (!settings.webhooks().isEmpty()) {
            monitoring.status(
                    "webhooks", () -> String.join(", ", settings.webhooks().keySet()) + "; " + worker.describe());
        }
    }

    private void api(IndexFollower follower, Waiters waiting, Optional<OutboxWorker> mail) {
        ApiSettings settings = config.api();
        var runs = new CurrentIndex(follower);
        follower.showIn(monitoring);
        closer.register(follower.index().listen(waiting::hear));
        waiting.showIn(monitoring);

        var cluster = new ClusterView(clock);
        workers.start("cluster-view", () -> cluster.follow(log));
        monitoring.registry().register(new ClusterSeries(cluster, settings.maxNames(), settings.maxNodes()));
        var usage = closer.register(new UsageFollower(log, directory.privateDirectory("usage")));
        workers.start("usage-table", usage.topic()::run);
        var usageSeries = new UsageSeries(usage, clock, settings.maxNames());
        workers.start("usage-series", usageSeries::keepFresh);
        monitoring.registry().register(usageSeries);

        var reports = new Reports(
                reporter,
                statistics
                        .map(source -> new LiveSummaries(source.summarizer(), liveThrottle(source), clock))
                        .orElse(null),
                clock);
        Optional<Utilisation> charts = statistics.map(source -> new Utilisation(
                source.summarizer().prometheus(), source.settings().summarizer().promQl(), liveThrottle(source)));
        List<FileFormat> formats = List.of(
                new ExportFormat(log), new CaptureFormat(log), new JobcompFormat(config.jobcomp()), new SacctFormat());

        new JobRoutes(runs, clock, monitoring).addTo(routes);
        new WaitRoutes(runs, waiting, settings).addTo(routes);
        new ReportRoute(runs, reports, clock).addTo(routes);
        new UsageRoutes(usage, ledger, clock).addTo(routes);
        new WhyRoute(runs, composer, mail, settings.searchRecords(), log, clock).addTo(routes);
        new PageRoutes(runs, usage.table(), cluster, reports, charts, settings.pageZone(), clock).addTo(routes);
        new IngestRoute(formats, configuredClusters(), follower.index(), visibility, log).addTo(routes);
        new BackfillRoute(accounting.flatMap(AccountingSource::history), visibility, log, clock).addTo(routes);
        ComparisonRoute.addTo(
                routes,
                statistics.map(source ->
                        new ComparisonRoute(runs, source.summarizer(), source.throttle(), config.writeBack(), clock)));
        mailRoutes().addPreviewTo(routes, runs);
    }

    private AccountingSource recordedAccounting(Accounting recording) {
        return new AccountingSource(
                recording,
                new AccountingGate("a recording", config.accounting().rate(), clock, monitoring),
                Optional.empty());
    }

    private Optional<AccountingSource> liveAccounting() {
        AccountingSettings settings = config.accounting();
        if (!settings.isEnabled()) {
            return Optional.empty();
        }
        LiveAccounting source = settings.open(clock);
        closer.register(source::close);
        monitoring.counter(
                "weir_accounting_calls_total", "SQL statements sent, or times that sacct was run.", source::calls);
        var turns = new AccountingGate(settings.source(), settings.rate(), clock, monitoring);
        var history = new AccountingHistory(settings.source(), source, turns, settings.clusters());
        return Optional.of(new AccountingSource(source, turns, Optional.of(history)));
    }

    private Statistics statistics(PrometheusSettings settings) {
        Throttle throttle = monitoring.throttle("prometheus", settings.rate());
        var prometheus = new Prometheus(settings.endpoint(), throttle::observe);
        prometheus.showIn(monitoring);
        return new Statistics(settings, new Summarizer(prometheus, settings.summarizer()), throttle);
    }

    private Throttle liveThrottle(Statistics source) {
        return monitoring.throttle("prometheus-live", source.settings().liveRate());
    }

    private MailRoutes mailRoutes() {
        return new MailRoutes(config.mailFactory(), composer, log, clock);
    }

    private List<String> configuredClusters() {
        boolean bySpool =
                config.accounting().clusters().isEmpty() && config.spool().clusterIsGiven();
        return bySpool ? List.of(config.spool().cluster()) : config.accounting().clusters();
    }

    private boolean pollsScheduler() {
        return has(Role.AGENT) && config.scheduler().isEnabled();
    }

    private boolean pollsAccounting() {
        return has(Role.WORKERS)
                && config.accounting().poll()
                && accounting.flatMap(AccountingSource::history).isPresent();
    }

    private boolean has(Role role) {
        return config.service().roles().contains(role);
    }
}
