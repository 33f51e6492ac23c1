package weir.deploy.api.waiting;

import java.time.Duration;

/**
 * How long a waiter holds out for news that may be on its way.
 *
 * @param unknown for a job, or a task of it, that has no run
 * @param requeue for the next run of a job that was preempted or lost its node
 */
record GracePeriods(Duration unknown, Duration requeue) {}
