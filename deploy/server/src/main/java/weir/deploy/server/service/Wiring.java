package weir.deploy.server.service;

import com.google.common.base.Suppliers;
import com.google.common.io.Closer;
import java.net.URI;
import java.time.Clock;
import java.time.Duration;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import weir.connectors.notify.alerts.AlertWorker;
import weir.connectors.notify.mail.MailComposer;
import weir.connectors.notify.outbox.OutboxWorker;
import weir.connectors.notify.webhook.Payloads;
import weir.connectors.notify.webhook.WebhookChannel;
import weir.connectors.notify.webhook.WebhookSettings;
import weir.connectors.prometheus.LiveSummaries;
import weir.connectors.prometheus.Prometheus;
import weir.connectors.prometheus.PrometheusSettings;
import weir.connectors.prometheus.StatsWorker;
import weir.connectors.prometheus.Summarizer;
import weir.connectors.prometheus.Utilisation;
import weir.connectors.runtime.host.DataDirectory;
import weir.connectors.runtime.log.KafkaLog;
import weir.connectors.runtime.log.KafkaWatch;
import weir.connectors.runtime.log.OffsetBackup;
import weir.connectors.runtime.pace.LoadPace;
import weir.connectors.runtime.pace.StageWatch;
import weir.connectors.runtime.retry.Retry;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;
import weir.connectors.runtime.worker.BatchWorker;
import weir.connectors.runtime.worker.Lease;
import weir.connectors.runtime.worker.Workers;
import weir.connectors.sinks.connect.ConnectSink;
import weir.connectors.sinks.influx.InfluxSink;
import weir.connectors.slurm.accounting.Accounting;
import weir.connectors.slurm.accounting.ClusterRecords;
import weir.connectors.slurm.accounting.LiveAccounting;
import weir.connectors.slurm.accounting.SqlAccounting;
import weir.connectors.slurm.accounting.worker.AccountingGate;
import weir.connectors.slurm.accounting.worker.AccountingHistory;
import weir.connectors.slurm.accounting.worker.AccountingPoller;
import weir.connectors.slurm.accounting.worker.AccountingSettings;
import weir.connectors.slurm.accounting.worker.AnswerWriter;
import weir.connectors.slurm.accounting.worker.Coverage;
import weir.connectors.slurm.accounting.worker.LookupWorker;
import weir.connectors.slurm.accounting.worker.RecordsPoller;
import weir.connectors.slurm.accounting.worker.UntrackedGpus;
import weir.connectors.slurm.jobcomp.JobcompWorker;
import weir.connectors.slurm.scheduler.ClusterWatch;
import weir.connectors.slurm.scheduler.Scancel;
import weir.connectors.slurm.scheduler.SchedulerPoller;
import weir.connectors.slurm.scheduler.SharedQueuePoll;
import weir.connectors.slurm.spool.CallFiles;
import weir.connectors.slurm.spool.RelayHealth;
import weir.connectors.slurm.spool.RelayWatch;
import weir.connectors.slurm.spool.SegmentFormat;
import weir.connectors.slurm.spool.Spool;
import weir.connectors.slurm.spool.SpoolAgent;
import weir.connectors.slurm.spool.SpoolFormat;
import weir.connectors.slurm.spool.SpoolSettings;
import weir.connectors.slurm.spool.SpoolWatch;
import weir.connectors.slurm.writeback.Destination;
import weir.connectors.slurm.writeback.WriteBackWorker;
import weir.deploy.api.alerts.TrialRoute;
import weir.deploy.api.backfill.BackfillRoute;
import weir.deploy.api.export.ExportFormat;
import weir.deploy.api.export.ExportRoute;
import weir.deploy.api.http.AccessControl;
import weir.deploy.api.http.ApiSettings;
import weir.deploy.api.http.KafkaGuard;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.ingest.CaptureFormat;
import weir.deploy.api.ingest.FileFormat;
import weir.deploy.api.ingest.IngestRoute;
import weir.deploy.api.ingest.JobcompFormat;
import weir.deploy.api.ingest.SacctFormat;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.PageLayout;
import weir.deploy.api.mail.MailRoutes;
import weir.deploy.api.nodes.NodeAnswers;
import weir.deploy.api.nodes.NodeRoutes;
import weir.deploy.api.page.PageRoutes;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.IndexCatchUp;
import weir.deploy.api.query.JobRoutes;
import weir.deploy.api.queue.QueueRoutes;
import weir.deploy.api.registry.RegistryRoutes;
import weir.deploy.api.rejected.RejectedRoutes;
import weir.deploy.api.rejected.Rejections;
import weir.deploy.api.replay.ReplayRoutes;
import weir.deploy.api.report.ReportRoute;
import weir.deploy.api.report.Reports;
import weir.deploy.api.sizing.SizingRoutes;
import weir.deploy.api.stats.ComparisonRoute;
import weir.deploy.api.status.StatusCollector;
import weir.deploy.api.status.StatusRoutes;
import weir.deploy.api.usage.CachedGauges;
import weir.deploy.api.usage.StatementRoutes;
import weir.deploy.api.usage.UsageRoutes;
import weir.deploy.api.usage.UsageSeries;
import weir.deploy.api.waiting.SlurmChecks;
import weir.deploy.api.waiting.WaitRoutes;
import weir.deploy.api.waiting.Waiters;
import weir.deploy.api.waste.WasteRoutes;
import weir.deploy.api.waste.WasteSeries;
import weir.deploy.api.why.WhyRoute;
import weir.deploy.server.kafka.ClientConfigRoute;
import weir.deploy.server.kafka.KafkaConnection;
import weir.deploy.standins.PipelineCheck;
import weir.deploy.standins.StandInRoute;
import weir.deploy.standins.StandInSettings;
import weir.deploy.standins.call.Freshness;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.call.StandIn;
import weir.deploy.standins.efficiency.JobAccess;
import weir.deploy.standins.efficiency.JobstatsStandIn;
import weir.deploy.standins.efficiency.SeffStandIn;
import weir.deploy.standins.load.CallCounts;
import weir.deploy.standins.load.SlurmLoad;
import weir.deploy.standins.load.Trials;
import weir.deploy.standins.sacct.SacctSources;
import weir.deploy.standins.sacct.SacctStandIn;
import weir.deploy.standins.squeue.SqueueStandIn;
import weir.streams.topology.dispatch.DispatchTopology;
import weir.streams.topology.processor.LedgerControl;
import weir.streams.topology.processor.TopologyRunner;
import weir.streams.topology.replay.LedgerReplay;
import weir.streams.views.accounts.AccountFollower;
import weir.streams.views.alerts.GpuSampler;
import weir.streams.views.cluster.ClusterSeries;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.NodeSizes;
import weir.streams.views.index.IndexFollower;
import weir.streams.views.nodes.NodeEventFollower;
import weir.streams.views.report.Reporter;
import weir.streams.views.usage.UsageFollower;

