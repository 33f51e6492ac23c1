package weir.streams.topology.processor;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.GroupListing;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.TopicDeletionDisabledException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.KafkaCalls;

/** Deletes the topics, groups and local state that replays of release 0.1.0 left behind. What fails goes at the next start. */
record OldGenerations(Admin admin, Path stateDirectory, Predicate<String> isReplaced) {
    private static final Logger log = LoggerFactory.getLogger(OldGenerations.class);

    /** Returns what Kafka does not let Weir delete, if anything. */
    Optional<String> discard() throws IOException {
        try (var directories = Files.newDirectoryStream(
                stateDirectory, path -> isReplaced.test(path.getFileName().toString()))) {
            for (Path directory : directories) {
                MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
            }
        }
        var topics = KafkaCalls.untilAnswered(() -> admin.listTopics().names()).stream();
        var groups = KafkaCalls.untilAnswered(() -> admin.listGroups().all()).stream()
                .map(GroupListing::groupId);
        var denied = new TreeSet<String>();
        admin.deleteTopics(topics.filter(isReplaced).toList())
                .topicNameValues()
                .forEach((name, deletion) -> noteDenial(name, deletion, denied));
        admin.deleteConsumerGroups(groups.filter(isReplaced).toList())
                .deletedGroups()
                .forEach((name, deletion) -> noteDenial(name, deletion, denied));
        if (denied.isEmpty()) {
            return Optional.empty();
        }
        String trouble = "Kafka does not let Weir delete " + String.join(", ", denied)
                + "; grant the right Delete, or delete them yourself";
        log.warn(trouble);
        return Optional.of(trouble);
    }

    private static void noteDenial(String name, KafkaFuture<Void> deletion, Set<String> denied) {
        try {
            KafkaCalls.await(deletion);
        } catch (AuthorizationException | TopicDeletionDisabledException e) {
            denied.add(name);
        } catch (org.apache.kafka.common.errors.ApiException e) {
            log.debug("{} is still in use, or another instance was first", name, e);
        }
    }
}
