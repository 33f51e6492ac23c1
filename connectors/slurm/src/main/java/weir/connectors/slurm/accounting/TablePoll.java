package weir.connectors.slurm.accounting;

import java.sql.SQLException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import weir.connectors.slurm.accounting.JobTable.Key;
import weir.connectors.slurm.accounting.JobTable.Place;
import weir.connectors.slurm.accounting.LiveAccounting.Progress;

/**
 * Finds what changed in one job table, which has no index on mod_time. Each poll reads a page of four kinds:
 *
 * <ul>
 *   <li>rows that ended since the last poll;
 *   <li>the same rows once more, minutes later, since ends do not arrive in order;
 *   <li>rows added since the last poll;
 *   <li>unfinished rows, round and round. One that a whole round misses has ended, however long ago.
 * </ul>
 *
 * The marks follow the rows and not the clock, so they wait while slurmdbd is down.
 */
final class TablePoll {
    private static final int PAGE = 500;
    private static final long FIRST_LOOK_BACK = 300;
    private static final long FRESH_AFTER = 2;
    private static final long LATE_AFTER = 300;
    private static final String ENDED = "ended";
    private static final String LATE = "late";
    private static final String ADDED = "added";

    private Map<Long, Key> lastRound = new HashMap<>();
    private Map<Long, Key> thisRound = new HashMap<>();
    private Set<Long> unfinishedJobs = Set.of();
    private Place round = Place.before(0);
    private boolean firstRound = true;

    boolean holdsUnfinished(long jobId) {
        return unfinishedJobs.contains(jobId);
    }

    Progress next(JobTable table, Map<String, String> mark, long now, Consumer<JobWithSteps> sink) throws SQLException {
        String first = Place.before(now - FIRST_LOOK_BACK).toString();
        var endedMark = Place.parse(mark.getOrDefault(ENDED, first));
        var lateMark = Place.parse(mark.getOrDefault(LATE, first));
        long addedMark = mark.containsKey(ADDED) ? Long.parseUnsignedLong(mark.get(ADDED)) : table.lastDbIndex();

        var pages = table.keys(
                JobTable.after(endedMark, now - FRESH_AFTER, PAGE),
                JobTable.after(lateMark, now - LATE_AFTER, PAGE),
                JobTable.addedAfter(addedMark, PAGE),
                JobTable.after(round, 0, PAGE));
        var ended = pages.get(0);
        var late = pages.get(1);
        var added = pages.get(2);
        var unfinished = pages.get(3);
        boolean roundEnds = unfinished.size() < PAGE;

        var wanted = new HashSet<Long>();
        for (var page : List.of(ended, late, added)) {
            page.forEach(key -> wanted.add(key.place().dbIndex()));
        }
        var seen = new HashMap<Long, Key>();
        for (var key : unfinished) {
            seen.put(key.place().dbIndex(), key);
            if (!key.equals(lastRound.get(key.place().dbIndex()))) {
                wanted.add(key.place().dbIndex());
            }
        }
        if (roundEnds) {
            lastRound.keySet().stream()
                    .filter(index -> !thisRound.containsKey(index) && !seen.containsKey(index))
                    .forEach(wanted::add);
        }
        table.fetch(wanted, sink);

        thisRound.putAll(seen);
        round = roundEnds ? Place.before(0) : last(unfinished, round);
        if (roundEnds) {
            lastRound = thisRound;
            thisRound = new HashMap<>();
            unfinishedJobs = lastRound.values().stream().map(Key::jobId).collect(Collectors.toSet());
            firstRound = false;
        }
        var next = Map.of(
                ENDED, last(ended, endedMark).toString(),
                LATE, last(late, lateMark).toString(),
                ADDED,
                        Long.toUnsignedString(added.stream()
                                .map(key -> key.place().dbIndex())
                                .max(Long::compareUnsigned)
                                .orElse(addedMark)));
        boolean more = firstRound || ended.size() == PAGE || late.size() == PAGE || added.size() == PAGE;
        return new Progress(next, last(ended, endedMark).end(), !more);
    }

    private static Place last(List<Key> page, Place otherwise) {
        return page.stream().map(Key::place).max(Place.ORDER).orElse(otherwise);
    }
}