/** The composition root: it builds every part of the service by calling constructors, with a method for each role. */
final class Wiring {
    /** As it was at the start. What a reload can change goes through the reloader. */
    private final Configuration config;

    private final Reloader reloader;
    private final KafkaConnection kafka;
    private final KafkaLog log;
    private final DataDirectory directory;
    private final AccessControl accessControl;
    private final Workers workers;
    private final Monitoring monitoring;
    private final Closer closer;
    private final Clock clock;

    // What several roles share.
    private final Routes routes;
    private final KafkaGuard kafkaGuard;
    private final LedgerControl ledger;
    private final LedgerReplay replay;
    private final Reporter reporter;
    private final ClusterView cluster;
    private final Supplier<MailComposer> composer;
    private final Optional<IndexFollower> index;
    private final Optional<Waiters> waiters;
    private final IndexCatchUp visibility;
    private final StageWatch stages;
    private final LoadPace pace;
    private final Optional<AccountingSource> accounting;
    private final Optional<StatisticsSource> statistics;
    private Optional<AccountingPoller> accountingPoller = Optional.empty();

    Wiring(
            Reloader reloader,
            KafkaConnection kafka,
            DataDirectory directory,
            AccessControl accessControl,
            Optional<Accounting> recorded,
            Workers workers,
            Monitoring monitoring,
            Closer closer,
            Clock clock) {
        this.config = reloader.current();
        this.reloader = reloader;
        this.kafka = kafka;
        this.log = kafka.log();
        this.directory = directory;
        this.accessControl = accessControl;
        this.workers = workers;
        this.monitoring = monitoring;
        this.closer = closer;
        this.clock = clock;

        routes = new Routes(config.http(), accessControl);
        kafkaGuard = closer.register(KafkaGuard.of(log));
        ledger = new LedgerControl(log, clock);
        replay = new LedgerReplay(ledger, log, config.service().retention(), clock);
        cluster = new ClusterView(clock);
        reporter = new Reporter(config.report(), new NodeSizes(cluster)::cpus);
        reloader.onChange(next -> reporter.use(next.report()));
        Supplier<Supplier<MailComposer>> whenNeeded = reloader.follow(
                next -> Suppliers.memoize(() -> next.mailFactory().composer(reporter, accessControl::jobLink)));
        composer = () -> whenNeeded.get().get();
        accounting = recorded.map(this::recordedAccounting).or(this::liveAccounting);
        statistics = config.prometheus()
                .filter(settings -> has(ServiceRole.API) || has(ServiceRole.WORKERS))
                .map(this::statistics);
        // Both polls close the runs that Slurm no longer has, and find them in the index. The dispatcher finds
        // there the runs that it no longer holds.
        boolean needsIndex = has(ServiceRole.API)
                || has(ServiceRole.PROCESSOR)
                || config.pollsScheduler()
                || pollsAccounting()
                || (has(ServiceRole.WORKERS) && !config.alerts().rules().isEmpty());
        index = needsIndex
                ? Optional.of(closer.register(new IndexFollower(log, directory.privateDirectory("index"), clock)))
                : Optional.empty();
        visibility = new IndexCatchUp(ledger, index);
        waiters = index.filter(follower -> has(ServiceRole.API))
                .map(follower -> closer.register(new Waiters(
                        follower.index(),
                        SlurmChecks.of(
                                log,
                                visibility,
                                accounting.flatMap(AccountingSource::history),
                                config.accounting().poll(),
                                clock),
                        clock)));
        stages = stages(log, ledger, index);
        pace = new LoadPace(stages::look, clock, Retry::pause);
    }

