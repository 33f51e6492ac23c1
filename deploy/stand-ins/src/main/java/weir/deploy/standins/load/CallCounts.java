package weir.deploy.standins.load;

import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.standins.call.Answer;

/** The calls of the stand-ins since this process started. Thread-safe. */
public final class CallCounts {
    private static final int MOST_USERS = 10_000;
    private static final int LONGEST_DETAIL = 200;

    /** @param reason why they were handed over; empty for those that Weir answered */
    record Kind(String command, String user, String reason) {
        boolean answered() {
            return reason.isEmpty();
        }
    }

    private final Map<Kind, Long> calls = new HashMap<>();
    private final Set<String> users = new HashSet<>();
    private final Map<List<String>, String> details = new HashMap<>();

    public synchronized void answered(String command, @Nullable String user) {
        calls.merge(new Kind(command, bounded(user), ""), 1L, Long::sum);
    }

    public synchronized void handedOver(String command, @Nullable String user, Answer.HandedOver why) {
        calls.merge(new Kind(command, bounded(user), why.reason().label()), 1L, Long::sum);
        details.put(List.of(command, why.reason().label()), PlainText.excerpt(why.detail(), LONGEST_DETAIL));
    }

    synchronized Map<Kind, Long> calls() {
        return Map.copyOf(calls);
    }

    synchronized String latestDetail(String command, String reason) {
        return details.getOrDefault(List.of(command, reason), "");
    }

    private String bounded(@Nullable String user) {
        if (user == null) {
            return "(unknown)";
        }
        if (users.size() < MOST_USERS) {
            users.add(user);
        }
        return users.contains(user) ? user : "(others)";
    }
}
