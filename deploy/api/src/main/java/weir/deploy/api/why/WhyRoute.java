package weir.deploy.api.why;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.javalin.http.Context;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import java.util.function.Supplier;
import weir.connectors.notify.mail.ComposedMail;
import weir.connectors.notify.mail.MailChannel;
import weir.connectors.notify.mail.MailComposer;
import weir.connectors.notify.outbox.AlertNotices;
import weir.connectors.notify.outbox.DeliveryOutcome;
import weir.connectors.notify.outbox.MessageIds;
import weir.connectors.notify.outbox.OutboxWorker;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.KafkaGuard;
import weir.deploy.api.http.Parameters;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.CurrentIndex;
import weir.deploy.api.query.NamedJob;
import weir.schemas.Runs;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;
import weir.schemas.slurm.TimeSpelling;

/** Serves {@code weir why}. */
public final class WhyRoute {
    private static final DateTimeFormatter TIME = DateTimeFormatter.ofPattern("yyyy-MM-dd'T'HH:mm:ss");
    private static final int MOST_MAILS = 5;

    private final TopicLog log;
    private final Clock clock;
    private final int searchRecords;
    private final CurrentIndex index;
    private final Supplier<MailComposer> composer;
    private final Optional<OutboxWorker> mailWorker;
    private final KafkaGuard kafka;

    /** @param mailWorker empty if mail is sent by another process */
    public WhyRoute(
            CurrentIndex index,
            Supplier<MailComposer> composer,
            Optional<OutboxWorker> mailWorker,
            int searchRecords,
            TopicLog log,
            KafkaGuard kafka,
            Clock clock) {
        this.kafka = kafka;
        this.index = index;
        this.composer = composer;
        this.mailWorker = mailWorker;
        this.searchRecords = searchRecords;
        this.log = log;
        this.clock = clock;
    }

    public void addTo(Routes routes) {
        routes.describe(WhyRoute.class);
        routes.in(RequestQueue.SEARCHES).get("/api/v1/why/{id}", this::answer);
    }

    private void answer(Context request) throws InterruptedException {
        var given = new Parameters(request.queryParamMap(), Set.of("cluster", "format", "tz"));
        boolean asText = given.choice("format", "json", "text").equals("text");
        ZoneId zone = given.get("tz", ZoneId.systemDefault(), TimeSpelling::zone);
        Function<Instant, String> time = instant -> TIME.format(instant.atZone(zone));
        Caller caller = Caller.of(request);
        NamedJob job = NamedJob.find(index.gatherFor(request), request.pathParam("id"), given.text("cluster"), caller);
        if (job.runs().isEmpty() && !caller.seesAll()) {
            throw unknown(job);
        }
        JobScope scope = JobScope.of(
                job,
                given.text("cluster"),
                index.gatherFor(request),
                caller,
                clock.instant().getEpochSecond());
        Explanation explanation =
                kafka.attempt(() -> explain(job, scope, caller, time)).orElseThrow(KafkaGuard::refusal);
        if (asText) {
            request.result(explanation.text(time));
        } else {
            request.json(explanation);
        }
    }

    private Explanation explain(NamedJob job, JobScope scope, Caller caller, Function<Instant, String> time) {
        var search = new LogSearch(log, scope.moments(), searchRecords);
        JobRecords records = JobRecords.follow(scope, log.topics(), search);
        if (scope.runs().isEmpty() && records.isEmpty()) {
            throw unknown(job);
        }
        var notes = new ArrayList<>(scope.notes());
        if (search.isPartial()) {
            notes.add(
                    "The log is long, so it was searched only near the job's submission, start and end and near the present"
                            + " (see why.search-records). Something may be missing above.");
        }
        boolean hookHeard =
                log.endOffsets(log.topics().mailRequests()).values().stream().anyMatch(end -> end > 0);
        return new Explanation(
                PlainText.line(job.ref() + (scope.cluster() == null ? "" : " on " + scope.cluster())),
                scope.runs().isEmpty()
                        ? List.of("no run of it is known")
                        : scope.runs().stream().map(run -> run(run, time)).toList(),
                EventTimeline.of(records, scope.runs()),
                new MailVerdicts(scope, records, mailWorker.orElse(null), hookHeard, clock.instant(), time).sentences(),
                scope.runs().stream().anyMatch(caller::seesOnlyAsCoordinator) ? List.of() : heldBack(records),
                notes);
    }

    private List<String> heldBack(JobRecords records) {
        Set<String> ids = JobRecords.values(records.receipts())
                .filter(receipt -> DeliveryOutcome.SHADOW.isOf(receipt)
                        && receipt.getKind().equals(MailChannel.KIND))
                .map(Delivery::getOutgoingId)
                .collect(toSet());
        var held = JobRecords.values(records.outbox())
                .filter(outgoing -> ids.contains(outgoing.getId()))
                .toList();
        return held.stream()
                .skip(Math.max(0, held.size() - MOST_MAILS))
                .map(outgoing -> {
                    Notice notice = records.alert(outgoing.getId())
                            .map(AlertNotices::of)
                            .orElse((Notice) outgoing.getBody());
                    ComposedMail mail = composer.get().compose(MessageIds.ofOutgoing(outgoing.getId()), notice);
                    return "Subject: " + mail.subject() + "\n\n" + mail.text();
                })
                .toList();
    }

    private static String run(Run run, Function<Instant, String> time) {
        return PlainText.line("%s %s, \"%s\" of %s, %s %s"
                .formatted(
                        run.getDisplayId(),
                        run.getState(),
                        requireNonNullElse(run.getJobName(), ""),
                        requireNonNullElse(run.getUserName(), "an unknown user"),
                        run.getProvisional() ? "first seen" : "submitted",
                        time.apply(Instant.ofEpochSecond(Runs.since(run)))));
    }

    private static ApiException unknown(NamedJob job) {
        return ApiException.notFound("Weir has heard nothing of a job " + job.ref()
                + ". If Slurm has run it, \"weir doctor\" checks the hooks");
    }
}
