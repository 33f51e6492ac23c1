package weir.connectors.slurm.scheduler;

import static java.util.Map.entry;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import weir.schemas.avro.RpcCount;
import weir.streams.views.cluster.Samples;

/** Reads sdiag's figures, and names them as Slurm TIG does. */
final class Sdiag {
    private static final Map<String, String> DAEMON = Map.of(
            "Server thread count", "server_thread_count",
            "Agent queue size", "agent_queue_size",
            "Agent count", "agent_count",
            "Agent thread count", "agent_thread_count",
            "DBD Agent queue size", "dbd_agent_queue_size",
            "Jobs submitted", "jobs_submitted",
            "Jobs started", "jobs_started",
            "Jobs completed", "jobs_completed",
            "Jobs canceled", "jobs_canceled",
            "Jobs failed", "jobs_failed");

    private static final Map<String, String> MAIN = Map.of(
            "Last cycle", "last_cycle_time",
            "Max cycle", "max_cycle_time",
            "Total cycles", "total_cycles",
            "Mean cycle", "mean_cycle",
            "Mean depth cycle", "mean_depth_cycle",
            "Cycles per minute", "cycles_per_minute",
            "Last queue length", "last_queue_length");

    private static final Map<String, String> BACKFILL = Map.ofEntries(
            entry("Total backfilled jobs (since last slurm start)", "tot_backfill_jobs_from_start"),
            entry("Total backfilled jobs (since last stats cycle start)", "tot_backfill_jobs_from_cycle"),
            entry("Total backfilled heterogeneous job components", "backfill_het_job_components"),
            entry("Total cycles", "total_cycles_backfill"),
            entry("Last cycle", "last_cycle_backfill"),
            entry("Max cycle", "max_cycle_backfill"),
            entry("Mean cycle", "mean_cycle_backfill"),
            entry("Last depth cycle", "last_depth_cycle_backfill"),
            entry("Last depth cycle (try sched)", "last_depth_cycle_try_backfill"),
            entry("Depth Mean", "depth_mean_backfill"),
            entry("Depth Mean (try depth)", "depth_mean_try_backfill"),
            entry("Last queue length", "last_queue_length_backfill"),
            entry("Queue length mean", "queue_length_mean_backfill"),
            entry("Last table size", "last_table_size_backfill"),
            entry("Mean table size", "last_mean_table_size_backfill"));

    private static final Pattern FIGURE = Pattern.compile("\\s*+([^:]++):\\s*(\\d{1,18})\\s*");

    private static final Pattern RPCS =
            Pattern.compile("\\t(\\S[^(]*+)\\( *\\d+\\) count:(\\d{1,18}) +ave_time:\\d+ +total_time:(\\d{1,18})\\b.*");

    record Output(Map<String, Long> figures, List<RpcCount> rpcs) {}

    private Sdiag() {}

    /** A figure that sdiag leaves out, such as a mean before the first cycle, is left out here too. */
    static Output parse(BufferedReader output) throws IOException {
        var figures = new TreeMap<String, Long>();
        Map<String, String> section = DAEMON;
        var rpcs = new ArrayList<RpcCount>();
        String rpcKind = Samples.RPC_TYPE;
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.startsWith("Main schedule statistics")) {
                section = MAIN;
            } else if (line.startsWith("Backfilling stats")) {
                section = BACKFILL;
            } else if (line.startsWith("Remote Procedure Call statistics by user")) {
                rpcKind = Samples.RPC_USER;
            }
            var rpc = RPCS.matcher(line);
            if (rpc.matches()) {
                rpcs.add(new RpcCount(
                        rpcKind, rpc.group(1).strip(), Long.valueOf(rpc.group(2)), Long.valueOf(rpc.group(3))));
            }
            var match = FIGURE.matcher(line);
            String name = match.matches() ? section.get(match.group(1)) : null;
            if (name != null) {
                figures.putIfAbsent(name, Long.valueOf(match.group(2)));
            }
        }
        if (figures.isEmpty()) {
            throw new IOException("sdiag printed none of its usual figures");
        }
        return new Output(figures, rpcs);
    }
}
