package weir.streams.ledger;

import java.util.List;
import java.util.TreeSet;
import org.apache.kafka.streams.state.KeyValueStore;
import weir.schemas.RunKey;
import weir.streams.avro.JobHistory;
import weir.streams.fold.JobFold;

/**
 * Stores the history of each job id. A recurring job has thousands of runs under one id, so a long history is cut into
 * pages by time, and an event costs one page however old the job is.
 */
final class JobPages {
    private static final int MOST_RUNS = 32;
    private static final char PAGE_MARK = '#';

    /** The newest page has the job's own key. An older one adds the time at which the next begins. */
    record Page(String key, String cluster, long jobId, JobHistory history) {
        static Page stored(String key, JobHistory history) {
            int slash = key.lastIndexOf('/');
            int mark = key.indexOf(PAGE_MARK, slash);
            long jobId = Long.parseLong(key.substring(slash + 1, mark < 0 ? key.length() : mark));
            return new Page(key, key.substring(0, slash), jobId, history);
        }

        String job() {
            return RunKey.job(cluster, jobId);
        }
    }

    private final KeyValueStore<String, JobHistory> store;

    JobPages(KeyValueStore<String, JobHistory> store) {
        this.store = store;
    }

    Page at(String cluster, long jobId, long time) {
        String job = RunKey.job(cluster, jobId);
        var newest = read(job);
        for (long floor : newest.getPageFloors()) {
            if (time < floor) {
                String key = job + PAGE_MARK + floor;
                return new Page(key, cluster, jobId, read(key));
            }
        }
        return new Page(job, cluster, jobId, newest);
    }

    void save(Page page, JobFold fold) {
        if (fold.runCount() <= MOST_RUNS) {
            store.put(page.key(), page.history());
            return;
        }
        var split = fold.splitOffOlderHalf();
        store.put(page.key(), page.history());
        store.put(page.job() + PAGE_MARK + split.floor(), split.older());
        var newest = read(page.job());
        var floors = new TreeSet<>(newest.getPageFloors());
        floors.add(split.floor());
        newest.setPageFloors(List.copyOf(floors));
        store.put(page.job(), newest);
    }

    /** The newest page is the index of the others, so it goes last. Returns whether the page went. */
    boolean remove(Page page) {
        var newest = read(page.job());
        if (!page.key().equals(page.job())) {
            long floor = Long.parseLong(page.key().substring(page.job().length() + 1));
            newest.setPageFloors(newest.getPageFloors().stream()
                    .filter(other -> other != floor)
                    .toList());
            store.put(page.job(), newest);
        } else if (!newest.getPageFloors().isEmpty()) {
            return false;
        }
        store.delete(page.key());
        return true;
    }

    private JobHistory read(String key) {
        var history = store.get(key);
        return history != null ? history : JobFold.newHistory();
    }
}
