package weir.connectors.slurm.accounting;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.ImmutableSetMultimap;
import com.google.common.primitives.Longs;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.host.ChildProcess;
import weir.schemas.avro.NodeEvent;
import weir.streams.views.accounts.AccountTree;
import weir.streams.views.nodes.NodeState;

/** Asks slurmdbd through sacctmgr, which has no delimiter but the bar. */
public final class SacctmgrRecords implements ClusterRecords {
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);
    /** The reason comes last, since it can hold bars and line feeds. */
    private static final Pattern EVENT = Pattern.compile(
            "([^|\\s]+)\\|(\\d{1,18})\\|(\\d{1,18}|Unknown|None)\\|(\\d{0,18})\\|([^|]*)\\|(.*)", Pattern.DOTALL);

    private static final Pattern USER = Pattern.compile("(.*)\\((\\d+)\\)");
    private static final Splitter FIELDS = Splitter.on('|');
    /** slurmdbd's answer under PrivateData. */
    private static final String DENIED = "permission denied";

    private final String program;
    private final Duration timeout;
    private List<String> local = List.of();

    public SacctmgrRecords(String program, Duration timeout) {
        this.program = program;
        this.timeout = timeout;
    }

    /** The local one, which always has an open event of its own. */
    @Override
    public List<String> clusters() throws AccountingException, InterruptedException {
        if (local.isEmpty()) {
            local = show("event", "event=cluster", "format=Cluster").stream()
                    .distinct()
                    .toList();
        }
        return local;
    }

    @Override
    public Map<String, AccountTree> accountTrees() throws AccountingException, InterruptedException {
        var parents = new TreeMap<String, Map<String, String>>();
        for (String line : show("association", "withdeleted", "woplimits", "format=Cluster,Account,ParentName,User")) {
            List<String> fields = FIELDS.splitToList(line);
            if (fields.size() == 4 && fields.get(3).isEmpty()) {
                Map<String, String> ofCluster = parents.computeIfAbsent(fields.get(0), cluster -> new HashMap<>());
                if (!fields.get(2).isEmpty()) {
                    ofCluster.put(fields.get(1), fields.get(2));
                }
            }
        }
        Optional<ImmutableSetMultimap<String, String>> appointed =
                coordinators().map(all -> appointed(all, parents.values()));
        var trees = new TreeMap<String, AccountTree>();
        parents.forEach((cluster, ofCluster) -> trees.put(
                cluster,
                new AccountTree(ofCluster, appointed.orElse(ImmutableSetMultimap.of()), appointed.isPresent())));
        return trees;
    }

    /** Each user's accounts, or nothing if Weir's user may not see them. */
    private Optional<ImmutableSetMultimap<String, String>> coordinators()
            throws AccountingException, InterruptedException {
        var coordinators = ImmutableSetMultimap.<String, String>builder();
        try {
            for (String line : show("account", "withcoord", "format=Account,Coordinators")) {
                List<String> fields = FIELDS.splitToList(line);
                if (fields.size() == 2) {
                    Splitter.on(',')
                            .omitEmptyStrings()
                            .split(fields.get(1))
                            .forEach(user -> coordinators.put(user, fields.get(0)));
                }
            }
        } catch (AccountingException e) {
            if (e.isRefusal()) {
                return Optional.empty();
            }
            throw e;
        }
        return Optional.of(coordinators.build());
    }

    /** sacctmgr also lists those who coordinate a parent on any cluster, which must not carry over to another. */
    private static ImmutableSetMultimap<String, String> appointed(
            ImmutableSetMultimap<String, String> listed, Collection<Map<String, String>> parents) {
        var appointed = ImmutableSetMultimap.<String, String>builder();
        listed.forEach((user, account) -> {
            if (parents.stream()
                    .noneMatch(ofCluster -> listed.containsEntry(user, ofCluster.getOrDefault(account, "")))) {
                appointed.put(user, account);
            }
        });
        return appointed.build();
    }

    @Override
    public List<NodeEvent> nodeEvents(String cluster, long since) throws AccountingException, InterruptedException {
        var events = new ArrayList<NodeEvent>();
        for (String line : show(
                "event",
                "event=node",
                "clusters=" + cluster,
                "start=" + TIME.format(Instant.ofEpochSecond(Math.max(1, since))),
                "format=NodeName,TimeStart,TimeEnd,StateRaw,User,Reason")) {
            Matcher fields = EVENT.matcher(line);
            if (fields.matches()) {
                events.add(new NodeEvent(
                        cluster,
                        fields.group(1),
                        Long.parseLong(fields.group(2)),
                        Longs.tryParse(fields.group(3)),
                        NodeState.ofCode(requireNonNullElse(Longs.tryParse(fields.group(4)), 0L))
                                .toString(),
                        Strings.emptyToNull(fields.group(6)),
                        user(fields.group(5)),
                        false));
            } else if (events.isEmpty()) {
                throw AccountingException.outage(
                        "sacctmgr printed a line that Weir cannot read: " + ChildProcess.excerpt(line), null);
            } else {
                NodeEvent last = events.get(events.size() - 1);
                last.setReason(Strings.nullToEmpty(last.getReason()) + "\n" + line);
            }
        }
        return events;
    }

    /** It is written name(uid). Older releases cut that short, and call a uid without a name "nobody". */
    private static @Nullable String user(String text) {
        Matcher whole = USER.matcher(text);
        return whole.matches() && whole.group(1).equals("nobody")
                ? whole.group(2)
                : Strings.emptyToNull(text.split("\\(", 2)[0]);
    }

    private List<String> show(String... question) throws AccountingException, InterruptedException {
        var arguments = new ArrayList<>(List.of("--readonly", "--noheader", "--parsable2", "show"));
        arguments.addAll(List.of(question));
        ProcessBuilder command = ChildProcess.slurm(program, arguments);
        command.environment().put("TZ", "UTC");
        try (var child = ChildProcess.start(command)) {
            child.awaitSuccess(timeout);
            return child.reader().lines().toList();
        } catch (IOException e) {
            String message = String.valueOf(e.getMessage());
            throw message.contains(DENIED)
                    ? AccountingException.refusal(message + ". Under PrivateData, Weir's user must be an operator")
                    : AccountingException.outage(message, e);
        }
    }
}
