package weir.deploy.standins.squeue;

import static java.util.Comparator.comparingLong;

import com.google.common.collect.Lists;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import weir.connectors.relay.dbd.Release;
import weir.connectors.slurm.scheduler.ListedJob;
import weir.connectors.slurm.scheduler.ListingCall;
import weir.connectors.slurm.scheduler.QueueListing;
import weir.connectors.slurm.scheduler.SharedQueuePoll;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.CallTimes;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;

/** One call of squeue: what it needs of the poll, and what it prints from that. */
final class SqueueListing {
    private static final String NO_SUCH_JOB = "slurm_load_jobs error: Invalid job id specified\n";
    private static final DateTimeFormatter DATE = DateTimeFormatter.ofPattern("EEE MMM dd HH:mm:ss yyyy", Locale.US);

    private final SqueueRequest request;
    private final SqueueViewer viewer;
    private final SqueueArrays arrays;
    private final LongFunction<String> times;
    private final String preamble;

    /** Hands over at once whatever it can, so that no caller waits for a poll in vain. */
    SqueueListing(Invocation call, SqueueRequest request, SqueueViewer viewer, Instant now) {
        viewer.admit();

        this.request = request;
        this.viewer = viewer;
        this.arrays = new SqueueArrays(request);
        boolean hasTimes = request.layout().fields().stream().anyMatch(field -> field.kind() == SqueueField.Kind.TIME);
        this.times = hasTimes ? CallTimes.of(call, now) : Long::toString;
        this.preamble = !request.hasHeader()
                ? ""
                : (request.isLong() ? DATE.format(now.atZone(call.zone())) + "\n" : "")
                        + (request.namesCluster() ? "CLUSTER: " + call.cluster() + "\n" : "");
    }

    SharedQueuePoll.Request pollRequest(Release release) {
        Set<SqueueField> fields = request.layout().fields();
        fields.addAll(request.order().fields());
        fields.addAll(request.filters().lists().keySet());
        fields.addAll(viewer.fields());
        if (request.isOnlyState()) {
            return new SharedQueuePoll.Request(
                    new ListingCall(ListingCall.Mode.ONLY_STATE, columns(fields), null, false), any -> false);
        }
        request.filters().jobs().only().ifPresent(id -> fields.add(SqueueField.START_TIME));
        boolean byLetter = fields.contains(SqueueField.EXCLUDED_NODES) && !SqueueLayout.namesExcludedNodes(release);
        return new SharedQueuePoll.Request(
                new ListingCall(
                        byLetter ? ListingCall.Mode.BY_LETTER : ListingCall.Mode.BY_NAME,
                        columns(fields),
                        viewer.ownerForPoll(),
                        false),
                this::needsUnmerged);
    }

    Answer.Printed print(SharedQueuePoll.Listings listings) {
        List<ListedJob> visible =
                SqueueArrays.withLastTasks(viewer.among(listings.unmerged().jobs()), listings);
        viewer.requireSureOfIds(visible);
        Predicate<ListedJob> isOfUsers = viewer.userFilter(visible);
        List<ListedJob> loaded = request.isOnlyState() ? statesOf(listings.listing()) : visible;
        Optional<Long> only = request.filters().jobs().only();
        if (only.isPresent() && !request.isOnlyState()) {
            loaded = recordsOf(only.get(), visible);
            if (loaded.isEmpty()) {
                return new Answer.Printed(preamble, NO_SUCH_JOB, 1);
            }
        }
        List<ListedJob> kept = loaded.stream()
                .filter(isOfUsers.and(request.filters().predicate()))
                .filter(job -> request.filters().states().matches(job.state()))
                .toList();
        viewer.requireOpenPartitions(kept, visible);

        var output = new StringBuilder(preamble);
        var cells = new SqueueCells(request, times, output);
        if (request.hasHeader()) {
            cells.header(listings.listing());
        }
        for (ListedJob line : request.order().sort(arrays.lines(kept, listings))) {
            if (request.expandsArrays() && line.form() == ListedJob.Form.TASKS) {
                line.taskIds().stream().forEach(task -> cells.line(line.asTask(task)));
            } else {
                cells.line(line);
            }
        }
        return new Answer.Printed(
                SqueueRequest.text(output.toString()), request.layout().complaints(), 0);
    }

    private boolean needsUnmerged(QueueListing listing) {
        return arrays.needUnmerged(listing, viewer.among(listing.waitingArrays()));
    }

    /** What slurmctld sends for one id: that record, and then its components in order or its tasks from the newest. */
    private static List<ListedJob> recordsOf(long id, List<ListedJob> jobs) {
        List<ListedJob> records = jobs.stream()
                .filter(job -> job.id() == id || job.leader() == id)
                .sorted(comparingLong(
                        job -> job.id() == id ? Long.MIN_VALUE : job.isOfArray() ? -job.id() : job.index()))
                .toList();
        if (records.stream().anyMatch(job -> job.id() < job.leader())) {
            throw new HandOver(Reason.FIELD, "job ids have come round within the array");
        }
        return SqueueOrder.byStart(records, true);
    }

    /** With {@code --only-job-state}, slurmctld sends named jobs in the order given, and none has a start time. */
    private List<ListedJob> statesOf(QueueListing listing) {
        SqueueJobIds named = request.filters().jobs();
        boolean arePlain = named.whole().size() == named.count()
                && listing.jobs().stream()
                        .allMatch(job -> named.isAny() || job.form() == ListedJob.Form.PLAIN || !named.matches(job));
        if (!arePlain || needsUnmerged(listing)) {
            throw new HandOver(
                    Reason.OPTION, "with --only-job-state, Weir does not filter arrays or heterogeneous jobs");
        }
        return named.isAny()
                ? listing.jobs()
                : Lists.reverse(named.ids()).stream()
                        .flatMap(id -> listing.job(id).stream())
                        .toList();
    }

    private static Map<String, Character> columns(Set<SqueueField> fields) {
        var columns = new TreeMap<String, Character>();
        fields.forEach(field -> columns.put(field.column(), field.letter()));
        return columns;
    }
}
