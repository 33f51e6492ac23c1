package weir.streams.fold;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import weir.schemas.slurm.JobState;
import weir.streams.avro.Fragment;
import weir.streams.avro.Identity;
import weir.streams.avro.Phase;
import weir.streams.avro.Role;

/**
 * Sorts the fragments of one job id into runs: by submit time, else by db_index, else by start time, else by when a hook
 * was called. This is worked out afresh from all fragments, so an early guess never outlives better knowledge.
 */
final class RunMatcher {
    /** How long after the fact a hook may run: a busy controller, or a site's script that calls it last. */
    private static final long HOOK_DELAY = 300;

    /** Slurm stamps whole seconds, and moves a requeued job's times on by one to keep them apart. */
    private static final long CLOCK_SLACK = 2;

    /** The largest ResumeTimeout. Slurm resets a job's start once the nodes that it woke or rebooted are up. */
    private static final long LONGEST_BOOT = 65_535;

    private final List<Fragment> fragments;
    private final List<RunFragments> attempts = new ArrayList<>();

    private RunMatcher(List<Fragment> fragments) {
        this.fragments = fragments;
    }

    /** Takes fragments in {@link Identities#ORDER}, and returns the runs oldest first. */
    static List<RunFragments> of(List<Fragment> fragments) {
        var matcher = new RunMatcher(fragments);
        for (var fragment : fragments) {
            if (fragment.getIdentity().getRole() != Role.CHECK) {
                matcher.place(fragment).add(fragment);
            }
        }
        // A check makes no run of its own, and must see all other evidence first.
        for (var fragment : fragments) {
            if (fragment.getIdentity().getRole() == Role.CHECK) {
                matcher.checked(fragment.getIdentity()).ifPresent(attempt -> attempt.add(fragment));
            }
        }
        return matcher.attempts;
    }

    private RunFragments place(Fragment fragment) {
        var id = fragment.getIdentity();
        if (id.getRole() == Role.ROW) {
            return attempt(earlierRecordOfRow(fragment).map(Identities::anchor).orElseGet(() -> submitOf(id)), false);
        }
        long time = Objects.requireNonNullElse(id.getTime(), 0L);
        Long start = id.getStart();
        var match = byDbIndex(id).or(() -> switch (id.getRole()) {
            case RESIZE_END -> last(attempt -> attempt.since() < time);
            case PROLOG ->
                start != null
                        ? byStart(start).or(() -> beforeBoot(start))
                        : byProlog(time).or(() -> beforeBoot(time)).or(() -> byLikeness(fragment));
            case EPILOG ->
                start != null
                        ? byStart(start).or(() -> afterBoot(start, fragment))
                        : byEpilog(time).or(() -> byLikeness(fragment));
            default -> byTimes(fragment);
        });
        if (id.getRole() == Role.EPILOG && match.isPresent()) {
            return afterResizes(match.get());
        }
        return match.orElseGet(() -> attempt(Identities.anchor(id), true));
    }

    private long submitOf(Identity id) {
        Long resize = id.getTime();
        if (resize != null
                && fragments.stream()
                        .anyMatch(other -> showsResize(other, resize, id.getDbIndex())
                                && earlierRecordOfRow(other).isEmpty())) {
            return resize;
        }
        return Identities.anchor(id);
    }

    private static boolean showsResize(Fragment fragment, Long time, @Nullable Long dbIndex) {
        var id = fragment.getIdentity();
        if (id.getRole() == Role.RESIZE_END) {
            return time.equals(id.getTime());
        }
        if (dbIndex != null && dbIndex.equals(id.getDbIndex()) && time.equals(id.getSubmit())) {
            return true;
        }
        var best = fragment.getLayers().get(0).getFacts();
        return JobState.RESIZING.name().equals(best.getState()) && time.equals(best.getEndTime());
    }

    private Optional<RunFragments> byDbIndex(Identity id) {
        Long dbIndex = id.getDbIndex();
        return dbIndex == null ? Optional.empty() : last(attempt -> attempt.hasDbIndex(dbIndex));
    }

    private Optional<RunFragments> byTimes(Fragment fragment) {
        var id = fragment.getIdentity();
        Long submit = id.getSubmit();
        Long start = id.getStart();
        if (submit != null) {
            return last(attempt -> !attempt.provisional()
                    && attempt.since() == submit
                    && attempt.facts().getDbIndex() == null);
        }
        return start != null ? byStart(start) : byEnd(id.getTime());
    }

    /** The run whose prolog ran at this time, and whose start was then moved on. */
    private Optional<RunFragments> beforeBoot(long allocated) {
        return current(allocated).filter(attempt -> {
            Long start = attempt.start();
            return start != null && allocated < start && start - allocated <= LONGEST_BOOT;
        });
    }

    /** The run that is still known by the start that it had before its nodes were up. */
    private Optional<RunFragments> afterBoot(long start, Fragment epilog) {
        String nodes = epilog.getLayers().get(0).getFacts().getNodeList();
        return current(start).filter(attempt -> {
            Long allocated = attempt.start();
            String held = attempt.facts().getNodeList();
            return attempt.phase() == Phase.RUNNING
                    && allocated != null
                    && allocated < start
                    && start - allocated <= LONGEST_BOOT
                    && (nodes == null || held == null || nodes.equals(held));
        });
    }

    private Optional<RunFragments> byStart(Long start) {
        return last(attempt -> start.equals(attempt.start())).or(() -> awaitingStart(start));
    }

