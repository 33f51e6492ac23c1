package weir.connectors.slurm.scheduler;

import java.io.BufferedReader;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import weir.schemas.avro.NodeStatus;
import weir.schemas.slurm.Tres;

/** Reads {@code scontrol show nodes}. */
final class ShowNodes {
    /** Only with --details is there a GresUsed. */
    static final List<String> ARGUMENTS = List.of("--all", "--local", "--details", "show", "nodes");

    private static final Set<String> KEYS = Set.of(
            "NodeName",
            "CPUAlloc",
            "CPUTot",
            "RealMemory",
            "AllocMem",
            "State",
            "Partitions",
            "CfgTRES",
            "Gres",
            "GresUsed");
    private static final Set<String> OUT_OF_SERVICE = Set.of("DOWN", "DRAIN", "FAIL", "INVALID_REG");
    private static final int LONGEST_REASON = 200;

    private ShowNodes() {}

    /** @param sinfoStates by node name */
    static List<NodeStatus> parse(BufferedReader output, Map<String, String> sinfoStates) throws IOException {
        var nodes = new ArrayList<NodeStatus>();
        var fields = new HashMap<String, String>();
        for (String line = output.readLine(); line != null; line = output.readLine()) {
            if (line.startsWith("NodeName=") && !fields.isEmpty()) {
                nodes.add(node(fields, sinfoStates));
                fields.clear();
            }
            read(line.strip(), fields);
        }
        if (!fields.isEmpty()) {
            nodes.add(node(fields, sinfoStates));
        }
        if (nodes.isEmpty() && !sinfoStates.isEmpty()) {
            throw new IOException("scontrol show nodes listed no node, though sinfo did");
        }
        return nodes;
    }

    /** The first value of a key counts, since free text such as a reason or a comment comes after all the keys. */
    private static void read(String line, Map<String, String> fields) {
        if (line.startsWith("Reason=")) {
            fields.putIfAbsent("Reason", line.substring("Reason=".length(), Math.min(line.length(), LONGEST_REASON)));
            return;
        }
        for (String word : line.split(" ", -1)) {
            int equals = word.indexOf('=');
            if (equals > 0 && KEYS.contains(word.substring(0, equals))) {
                fields.putIfAbsent(word.substring(0, equals), word.substring(equals + 1));
            }
        }
    }

    private static NodeStatus node(Map<String, String> fields, Map<String, String> sinfoStates) throws IOException {
        String name = required(fields, "NodeName");
        String state = required(fields, "State");
        List<String> parts = List.of(state.replaceAll("[^A-Z_+]", "").split("\\+", -1));
        String word = sinfoStates.getOrDefault(name, parts.get(0).toLowerCase(Locale.ROOT));
        // A node that is powered down or booting is not expected to answer.
        boolean silent = (parts.contains("NOT_RESPONDING") || state.contains("*"))
                && parts.stream().noneMatch(part -> part.startsWith("POWER") || OUT_OF_SERVICE.contains(part));
        var gres = new NodeGres(fields.getOrDefault("Gres", ""));
        String used = fields.get("GresUsed");
        // CfgTRES lists GPUs only where the site tracks them in accounting.
        long tracked = Tres.parse(fields.get("CfgTRES")).gpus();
        long gpus = tracked > 0 ? tracked : gres.count("gpu");
        return new NodeStatus(
                name,
                fields.getOrDefault("Partitions", ""),
                silent ? "not_responding" : word,
                state,
                activity(parts, silent),
                count(fields, "CPUTot"),
                count(fields, "CPUAlloc"),
                count(fields, "RealMemory"),
                count(fields, "AllocMem"),
                gpus,
                fields.get("Reason"),
                used == null ? null : Double.valueOf(new NodeGres(used).gpusInUse(gres)),
                gpus > tracked);
    }

    /** As in sinfo's A/I/O/T, a draining node is busy until its last job has gone. */
    private static String activity(List<String> state, boolean silent) {
        if (state.contains("ALLOCATED") || state.contains("MIXED") || state.contains("COMPLETING")) {
            return "busy";
        }
        return silent || !state.contains("IDLE") || state.stream().anyMatch(OUT_OF_SERVICE::contains)
                ? "offline"
                : "idle";
    }

    private static long count(Map<String, String> fields, String key) throws IOException {
        try {
            return Long.parseLong(required(fields, key));
        } catch (NumberFormatException e) {
            throw new IOException("scontrol show nodes gave no number as " + key + " of " + fields.get("NodeName"), e);
        }
    }

    private static String required(Map<String, String> fields, String key) throws IOException {
        String value = fields.get(key);
        if (value == null) {
            throw new IOException(
                    "scontrol show nodes gave no " + key + " for " + fields.getOrDefault("NodeName", "a node"));
        }
        return value;
    }
}