    /** All that a live job passes on its way to a query or a mail. A sink's outage must hold up no load. */
    private static StageWatch stages(KafkaLog log, LedgerControl ledger, Optional<IndexFollower> index) {
        var topics = log.topics();
        var stages = new StageWatch(log);
        stages.addApplication("the ledger", ledger::applicationId, topics.events());
        stages.addApplication("the dispatcher", () -> DispatchTopology.applicationId(topics), topics.jobs());
        index.map(IndexFollower::index).ifPresent(runs -> {
            stages.addView(
                    "the query index", topics.jobs(), () -> runs.offsets().jobs());
            stages.addView(
                    "the query index", topics.steps(), () -> runs.offsets().steps());
        });
        return stages;
    }

    /** Starts the threads of this process's roles, and returns its routes. */
    Routes start(URI url) {
        ServicePath.announce(config, System.getenv().getOrDefault("PATH", ""));
        everyRole(url);
        if (has(ServiceRole.PROCESSOR)) {
            processor();
        }
        if (has(ServiceRole.AGENT)) {
            agent();
        }
        Optional<OutboxWorker> mail = has(ServiceRole.WORKERS) ? Optional.of(workers()) : Optional.empty();
        if (has(ServiceRole.API)) {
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

    private void everyRole(URI url) {
        if (!config.kafka().isEmbedded()) {
            OffsetBackup offsets = closer.register(new OffsetBackup(log));
            offsets.restore(
                    group -> !group.startsWith(ledger.applicationId(0)) || group.equals(ledger.applicationId()));
            workers.start("offset-backup", offsets::run);
        }
        workers.start("ledger-generation", ledger::followGenerations);
        index.ifPresent(follower -> follower.start(workers, config.service().retention()));
        if (accounting.isEmpty()) {
            monitoring.status("accounting", () -> "none");
        }
        workers.start("health", monitoring.health()::run);

        if (has(ServiceRole.API) || (has(ServiceRole.WORKERS) && accounting.isPresent())) {
            workers.start("cluster-view", () -> cluster.follow(log));
        }

        var rejections = new Rejections(log);
        workers.start("rejections", rejections::follow);
        Upstream broker = monitoring.upstream("kafka", KafkaConnection.BACKOFF);
        workers.start("kafka-watch", new KafkaWatch(log.admin(), broker)::run);
        var instance = new StatusCollector.Instance(
                config.service().roles().stream().map(ServiceRole::toString).toList(),
                config.service().shadow(),
                config.kafka().isEmbedded(),
                directory.path());

        new StatusRoutes(
                        new StatusCollector(instance, log, broker, rejections, workers, monitoring),
                        monitoring.registry(),
                        clock)
                .addTo(routes);
        new RejectedRoutes(rejections, config.spool().cluster(), log, kafkaGuard, clock).addTo(routes);
        new ReplayRoutes(replay, visibility, log, clock).addTo(routes.needing(kafkaGuard));
        new ExportRoute(
                        log,
                        () -> reloader.current().webhooks().webhooks().values(),
                        config.writeBack().destinationNames(),
                        config.mail().maxRecipients(),
                        clock)
                .addTo(routes.needing(kafkaGuard));
        mailRoutes().addTo(routes, kafkaGuard);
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
                        new IndexedRuns(index.orElseThrow()),
                        config.accounting().isEnabled(),
                        config.prometheus().isPresent(),
                        config.writeBack().isEnabled()));
        workers.start("replay", () -> replay.finishEach(runner::leadsLedger));
        monitoring.status("migration", replay.migration()::describe);
    }

