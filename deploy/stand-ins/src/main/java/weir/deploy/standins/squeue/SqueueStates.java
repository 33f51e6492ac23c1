package weir.deploy.standins.squeue;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.connectors.slurm.scheduler.ListedJob;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;
import weir.schemas.slurm.JobState;

/**
 * The filter {@code --states}. A job has a base state and flags. squeue prints only the first flag, or else the base
 * state, but filters by all of them.
 *
 * @param wanted empty for all states, or for the usual ones
 */
record SqueueStates(boolean isAll, Set<String> wanted) {
    static final SqueueStates USUAL = new SqueueStates(false, Set.of());

    /** By abbreviation. Accounting knows only some of the flags. */
    private static final Map<String, String> NAMES = ImmutableMap.<String, String>builder()
            .putAll(Stream.of(JobState.values()).collect(Collectors.toMap(JobState::abbreviation, JobState::name)))
            .put("CF", "CONFIGURING")
            .put("RD", "RESV_DEL_HOLD")
            .put("RH", "REQUEUE_HOLD")
            .put("SE", "SPECIAL_EXIT")
            .put("SI", "SIGNALING")
            .put("SO", "STAGE_OUT")
            .put("ST", "STOPPED")
            .buildOrThrow();

    /** In the order in which each hides those after it. */
    private static final List<String> FLAGS = List.of(
            "COMPLETING",
            "STAGE_OUT",
            "CONFIGURING",
            "RESIZING",
            "REQUEUED",
            "REQUEUE_HOLD",
            "SPECIAL_EXIT",
            "STOPPED",
            "REVOKED",
            "RESV_DEL_HOLD",
            "SIGNALING");

    /** With the flags that stand only on a pending, running or suspended job. */
    private static final Set<String> SHOWN_USUALLY = Set.of(
            "PENDING",
            "RUNNING",
            "SUSPENDED",
            "COMPLETING",
            "STAGE_OUT",
            "CONFIGURING",
            "REQUEUE_HOLD",
            "SPECIAL_EXIT",
            "STOPPED",
            "RESV_DEL_HOLD");

    static SqueueStates parse(String list) {
        if (Ascii.equalsIgnoreCase(list, "all")) {
            return new SqueueStates(true, Set.of());
        }
        var wanted = new HashSet<String>();
        for (String given : SqueueRequest.list(list)) {
            String name = NAMES.getOrDefault(Ascii.toUpperCase(given), Ascii.toUpperCase(given));
            if (!NAMES.containsValue(name)) {
                throw new HandOver(Reason.OPTION, "Weir does not know the state " + SqueueRequest.text(given));
            }
            wanted.add(name);
        }
        return new SqueueStates(false, wanted);
    }

    /** Whether it could take some of an array's pending tasks and leave others. */
    boolean tellsPendingApart() {
        return wanted.stream().anyMatch(ListedJob::mayBePending);
    }

    boolean matches(String state) {
        if (isAll || (wanted.isEmpty() ? SHOWN_USUALLY : wanted).contains(state)) {
            return true;
        }
        boolean isFlag = !state.equals("PENDING") && ListedJob.mayBePending(state);
        if (isFlag && (wanted.isEmpty() || wanted.stream().anyMatch(flag -> mayHide(state, flag)))) {
            throw new HandOver(Reason.FIELD, "a job is " + state + ", which hides the rest of its state");
        }
        return false;
    }

    private static boolean mayHide(String shown, String flag) {
        // A job that ends is no longer configuring.
        return FLAGS.indexOf(flag) > FLAGS.indexOf(shown)
                && !(shown.equals("COMPLETING") && flag.equals("CONFIGURING"));
    }
}
