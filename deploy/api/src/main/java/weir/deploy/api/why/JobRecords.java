package weir.deploy.api.why;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toSet;

import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import weir.connectors.notify.outbox.MessageIds;
import weir.connectors.notify.outbox.Resend;
import weir.connectors.runtime.log.TopicRecord;
import weir.schemas.Events;
import weir.schemas.Topics;
import weir.schemas.avro.Alert;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Event;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Outgoing;
import weir.schemas.avro.Run;
import weir.schemas.avro.StatsRequest;
import weir.streams.views.alerts.Alerts;

/** What the log holds about one job. */
record JobRecords(
        List<TopicRecord<Event>> events,
        List<TopicRecord<MailRequest>> requests,
        List<TopicRecord<Lookup>> lookups,
        List<TopicRecord<StatsRequest>> statistics,
        List<TopicRecord<Alert>> alerts,
        List<TopicRecord<Outgoing>> outbox,
        List<TopicRecord<Delivery>> receipts) {
    private static final String WRITE_BACK = "writeback/";

    /** The messages of so many of the latest alerts are looked for at their time. */
    private static final int ALERTS_FOLLOWED = 4;

    static JobRecords follow(JobScope scope, Topics topics, LogSearch search) {
        var events = search.find(
                topics.events(),
                scope::isJobKey,
                event -> scope.runs().isEmpty() || Events.secondOf(event.getStamp()) >= scope.since());
        var requests = search.find(topics.mailRequests(), scope::isClusterKey, scope::covers);
        var lookups = search.find(
                topics.accountingRequests(),
                key -> scope.isJobKey(key) || scope.isLeaderKey(key),
                lookup -> lookup.getWholeGroup() || scope.jobIds().contains(lookup.getJobId()));
        var statistics = Stream.of(topics.statsRequests(), topics.statsBacklog())
                .flatMap(topic -> search.find(topic, scope::isJobKey, request -> true).stream())
                .toList();

        var alerts = alerts(scope, topics, search);
        Set<String> ids = Stream.concat(
                        values(requests).map(MailRequest::getId), values(alerts).map(Alert::getId))
                .collect(toSet());
        Set<String> writeBacks = scope.runs().stream()
                .map(Run::getRunKey)
                .map(WRITE_BACK::concat)
                .collect(toSet());
        var outbox = search.find(
                topics.outbox(),
                key -> ids.contains(Resend.original(key)) || writeBacks.contains(key),
                outgoing -> true);

        Set<String> messageIds = ids.stream().map(MessageIds::ofOutgoing).collect(toSet());
        var receipts = outbox.isEmpty() && alerts.isEmpty()
                ? List.<TopicRecord<Delivery>>of()
                : search.find(
                        topics.deliveries(),
                        key -> messageIds.contains(key) || key.startsWith(WRITE_BACK),
                        receipt -> messageIds.contains(receipt.getMessageId())
                                || writeBacks.contains(receipt.getOutgoingId()));
        Set<String> digests = values(receipts)
                .map(Delivery::getDigestId)
                .filter(Objects::nonNull)
                .collect(toSet());
        if (!digests.isEmpty()) {
            Predicate<Delivery> any = receipt -> true;
            receipts = Stream.concat(
                            receipts.stream(), search.find(topics.deliveries(), digests::contains, any).stream())
                    .toList();
        }
        return new JobRecords(events, requests, lookups, statistics, alerts, outbox, receipts);
    }

    /** Each without the other jobs that it names, which the caller may not be allowed to see. */
    private static List<TopicRecord<Alert>> alerts(JobScope scope, Topics topics, LogSearch search) {
        Set<String> owners = scope.runs().stream()
                .map(Run::getUserName)
                .filter(Objects::nonNull)
                .collect(toSet());
        Set<String> runKeys = scope.runs().stream().map(Run::getRunKey).collect(toSet());
        var alerts = search
                .find(topics.alerts(), owners::contains, alert -> !Collections.disjoint(runKeys, Alerts.runKeys(alert)))
                .stream()
                .filter(Alerts::isValid)
                .map(entry -> new TopicRecord<>(
                        entry.position(),
                        entry.timestamp(),
                        entry.key(),
                        Alerts.about(requireNonNull(entry.value()), runKeys)))
                .toList();
        alerts.stream()
                .skip(Math.max(0, alerts.size() - ALERTS_FOLLOWED))
                .forEach(entry -> search.alsoFrom(Instant.ofEpochMilli(entry.timestamp())));
        return alerts;
    }

    Optional<Alert> alert(String outgoingId) {
        return values(alerts)
                .filter(alert -> alert.getId().equals(Resend.original(outgoingId)))
                .findFirst();
    }

    static <V> Stream<V> values(List<TopicRecord<V>> entries) {
        return entries.stream().map(entry -> requireNonNull(entry.value()));
    }

    boolean isEmpty() {
        return events.isEmpty() && requests.isEmpty();
    }
}
