package weir.streams.topology.ledger;

import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.function.Function;
import org.apache.kafka.streams.state.KeyValueStore;
import weir.schemas.RunKey;
import weir.streams.avro.JobHistory;
import weir.streams.fold.JobFold;
import weir.streams.fold.StepStore;

/**
 * Stores the history of each job id. A recurring job has thousands of runs under one id, so a long history is cut into
 * pages by time, and an event costs one page however old the job is.
 */
final class JobPages {
    private static final int MOST_RUNS = 32;
    private static final int KEPT_OPEN = 256;
    private static final char PAGE_MARK = '#';

    /** The newest page has the job's own key. An older one adds the time at which the next begins. */
    record Page(String key, String cluster, long jobId, JobHistory history, JobFold fold) {
        String job() {
            return key.indexOf(PAGE_MARK) < 0 ? key : RunKey.job(cluster, jobId);
        }
    }

    private final KeyValueStore<String, JobHistory> store;
    private final StepStore steps;
    private final Function<String, List<Long>> flushes;

    /** A job's events come in bursts, at its start and its end. This spares decoding it and working out its runs for each. */
    private final Map<String, Page> open = new LinkedHashMap<>(KEPT_OPEN, 0.75f, true);

    /** @param flushes by cluster, the times of its cold starts */
    JobPages(KeyValueStore<String, JobHistory> store, StepStore steps, Function<String, List<Long>> flushes) {
        this.store = store;
        this.steps = steps;
        this.flushes = flushes;
    }

    Page at(String cluster, long jobId, long time) {
        var newest = read(RunKey.job(cluster, jobId));
        for (long floor : newest.history().getPageFloors()) {
            if (time < floor) {
                return read(newest.key() + PAGE_MARK + floor);
            }
        }
        return newest;
    }

    /** For an entry that was read from the store directly. */
    Page of(String key, JobHistory history) {
        int slash = key.lastIndexOf('/');
        int mark = key.indexOf(PAGE_MARK, slash);
        String cluster = key.substring(0, slash);
        long jobId = Long.parseLong(key, slash + 1, mark < 0 ? key.length() : mark, 10);
        return new Page(
                key, cluster, jobId, history, new JobFold(cluster, jobId, history, steps, flushes.apply(cluster)));
    }

    void save(Page page) {
        if (page.fold().runCount() <= MOST_RUNS) {
            write(page);
            return;
        }
        var split = page.fold().splitOffOlderHalf();
        write(page);
        write(of(page.job() + PAGE_MARK + split.floor(), split.older()));
        var newest = read(page.job());
        var floors = new TreeSet<>(newest.history().getPageFloors());
        floors.add(split.floor());
        newest.history().setPageFloors(List.copyOf(floors));
        write(newest);
    }

    /** The newest page is the index of the others, so it goes last. Returns whether the page went. */
    boolean remove(Page page) {
        var newest = read(page.job());
        var floors = newest.history().getPageFloors();
        if (!page.key().equals(page.job())) {
            long floor = Long.parseLong(page.key().substring(page.job().length() + 1));
            newest.history()
                    .setPageFloors(
                            floors.stream().filter(other -> other != floor).toList());
            write(newest);
        } else if (!floors.isEmpty()) {
            return false;
        }
        open.remove(page.key());
        store.delete(page.key());
        return true;
    }

    /** Call this when the cold starts have changed, since an open page's runs depend on them. */
    void closeAll() {
        open.clear();
    }

    private Page read(String key) {
        var page = open.get(key);
        if (page != null) {
            return page;
        }
        var history = store.get(key);
        return of(key, history != null ? history : JobFold.newHistory());
    }

    private void write(Page page) {
        store.put(page.key(), page.history());
        open.put(page.key(), page);
        if (open.size() > KEPT_OPEN) {
            open.remove(open.keySet().iterator().next());
        }
    }
}
