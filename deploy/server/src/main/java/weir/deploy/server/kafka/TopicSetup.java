package weir.deploy.server.kafka;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;
import static java.util.stream.Collectors.toSet;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import org.apache.commons.lang3.StringUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AlterConfigOp;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.UnknownTopicOrPartitionException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.log.KafkaCalls;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;
import weir.schemas.Topic;
import weir.schemas.Topics;

/** Creates the topics that are missing, puts right what it may on the others, and checks them all. */
final class TopicSetup {
    private static final Logger log = LoggerFactory.getLogger(TopicSetup.class);

    private final Admin admin;
    private final Topics topics;
    private final TopicRules rules;
    private final int copies;

    TopicSetup(Admin admin, Topics topics, Duration retention, int replicationFactor) {
        this.admin = admin;
        this.topics = topics;
        this.rules = new TopicRules(topics, retention);
        this.copies = replicationFactor;
    }

    /** Returns the settings that the broker takes for Kafka Streams' topics. */
    Map<String, String> apply(int partitions) {
        Set<String> existing = names();
        KafkaCalls.createTopics(admin, missing(existing, partitions));

        Map<String, String> ofStreams = KafkaCalls.acceptedSettings(
                admin,
                new NewTopic(topics.prefix() + "dispatcher-trial-changelog", 1, (short) copies)
                        .configs(TopicRules.streamsSettings(copies)));
        var wanted = new HashMap<String, Map<String, String>>();
        for (Topic<?> topic : topics.all()) {
            if (existing.contains(topic.name())) {
                wanted.put(topic.name(), Maps.filterKeys(rules.settings(topic, copies), TopicRules.ENFORCED::contains));
            }
        }
        existing.stream()
                .filter(name -> name.matches(Pattern.quote(topics.prefix()) + "(ledger|dispatcher)-.*-changelog"))
                .forEach(name -> wanted.put(name, ofStreams));
        Set<String> corrected = correct(wanted);

        for (TopicRules.Problem problem : problems(catalogue(), corrected)) {
            if (problem.isFatal()) {
                throw new Failure(problem.detail() + "; " + problem.remedy());
            }
            log.warn("{}; {}", problem.detail(), problem.remedy());
        }
        return ofStreams;
    }

    /** Says what a start would meet, and changes nothing. */
    void examine(int partitions, Findings findings) {
        Set<String> existing = names();
        List<NewTopic> missing = missing(existing, partitions);
        var problems = new ArrayList<>(problems(existing, Set.of()));
        for (NewTopic topic : missing) {
            Map<String, String> accepted = KafkaCalls.acceptedSettings(admin, topic);
            if (!accepted.keySet()
                    .containsAll(
                            Sets.intersection(topic.configs().keySet(), Set.of("cleanup.policy", "retention.ms")))) {
                problems.add(new TopicRules.Problem(
                        true,
                        "Kafka would not create " + topic.name() + " with the policy and retention that it needs",
                        "have Kafka's operators create the topics that docs/kafka.md lists"));
            }
        }
        for (TopicRules.Problem problem : problems) {
            if (problem.isFatal()) {
                findings.fault("kafka-topics", problem.detail(), StringUtils.capitalize(problem.remedy()) + ".");
            } else {
                findings.warning("kafka-topics", problem.detail(), StringUtils.capitalize(problem.remedy()) + ".");
            }
        }
        if (problems.isEmpty()) {
            findings.ok(
                    "kafka-topics",
                    (topics.all().size() - missing.size()) + " of Weir's "
                            + topics.all().size() + " topics exist, and all are or can be set up as it needs");
        }
    }

    private Set<String> names() {
        return KafkaCalls.untilAnswered(() -> admin.listTopics().names());
    }

    private Set<String> catalogue() {
        return topics.all().stream().map(Topic::name).collect(toSet());
    }

    private List<NewTopic> missing(Set<String> existing, int partitions) {
        // Topics with the same keys must have as many partitions as one another, also when an upgrade adds one.
        String events = topics.events().name();
        int width =
                existing.contains(events) ? partitionsOf(Set.of(events)).getOrDefault(events, partitions) : partitions;
        return topics.all().stream()
                .filter(topic -> !existing.contains(topic.name()))
                .map(topic -> new NewTopic(topic.name(), topic.singlePartition() ? 1 : width, (short) copies)
                        .configs(rules.settings(topic, copies)))
                .toList();
    }

    /** Returns the topics that it changed, of which a broker may go on showing the old settings for a moment. */
    private Set<String> correct(Map<String, Map<String, String>> wanted) {
        var corrected = new HashSet<String>();
        settingsOf(wanted.keySet()).forEach((name, actual) -> {
            var changes = Maps.filterEntries(
                    requireNonNull(wanted.get(name)),
                    setting -> !setting.getValue().equals(actual.get(setting.getKey())));
            // One by one, since a managed broker takes some and refuses others.
            long taken = changes.entrySet().stream()
                    .filter(setting -> change(name, setting.getKey(), setting.getValue()))
                    .count();
            if (taken > 0 && taken == changes.size()) {
                corrected.add(name);
            }
        });
        return corrected;
    }

    private boolean change(String topic, String key, String value) {
        Collection<AlterConfigOp> change =
                List.of(new AlterConfigOp(new ConfigEntry(key, value), AlterConfigOp.OpType.SET));
        try {
            return KafkaCalls.isTaken(admin.incrementalAlterConfigs(Map.of(resource(topic), change))
                    .all());
        } catch (AuthorizationException e) {
            return false;
        }
    }

    private List<TopicRules.Problem> problems(Set<String> existing, Set<String> corrected) {
        Set<String> names = Sets.intersection(catalogue(), existing);
        Map<String, Integer> partitions = partitionsOf(names);
        Map<String, Map<String, String>> settings = settingsOf(Sets.difference(names, corrected));
        var problems = new ArrayList<TopicRules.Problem>();
        for (Topic<?> topic : topics.all()) {
            Integer count = partitions.get(topic.name());
            if (count != null) {
                problems.addAll(rules.problems(
                        topic,
                        count,
                        partitions.getOrDefault(topics.events().name(), count),
                        settings.getOrDefault(topic.name(), Map.of("cleanup.policy", ""))));
            }
        }
        return problems;
    }

    private Map<String, Integer> partitionsOf(Set<String> names) {
        return Maps.transformValues(
                KafkaCalls.untilAnswered(() -> admin.describeTopics(names).allTopicNames()),
                topic -> topic.partitions().size());
    }

    /** A topic whose settings Weir may not read is left out, and so is one that another instance has just deleted. */
    private Map<String, Map<String, String>> settingsOf(Set<String> names) {
        var settings = new HashMap<String, Map<String, String>>();
        admin.describeConfigs(names.stream().map(TopicSetup::resource).toList())
                .values()
                .forEach((topic, answer) -> {
                    try {
                        settings.put(
                                topic.name(),
                                KafkaCalls.await(answer).entries().stream()
                                        .filter(entry -> entry.value() != null)
                                        .collect(toMap(ConfigEntry::name, ConfigEntry::value)));
                    } catch (AuthorizationException | UnknownTopicOrPartitionException e) {
                        log.warn("Cannot check the settings of {}: {}", topic.name(), Causes.of(e));
                    }
                });
        return settings;
    }

    private static ConfigResource resource(String topic) {
        return new ConfigResource(ConfigResource.Type.TOPIC, topic);
    }
}
