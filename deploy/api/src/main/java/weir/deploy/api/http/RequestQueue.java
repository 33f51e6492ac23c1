package weir.deploy.api.http;

import java.util.Locale;

/** The queue for one kind of request. Each has threads of its own, so that a flood of one kind delays no other. */
public enum RequestQueue {
    /** Asks MUNGE or Slurm who the caller is, before the request goes on to its own queue. */
    LOGINS(4, 2000),
    LOOKUPS(4, 2000),
    LISTINGS(4, 1000),
    /** A call that waits for Slurm or for the index holds no thread. */
    STAND_INS(4, 4000),
    /** They all come back together after a restart. */
    WAITS(2, 20_000),
    /** Eight of the threads can be waiting for Prometheus. */
    REPORTS(12, 1000),
    TOTALS(4, 1000),
    SEARCHES(2, 100),
    PAGES(4, 1000),
    MONITORING(4, 1000),
    SCHEMAS(2, 1000),
    /** Whatever comes with a long address. */
    LONG_REQUESTS(2, 200),
    /** Whatever turns out to need much memory. */
    LARGE_ANSWERS(1, 50),
    ADMINISTRATION(16, 100),
    UPLOADS(2, 100);

    private final int threads;
    private final int capacity;

    RequestQueue(int threads, int capacity) {
        this.threads = threads;
        this.capacity = capacity;
    }

    int threads() {
        return threads;
    }

    int capacity() {
        return capacity;
    }

    /** The administrator's work can rightly take hours, so what waits behind it is not turned away. */
    boolean isForAdministration() {
        return this == ADMINISTRATION || this == UPLOADS;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT).replace('_', ' ');
    }
}
