package weir.deploy.api.page;

import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.PriorityQueue;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import weir.deploy.api.http.Caller;
import weir.schemas.JobRef;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.RunScan;
import weir.streams.views.index.TimeRange;

/** Finds the newest runs that match. The index reads oldest first, so this looks further back until it has enough. */
record JobSearch(RunIndex index, Caller caller, long now) {
    private static final long FIRST_SPAN = 900;
    private static final int GROWTH = 6;

    /** Keeps one search to a second or two, however large the history. */
    private static final long MOST_EXAMINED = 300_000;

    private static final Comparator<Run> OLDEST_FIRST =
            Comparator.comparingLong(Runs::since).thenComparingLong(Run::getJobId);

    /** @param searchedFrom 0 unless the search gave up before the beginning of history */
    record Found(List<Run> runs, long searchedFrom) {}

    /** A job id finds that job. Otherwise every word must be in the name, user, account, partition or node list. */
    Found newest(String text, Predicate<Run> condition, int count) {
        if (text.matches("\\d{1,10}([_+]\\d{1,7})?")) {
            List<Run> named = newest(scan(RunQuery.of(List.of(JobRef.parse(text))), condition), count);
            if (!named.isEmpty()) {
                return new Found(named, 0);
            }
        }
        List<String> wanted = List.of(text.toLowerCase(Locale.ROOT).split("\\s+", -1));
        long examined = 0;
        for (long span = FIRST_SPAN; ; span *= GROWTH) {
            long from = Math.max(0, now - span);
            RunScan scan = scan(since(from), condition.and(run -> text.isEmpty() || mentions(run, wanted)));
            List<Run> runs = newest(scan, count);
            examined += scan.examined();
            // A window also holds older runs that reach into it, but not those submitted between them.
            if (from == 0 || (runs.size() == count && Runs.since(runs.get(count - 1)) >= from)) {
                return new Found(runs, 0);
            }
            if (examined > MOST_EXAMINED / GROWTH && span > 86_400) {
                return new Found(runs, from);
            }
        }
    }

    private RunQuery since(long from) {
        RunQuery query = RunQuery.during(new TimeRange(from, Long.MAX_VALUE)).withIneligible();
        if (caller.link() != null && !caller.seesAll()) {
            return RunQuery.of(List.of(JobRef.of(caller.link().jobId())));
        }
        if (caller.seesAll() || caller.user() == null) {
            return query;
        }
        return query.byUsers(
                caller.uid() == null ? Set.of(caller.user()) : Set.copyOf(List.of(caller.user(), "" + caller.uid())));
    }

    private RunScan scan(RunQuery query, Predicate<Run> condition) {
        return index.query(query.where(caller::maySee).where(condition));
    }

    private static List<Run> newest(RunScan scan, int count) {
        var kept = new PriorityQueue<>(OLDEST_FIRST);
        scan.forEachRemaining(run -> {
            kept.add(run);
            if (kept.size() > count) {
                kept.remove();
            }
        });
        return kept.stream().sorted(OLDEST_FIRST.reversed()).toList();
    }

    private static boolean mentions(Run run, List<String> wanted) {
        List<String> fields = Stream.of(
                        run.getJobName(), run.getUserName(), run.getAccount(), run.getPartition(), run.getNodeList())
                .filter(Objects::nonNull)
                .map(field -> field.toLowerCase(Locale.ROOT))
                .toList();
        return wanted.stream().allMatch(word -> fields.stream().anyMatch(field -> field.contains(word)));
    }
}