    /** A row that never started: it is known by its end or, having none, is the one that still waits. */
    private Optional<RunFragments> byEnd(@Nullable Long end) {
        if (end == null) {
            return last(attempt -> attempt.phase() == Phase.PENDING);
        }
        return last(attempt -> end.equals(attempt.end())).or(() -> awaitingStart(end));
    }

    private Optional<RunFragments> byProlog(long called) {
        return nearest(Role.PROLOG, called, RunFragments::start).or(() -> awaitingStart(called));
    }

    private Optional<RunFragments> byEpilog(long called) {
        return nearest(Role.EPILOG, called, this::endOrNextSubmit)
                .or(() -> current(called).filter(attempt -> attempt.phase() != Phase.ENDED));
    }

    /** A call that was held up for long still belongs to an ended run of the same name, owner and nodes that lacks one. */
    private Optional<RunFragments> byLikeness(Fragment call) {
        var said = call.getLayers().get(0).getFacts();
        return attempts.stream()
                .filter(attempt -> !attempt.provisional()
                        && attempt.phase() == Phase.ENDED
                        && !attempt.has(call.getIdentity().getRole()))
                .filter(attempt -> attempt.since() <= Identities.anchor(call.getIdentity()))
                .filter(attempt -> said.getUid() != null
                        && said.getUid().equals(attempt.facts().getUid()))
                .filter(attempt ->
                        Objects.equals(said.getNodeList(), attempt.facts().getNodeList()))
                .filter(attempt ->
                        JobNames.same(said.getJobName(), attempt.facts().getJobName()))
                .findFirst();
    }

    /** The run that was current at this time, if nothing shows that it started at another, or was over by then. */
    private Optional<RunFragments> awaitingStart(long time) {
        return current(time).filter(attempt -> {
            Long end = attempt.end();
            return attempt.start() == null && !attempt.neverRan() && (end == null || end >= time - CLOCK_SLACK);
        });
    }

    private Optional<RunFragments> current(long time) {
        return last(attempt -> attempt.since() <= time);
    }

    /** A run takes one call of each hook, so that the next attempt's call is not mistaken for a late one. */
    private Optional<RunFragments> nearest(Role hook, long called, Function<RunFragments, @Nullable Long> timeOf) {
        RunFragments best = null;
        long bestDistance = Long.MAX_VALUE;
        for (var attempt : attempts) {
            Long time = attempt.neverRan() ? null : timeOf.apply(attempt);
            if (time == null || called - time < -CLOCK_SLACK || called - time > HOOK_DELAY) {
                continue;
            }
            long distance = Math.abs(called - time);
            if (distance < bestDistance && (!attempt.has(hook) || distance <= CLOCK_SLACK)) {
                best = attempt;
                bestDistance = distance;
            }
        }
        return Optional.ofNullable(best);
    }

    /** A requeue makes the next row at the moment when the last one ends. */
    private @Nullable Long endOrNextSubmit(RunFragments attempt) {
        Long end = attempt.end();
        if (end != null) {
            return end;
        }
        return next(attempt)
                .filter(later -> !later.provisional())
                .map(RunFragments::since)
                .orElse(null);
    }

    /** The epilog of a resized job names its first row, and ends its last. */
    private RunFragments afterResizes(RunFragments first) {
        var attempt = first;
        while (attempt.resized()) {
            Long resize = attempt.end();
            if (resize == null || resize <= attempt.since()) {
                break;
            }
            attempt = attempt(resize, false);
        }
        return attempt;
    }

    private Optional<RunFragments> checked(Identity id) {
        Long submit = id.getSubmit();
        if (submit != null) {
            return last(attempt -> !attempt.provisional() && attempt.since() == submit);
        }
        return last(attempt -> attempt.provisional() && Objects.equals(attempt.start(), id.getStart()));
    }

    private Optional<RunFragments> next(RunFragments attempt) {
        int at = attempts.indexOf(attempt) + 1;
        return at < attempts.size() ? Optional.of(attempts.get(at)) : Optional.empty();
    }

    private Optional<RunFragments> last(Predicate<RunFragments> test) {
        for (int at = attempts.size() - 1; at >= 0; at--) {
            if (test.test(attempts.get(at))) {
                return Optional.of(attempts.get(at));
            }
        }
        return Optional.empty();
    }

    private RunFragments attempt(long since, boolean provisional) {
        return last(attempt -> attempt.since() == since && attempt.provisional() == provisional)
                .orElseGet(() -> {
                    var attempt = new RunFragments(since, provisional);
                    attempts.add(attempt);
                    attempts.sort(Comparator.comparingLong(RunFragments::since));
                    return attempt;
                });
    }

    /**
     * On 24.11, one record of an array's last waiting task has the present as its submit time. Its db_index shows the row,
     * and its count of restarts that the task was not requeued.
     */
    private Optional<Identity> earlierRecordOfRow(Fragment fragment) {
        var id = fragment.getIdentity();
        var best = fragment.getLayers().get(0);
        Long dbIndex = id.getDbIndex();
        Long restarts = best.getFacts().getRestartCount();
        if (dbIndex == null
                || restarts == null
                || best.getRank().getPhase() != Phase.PENDING
                || best.getFacts().getArrayTaskId() == null) {
            return Optional.empty();
        }
        return fragments.stream()
                .filter(other -> other.getIdentity().getRole() == Role.ROW
                        && dbIndex.equals(other.getIdentity().getDbIndex())
                        && Identities.anchor(other.getIdentity()) < Identities.anchor(id)
                        && other.getLayers().stream()
                                .anyMatch(layer ->
                                        restarts.equals(layer.getFacts().getRestartCount())))
                .map(Fragment::getIdentity)
                .findFirst();
    }
}
