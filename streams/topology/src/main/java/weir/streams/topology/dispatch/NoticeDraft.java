package weir.streams.topology.dispatch;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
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

    static NoticeDraft of(MailRequest request, GroupRuns group, GroupScan scan) {
        var match = group.match(request);
        var runs = new ArrayList<Run>();
        match.ifPresent(found -> runs.add(found.run()));
        if (request.getArraySummary()) {
            return ofArray(request, group.leader(), scan, runs);
        }
        boolean sure = match.filter(MailMatch::sure).isPresent();
        boolean heterogeneous = request.getHetJobId() != null;
        if (heterogeneous) {
            runs.addAll(scan.otherComponents());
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

    private static NoticeDraft ofArray(MailRequest request, long leader, GroupScan scan, List<Run> runs) {
        if (!MailMatch.isAboutAnEnd(request)) {
            return new NoticeDraft(request, runs, null, true, true, true, false);
        }
        Long expected = Numbers.parse(request.getEnv().get("SLURM_ARRAY_TASK_COUNT"));
        var tasks = scan.tasks();
        int unrecorded = scan.isWhole() ? tasks.addUnrecorded() : 0;
        var digest = tasks.digest(leader, expected);
        boolean counted = expected != null && digest.getTaskCount() >= expected;
        boolean complete =
                digest.getTaskCount() > 0 && tasks.allComplete() && (expected == null ? scan.isWhole() : counted);
        return new NoticeDraft(
                request,
                runs,
                digest.getTaskCount() > 0 ? digest : null,
                counted && unrecorded == 0,
                complete,
                tasks.allGpusSummarised(),
                false);
    }

    static boolean lacksStatistics(Run run) {
        return run.getStartTime() != null && !Runs.hasStatistics(run);
    }

    boolean spansGroup() {
        return request.getArraySummary() || request.getHetJobId() != null;
    }

    Notice toNotice(boolean statisticsExpected, @Nullable String nextReason) {
        var missing = new ArrayList<Gap>();
        if (MailMatch.isAboutAnEnd(request) && !complete) {
            missing.add(Gap.ACCOUNTING);
        }
        if (statisticsExpected && !summarised) {
            missing.add(Gap.STATISTICS);
        }
        return new Notice(request, runs, digest, missing, nextReason, null);
    }
}
