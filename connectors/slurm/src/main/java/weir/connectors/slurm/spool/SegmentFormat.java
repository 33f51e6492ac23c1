package weir.connectors.slurm.spool;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.util.stream.Collectors.toSet;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.AcceptedMessage;
import weir.connectors.relay.dbd.DbdEvents;
import weir.connectors.relay.dbd.DbdNames;
import weir.connectors.relay.dbd.MalformedMessageException;
import weir.connectors.relay.dbd.MessageType;
import weir.connectors.relay.dbd.Segment;
import weir.connectors.runtime.host.HostAccounts;
import weir.connectors.runtime.log.TopicLog;

/** Turns the relay's files into events. */
public final class SegmentFormat implements SpoolFormat {
    /** Well above what the relay writes. */
    private static final int LARGEST_FILE = 32 << 20;

    private final HostAccounts users;
    private final HostAccounts groups;
    private @Nullable ClusterNames known;

    public SegmentFormat(Clock clock) {
        users = new HostAccounts("passwd", clock);
        groups = new HostAccounts("group", clock);
    }

    @Override
    public String suffix() {
        return Segment.SUFFIX;
    }

    @Override
    public Outcome read(Path file, TopicLog log) throws IOException {
        var messages = new ArrayList<AcceptedMessage>();
        try (var in = Files.newInputStream(file, NOFOLLOW_LINKS)) {
            Segment.decode(in.readNBytes(LARGEST_FILE), messages::add);
        } catch (MalformedMessageException e) {
            append(messages, log);
            throw new DamagedFileException("damaged after " + messages.size() + " messages: " + e.getMessage());
        }
        append(messages, log);
        return Outcome.DONE;
    }

    private void append(List<AcceptedMessage> messages, TopicLog log) {
        var names = known != null ? known : new ClusterNames(log);
        known = names;
        lookUp(messages, "uid", users, DbdNames.Kind.USERS, names);
        lookUp(messages, "gid", groups, DbdNames.Kind.GROUPS, names);
        for (var heard : messages) {
            var type = heard.message().type();
            if (type.listsNames()) {
                names.learn(heard.cluster(), DbdNames.Listing.of(heard.message()));
            } else if (type.isAboutJob()) {
                log.append(DbdEvents.of(heard, names, false));
            } else {
                log.appendToEveryPartition(DbdEvents.of(heard, names, false));
            }
        }
    }

    /** The relay runs on the controller's host, so that host's numbers are the cluster's. */
    private static void lookUp(
            List<AcceptedMessage> messages,
            String field,
            HostAccounts accounts,
            DbdNames.Kind kind,
            ClusterNames names) {
        var starts = messages.stream()
                .filter(heard -> heard.message().type() == MessageType.JOB_START)
                .toList();
        var found = accounts.news(starts.stream()
                .map(heard -> Long.toString(heard.message().fields().number(field)))
                .collect(toSet()));
        starts.stream()
                .map(AcceptedMessage::cluster)
                .distinct()
                .forEach(cluster -> names.learn(cluster, new DbdNames.Listing(kind, found)));
    }
}