    private void agent() {
        SpoolSettings settings = config.spool();
        Spool spool = settings.open();
        List<SpoolFormat> formats = List.of(new CallFiles(settings.cluster()), new SegmentFormat(clock));
        var agent = new SpoolAgent(spool, Set.copyOf(settings.users()), formats, log, clock, monitoring.registry());
        reloader.onChange(next -> agent.takeFrom(Set.copyOf(next.spool().users())));
        workers.start("spool", () -> agent.run(settings.rescan()));
        new SpoolWatch(spool, agent, clock).showIn(monitoring);
        new RelayWatch(settings.dir(), clock).showIn(monitoring);
        workers.start("relay-watch", new RelayHealth(settings.dir(), monitoring.health(), clock)::run);
        if (config.pollsScheduler()) {
            var poller = new SchedulerPoller(config.scheduler(), index.orElseThrow(), log, clock, monitoring);
            workers.start("scheduler-lease", poller::contend);
            workers.start("scheduler-poll", poller::run);
        }
    }

    /** Returns the mail worker, whose queue {@code weir why} shows. */
    private OutboxWorker workers() {
        if (!config.jobcomp().topics().isEmpty()) {
            var jobcomp = new JobcompWorker(config.jobcomp(), log, clock, monitoring);
            workers.start("jobcomp", jobcomp::run);
            workers.start("jobcomp-watch", jobcomp::watch);
        }
        accounting.ifPresentOrElse(this::accountingWorkers, this::recordsAlone);
        statistics.ifPresent(this::statisticsWorkers);
        OutboxWorker mail = config.mailFactory().worker(composer.get(), log, clock, monitoring);
        // The composer is new by then, since its step was added first.
        reloader.onChange(next -> mail.use(next.mailFactory().channel(composer.get())));
        workers.start("mail", mail::run);
        webhookWorker(config.webhooks());
        index.ifPresentOrElse(this::alertWorker, () -> reloader.add(AlertChecks::refuseWithoutIndex));
        config.influx().ifPresent(settings -> {
            var sink = new InfluxSink(settings, log, clock, monitoring);
            reloader.onChange(next -> sink.useLogin(next.influx().orElseThrow()));
            sink.start(workers);
        });
        for (String table : config.connect().tables()) {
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
        source.records().ifPresent(records -> pollRecords(records, source.gate(), lookups.lease()));
        if (pollsAccounting()) {
            var poller = new AccountingPoller(
                    source.history().orElseThrow(),
                    answers,
                    index.orElseThrow(),
                    settings.pollInterval(),
                    log,
                    clock,
                    monitoring);
            accountingPoller = Optional.of(poller);
            workers.start("accounting-poll", () -> poller.run(lookups.lease()));
        }
    }

    /** A site that has only the relay can still name a sacctmgr. */
    private void recordsAlone() {
        AccountingSettings settings = config.accounting();
        if (settings.readsRecords()) {
            var contender = BatchWorker.forEach(
                    () -> log.join(log.topics().nodeEvents(), "accounting-records"), event -> {}, clock);
            workers.start("accounting-records-lease", contender::run);
            pollRecords(
                    settings.records(Optional.empty()),
                    new AccountingGate("none", settings.rate(), clock, monitoring),
                    contender.lease());
        }
    }

    private void pollRecords(ClusterRecords records, AccountingGate turns, Lease lease) {
        if (config.accounting().readsRecords()) {
            var poller = new RecordsPoller(
                    records, turns, config.accounting(), config.service().retention(), log, clock, monitoring);
            workers.start("accounting-records", () -> poller.run(lease));
        }
    }

    private void statisticsWorkers(StatisticsSource source) {
        var stats = new StatsWorker(log, source.summarizer(), source.throttle(), pace, clock, monitoring);
        workers.start("stats", stats::runLive);
        workers.start("stats-backlog", stats::runBacklog);
        if (config.writeBack().isEnabled()) {
            Throttle throttle =
                    monitoring.throttle("writeback", config.writeBack().rate());
            for (Destination destination : config.writeBack().destinations(throttle)) {
                var worker = new WriteBackWorker(
                        log, destination, throttle, config.service().shadow(), clock, monitoring);
                reloader.onChange(next -> destination.useLogin(next.writeBack()));
                workers.start(worker.name(), worker::run);
            }
        }
    }

    private void alertWorker(IndexFollower follower) {
        var sources = new AlertWorker.Sources(
                follower, reporter, gpuSampler().orElse(null), prometheusDelay(), new Scancel(config.scheduler()));
        var worker = new AlertWorker(
                reloader.follow(Configuration::alerts),
                sources,
                config.service().shadow(),
                log,
                clock,
                monitoring);
        workers.start("alerts-lease", worker::contend);
        workers.start("alerts", worker::run);
    }

    private Optional<GpuSampler> gpuSampler() {
        return statistics.map(source -> source.gpuSampler(reporter));
    }

    private Duration prometheusDelay() {
        return statistics.map(StatisticsSource::delay).orElse(Duration.ZERO);
    }

    /** It runs even with no webhook, so that one added later starts from the present and not from the outbox's beginning. */
    private void webhookWorker(WebhookSettings settings) {
        WebhookChannel channel = webhookChannel(settings);
        var worker = new OutboxWorker(log, channel, config.mailFactory().limits(settings.rate()), clock, monitoring);
        workers.start(channel.kind(), worker::run);
        reloader.onChange(next -> worker.use(webhookChannel(next.webhooks())));
        monitoring.status("webhooks", () -> {
            Set<String> names = reloader.current().webhooks().webhooks().keySet();
            return names.isEmpty() ? null : String.join(", ", names) + "; " + worker.describe();
        });
    }

    private WebhookChannel webhookChannel(WebhookSettings settings) {
        return new WebhookChannel(
                settings.webhooks(),
                new Payloads(reporter, accessControl::jobLink),
                settings.timeout(),
                config.service().shadow(),
                clock,
                monitoring);
    }

    private void api(IndexFollower follower, Waiters waiting, Optional<OutboxWorker> mail) {
        ApiSettings settings = config.api();
        var runs = new CurrentIndex(follower);
        follower.showIn(monitoring);
        pace.showIn(monitoring);
        closer.register(follower.index().listen(waiting::hear));
        waiting.showIn(monitoring);
        waiting.start(workers);

        monitoring.registry().register(new ClusterSeries(cluster, settings.maxNames(), settings.maxNodes()));
        var usage = closer.register(new UsageFollower(log, directory.privateDirectory("usage")));
        workers.start("usage-table", usage.topic()::run);
        stages.addView("the usage table", log.topics().usage(), usage.topic()::positions);
        gauges("usage-series", new UsageSeries(usage, settings.maxNames()));
        gauges("waste-series", new WasteSeries(follower, reporter, settings.maxNames()));
        // Stored coordinators are not trusted once the workers no longer read them from Slurm.
        boolean checked = !has(ServiceRole.WORKERS) || config.accounting().readsRecords();
        var accounts =
                new AccountFollower(log, accessControl.accounts(), config.http().coordinators() && checked);
        workers.start("account-trees", accounts::run);
        monitoring.readyWhen("the account trees", accounts::isLoaded);

        var reports = new Reports(
                reporter,
                statistics
                        .map(source -> new LiveSummaries(source.summarizer(), source.liveThrottle(monitoring), clock))
                        .orElse(null),
                clock);
        Optional<Utilisation> charts =
                statistics.map(source -> new Utilisation(source.summarizer(), source.liveThrottle(monitoring)));
        List<FileFormat> formats = List.of(
                new ExportFormat(log),
                new CaptureFormat(log),
                new JobcompFormat(config.jobcomp()),
                new SacctFormat(config.accounting().submitLines()));

        var pages = new PageLayout(new Formats(clock, settings.pageZone()), monitoring.health());
        new JobRoutes(runs, clock, monitoring).addTo(routes);
        new WaitRoutes(runs, waiting, settings).addTo(routes);
        new ReportRoute(runs, reports, clock).addTo(routes);
        new QueueRoutes(runs, cluster, pages).addTo(routes);
        new SizingRoutes(runs, new NodeSizes(cluster), pages).addTo(routes);
        var totals = new UsageRoutes(usage, runs, ledger, kafkaGuard, reporter, clock);
        totals.addTo(routes);
        new StatementRoutes(totals).addTo(routes, pages);
        nodes(runs).addTo(routes, pages);
        new WasteRoutes(runs, reporter, clock).addTo(routes, pages);
        new WhyRoute(runs, composer, mail, settings.searchRecords(), log, kafkaGuard, clock).addTo(routes);
        new PageRoutes(runs, usage, cluster, reports, charts, monitoring.health(), pages).addTo(routes);
        new IngestRoute(formats, config.clusters(), follower.index(), visibility, pace, log)
                .addTo(routes.in(RequestQueue.UPLOADS).needing(kafkaGuard));
        new BackfillRoute(accounting.flatMap(AccountingSource::history), visibility, pace, log, clock)
                .addTo(routes.needing(kafkaGuard));
        ComparisonRoute.addTo(
                routes,
                statistics.map(source -> new ComparisonRoute(
                        runs,
                        source.summarizer(),
                        source.throttle(),
                        () -> reloader.current().writeBack(),
                        clock)));
        mailRoutes().addPreviewTo(routes, runs);
        new TrialRoute(runs, () -> reloader.current().alerts(), reporter, gpuSampler(), prometheusDelay(), clock)
                .addTo(routes);
        standIns(runs, reports, pages);
    }

    private void gauges(String worker, CachedGauges.Source source) {
        var gauges = new CachedGauges(source, clock);
        workers.start(worker, () -> {
            // Adding up a month would take a core from the start.
            Retry.until(() -> monitoring.waitingFor().isEmpty(), Duration.ofSeconds(30));
            gauges.run();
        });
        monitoring.registry().register(gauges);
    }

    private NodeRoutes nodes(CurrentIndex runs) {
        var events = closer.register(new NodeEventFollower(log, directory.privateDirectory("nodes")));
        workers.start("node-events", events.topic()::run);
        return new NodeRoutes(
                new NodeAnswers(
                        events, runs, cluster, kafkaGuard, config.service().retention()),
                clock);
    }

    private void standIns(CurrentIndex runs, Reports reports, PageLayout pages) {
        IndexFollower follower = runs.follower();
        Optional<Spool> spool = Optional.of(new Spool(config.spool().dir())).filter(any -> has(ServiceRole.AGENT));
        var sources = new PipelineCheck.Sources(spool, accountingPoller, monitoring.health());
        var freshness =
                new Freshness(new PipelineCheck(sources, log, ledger, follower, config.standIns(), clock), clock);
        workers.start("stand-in-freshness", freshness::run);
        SlurmSite site = slurmSite();
        var jobs = new JobAccess(site, freshness, runs::current);
        var jobstats = new JobstatsStandIn(jobs, reports);
        closer.register(jobstats::close);
        List<StandIn> commands = List.of(sacct(site, freshness, runs), squeue(site), new SeffStandIn(jobs), jobstats);

        var counts = new CallCounts();
        var trials = new Trials(clock);
        Supplier<StandInSettings> settings = () -> reloader.current().standIns();
        Supplier<String> usualCluster =
                () -> cluster.clusters().size() == 1 ? cluster.clusters().get(0) : "";
        new StandInRoute(commands, site, usualCluster, settings, counts, trials, clock).addTo(routes);
        var load = new SlurmLoad(counts, trials, cluster, () -> settings.get().trial());
        load.addTo(routes, pages);
        load.showIn(monitoring, config.api().maxNames());
    }

    private StandIn sacct(SlurmSite site, Freshness freshness, CurrentIndex runs) {
        var sources = new SacctSources(
                accountingPoller,
                config.accounting().asksSacct(),
                System.getProperty("user.name"),
                config.service().retention(),
                config.standIns().maxAge(),
                clock);
        return new SacctStandIn(site, freshness, runs::current, sources, InstantSource.system());
    }

    private StandIn squeue(SlurmSite site) {
        SqueueStandIn.Poll poll = (request, left) -> Optional.empty();
        if (config.scheduler().isEnabled()) {
            var shared = new SharedQueuePoll(config.scheduler().commands(), clock, monitoring);
            workers.start("squeue-poll", shared::run);
            poll = shared::ask;
        }
        Supplier<Duration> patience = () -> reloader.current().standIns().patience();
        return new SqueueStandIn(site, poll, System.getProperty("user.name"), patience, clock, InstantSource.system());
    }

    /** What the stand-ins know of Slurm's settings. Slurm is asked only while they are used. */
    private SlurmSite slurmSite() {
        if (!config.scheduler().isEnabled()) {
            return new SlurmSite(() -> CompletableFuture.completedFuture(Optional.empty()));
        }
        var watch = new ClusterWatch(config.scheduler().commands(), clock);
        workers.start("cluster-rules", watch::run);
        return new SlurmSite(watch::rules);
    }

    private AccountingSource recordedAccounting(Accounting recording) {
        return AccountingSource.ofRecording(
                recording, new AccountingGate("a recording", config.accounting().rate(), clock, monitoring));
    }

    private Optional<AccountingSource> liveAccounting() {
        AccountingSettings settings = config.accounting();
        if (!settings.isEnabled()) {
            return Optional.empty();
        }
        LiveAccounting opened = settings.open(clock);
        LiveAccounting source = new UntrackedGpus(opened, cluster);
        closer.register(source::close);
        if (opened instanceof SqlAccounting sql) {
            reloader.onChange(next ->
                    sql.useLogin(next.accounting().user(), next.accounting().password()));
        }
        monitoring.counter(
                "weir_accounting_calls_total", "SQL statements sent, or times that sacct was run.", source::calls);
        var accountingGate = new AccountingGate(settings.source(), settings.rate(), clock, monitoring);
        var history =
                new AccountingHistory(settings.source(), source, accountingGate, settings.clusters(), new Coverage());
        return Optional.of(new AccountingSource(
                source, accountingGate, Optional.of(history), Optional.of(settings.records(Optional.of(opened)))));
    }

    private StatisticsSource statistics(PrometheusSettings settings) {
        Throttle throttle = monitoring.throttle("prometheus", settings.rate());
        var prometheus = new Prometheus(settings.endpoint(), throttle::observe);
        prometheus.showIn(monitoring);
        reloader.onChange(
                next -> prometheus.useLogin(next.prometheus().orElseThrow().endpoint()));
        return new StatisticsSource(settings, new Summarizer(prometheus, settings.summarizer()), throttle);
    }

    private MailRoutes mailRoutes() {
        return new MailRoutes(() -> reloader.current().mailFactory(), composer, log, clock);
    }

    private boolean pollsAccounting() {
        return has(ServiceRole.WORKERS)
                && config.accounting().poll()
                && accounting.flatMap(AccountingSource::history).isPresent();
    }

    private boolean has(ServiceRole role) {
        return config.service().roles().contains(role);
    }
}
