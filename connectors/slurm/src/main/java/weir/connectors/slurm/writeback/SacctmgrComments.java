package weir.connectors.slurm.writeback;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.primitives.Longs;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import weir.connectors.runtime.host.ChildProcess;
import weir.connectors.runtime.retry.Throttle;
import weir.schemas.Runs;
import weir.schemas.avro.Run;

/**
 * Sets AdminComment through sacctmgr, one call a run, after one sacct for the batch. sacctmgr cannot name a row: it
 * changes a job's latest, whatever times it is given. So earlier attempts and resized jobs are skipped.
 */
public final class SacctmgrComments implements Destination {
    private static final Pattern RELEASE = Pattern.compile("(\\d{2})\\.\\d{2}");
    private static final int FIRST_YEAR_KEEPING_CASE = 23;
    private static final Pattern CLUSTER = Pattern.compile("\\w[\\w.-]*");
    private static final String SEPARATOR = "\u001f";
    private static final String FIELDS = "JobIDRaw,JobID,Submit,Start,End,State,AdminComment";
    private static final int FIELD_COUNT = 7;
    private static final Duration TIMEOUT = Duration.ofSeconds(60);

    private record Listing(List<CommentRow> rows, Set<Long> resized) {}

    private final String sacct;
    private final String sacctmgr;
    private final CommentPolicy policy;
    private final Throttle throttle;
    private boolean checked;

    public SacctmgrComments(String sacct, String sacctmgr, CommentPolicy policy, Throttle throttle) {
        this.sacct = sacct;
        this.sacctmgr = sacctmgr;
        this.policy = policy;
        this.throttle = throttle;
    }

    @Override
    public String name() {
        return ADMIN_COMMENT;
    }

    @Override
    public int batchSize() {
        return 20;
    }

    /** Returns sacctmgr's release, if it is one that stores a summary intact. */
    public String check() throws IOException, InterruptedException {
        String version = output(sacctmgr, "--version").strip();
        var release = RELEASE.matcher(version);
        if (!release.find() || Integer.parseInt(release.group(1)) < FIRST_YEAR_KEEPING_CASE) {
            throw new IOException("sacctmgr is " + version + ", and before 23.02 it turns AdminComment to lower case,"
                    + " which ruins a summary; set writeback.url or accounting.url to write by SQL");
        }
        return version;
    }

    @Override
    public Map<String, WriteBackOutcome> store(String cluster, List<Run> runs)
            throws IOException, InterruptedException {
        if (!CLUSTER.matcher(cluster).matches()) {
            return WriteBackOutcome.noSuchCluster(cluster).forAll(runs);
        }
        if (!checked) {
            check();
            checked = true;
        }
        Listing listing = list(cluster, runs);
        var outcomes = new HashMap<String, WriteBackOutcome>();
        for (Run run : runs) {
            CommentRow row = CommentRow.ended(listing.rows(), run).orElse(null);
            outcomes.put(run.getRunKey(), row == null ? CommentRow.NOT_ENDED : write(run, row, listing));
        }
        return outcomes;
    }

    @Override
    public WriteBackOutcome dryRun(Run run) {
        return policy.dryRun(run);
    }

    @Override
    public void close() {
        checked = false;
    }

    private WriteBackOutcome write(Run run, CommentRow row, Listing listing) throws IOException, InterruptedException {
        var objection = policy.objection(run, row.comment());
        if (objection.isPresent()) {
            return objection.get();
        }
        boolean superseded = listing.rows().stream()
                .anyMatch(other -> other.jobId() == row.jobId() && other.submit() > row.submit());
        // The next attempt of a requeued job may get its row at any moment.
        if (superseded || Runs.state(run).continues() || listing.resized().contains(row.jobId())) {
            return WriteBackOutcome.skipped(
                    "sacctmgr would change another run of this job; set writeback.url to write by SQL");
        }
        throttle.acquire();
        // The bare id of an array's last task or of a first component would name the whole group; sacct's id does not.
        var arguments = List.of(
                "--immediate",
                "modify",
                "job",
                "where",
                "JobID=" + row.handle(),
                "Cluster=" + run.getCluster(),
                "set",
                "AdminComment=" + run.getStatsSummary());
        try (var child = ChildProcess.start(ChildProcess.slurm(sacctmgr, arguments))) {
            return child.await(TIMEOUT) == 0
                    ? WriteBackOutcome.sent("AdminComment set by sacctmgr")
                    : WriteBackOutcome.later("sacctmgr changed nothing: " + child.complaint());
        }
    }

    private Listing list(String cluster, List<Run> runs) throws IOException, InterruptedException {
        String ids = runs.stream()
                .map(run -> Long.toString(run.getJobId()))
                .distinct()
                .collect(joining(","));
        String[] fields = output(
                        sacct,
                        "--allusers",
                        "--allocations",
                        "--duplicates",
                        "--noheader",
                        "--parsable",
                        "--delimiter=" + SEPARATOR,
                        "--clusters=" + cluster,
                        "--jobs=" + ids,
                        "--format=" + FIELDS)
                .split(SEPARATOR, -1);
        var listing = new Listing(new ArrayList<>(), new HashSet<>());
        for (int at = 0; at + FIELD_COUNT < fields.length; at += FIELD_COUNT) {
            var row = new CommentRow(
                    fields[at + 1],
                    number(fields[at]),
                    number(fields[at + 2]),
                    number(fields[at + 3]),
                    number(fields[at + 4]),
                    fields[at + 6]);
            listing.rows().add(row);
            if (fields[at + 5].startsWith("RESIZING")) {
                listing.resized().add(row.jobId());
            }
        }
        return listing;
    }

    private static String output(String program, String... arguments) throws IOException, InterruptedException {
        try (var child = ChildProcess.start(ChildProcess.slurm(program, List.of(arguments)))) {
            child.awaitSuccess(TIMEOUT);
            return new String(child.stdout().readAllBytes(), UTF_8);
        }
    }

    /** 0 for sacct's Unknown and None. */
    private static long number(String text) {
        return requireNonNullElse(Longs.tryParse(text.strip()), 0L);
    }
}
