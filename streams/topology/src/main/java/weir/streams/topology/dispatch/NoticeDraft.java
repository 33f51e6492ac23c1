package weir.streams.topology.dispatch;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.Runs;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Gap;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;
import weir.streams.fold.Numbers;

/**
 * What a mail would say if it went now.
 *
 * @param certain no run that belongs in it can still be unheard of
 * @param complete its runs lack nothing that accounting could add
 * @param lookedUpAnyway what is missing is being looked up for the runs' own sake
 */
record NoticeDraft(
        MailRequest request,
        List<Run> runs,
        @Nullable ArrayDigest digest,
        boolean certain,
        boolean complete,
        boolean summarised,
        boolean lookedUpAnyway) {

    static NoticeDraft of(MailRequest request, GroupRuns group) {
        var match = MailMatch.of(request, group.attemptsUntil(request.getJobId(), Events.secondOf(request.getStamp())));
        var runs = new ArrayList<Run>();
        match.ifPresent(found -> runs.add(found.run()));
        if (request.getArraySummary()) {
            return ofArray(request, group, runs);
        }
        boolean sure = match.filter(MailMatch::sure).isPresent();
        boolean heterogeneous = request.getHetJobId() != null;
        if (heterogeneous) {
            runs.addAll(otherComponents(request, group));
        }
        boolean certain = sure && (!heterogeneous || runs.size() > 1);
        if (!MailMatch.isAboutAnEnd(request)) {
            boolean described = match.isPresent() && runs.stream().noneMatch(Run::getProvisional);
            return new NoticeDraft(request, runs, null, certain, described, true, false);
        }
        return new NoticeDraft(
                request,
                runs,
                null,
                certain,
                match.isPresent() && runs.stream().allMatch(Run::getComplete),
                runs.stream().noneMatch(NoticeDraft::lacksStatistics),
                certain && runs.stream().allMatch(run -> Runs.ended(run) && !run.getImported()));
    }

    private static NoticeDraft ofArray(MailRequest request, GroupRuns group, List<Run> runs) {
        if (!MailMatch.isAboutAnEnd(request)) {
            return new NoticeDraft(request, runs, null, true, true, true, false);
        }
        Long expected = Numbers.parse(request.getEnv().get("SLURM_ARRAY_TASK_COUNT"));
        Long uid = Numbers.parse(request.getEnv().get("SLURM_JOB_UID"));
        var tasks = new ArrayDigests();
        // The id may have led somebody else's array before the counter wrapped.
        group.forEach(run -> {
            if (uid == null || run.getUid() == null || Objects.equals(uid, run.getUid())) {
                tasks.add(run);
            }
        });
        var digest = tasks.digest(group.leader(), expected);
        boolean counted = expected != null && digest.getTaskCount() >= expected;
        boolean complete = digest.getTaskCount() > 0 && tasks.allComplete() && (expected == null || counted);
        return new NoticeDraft(
                request,
                runs,
                digest.getTaskCount() > 0 ? digest : null,
                counted,
                complete,
                tasks.allGpusSummarised(),
                false);
    }

    /** Each component's attempt that goes with the leader's, which is its latest when it has not come as far. */
    private static List<Run> otherComponents(MailRequest request, GroupRuns group) {
        var attempts = new TreeMap<Long, List<Run>>();
        group.forEach(run -> {
            if (run.getJobId() != request.getJobId() && run.getHetJobId() != null) {
                attempts.computeIfAbsent(run.getJobId(), id -> new ArrayList<>())
                        .add(run);
            }
        });
        return attempts.values().stream()
                .map(runs -> MailMatch.of(request, runs)
                        .map(MailMatch::run)
                        .orElseGet(() -> runs.stream().max(Runs.BY_AGE).orElseThrow()))
                .sorted(Comparator.comparingLong(
                        run -> Objects.requireNonNullElse(run.getHetJobOffset(), run.getJobId())))
                .toList();
    }

    static boolean lacksStatistics(Run run) {
        return run.getStartTime() != null && run.getStatsSummary() == null;
    }

    boolean spansGroup() {
        return request.getArraySummary() || request.getHetJobId() != null;
    }

    Notice toNotice(boolean statisticsExpected) {
        var missing = new ArrayList<Gap>();
        if (MailMatch.isAboutAnEnd(request) && !complete) {
            missing.add(Gap.ACCOUNTING);
        }
        if (statisticsExpected && !summarised) {
            missing.add(Gap.STATISTICS);
        }
        return new Notice(request, runs, digest, missing);
    }
}
