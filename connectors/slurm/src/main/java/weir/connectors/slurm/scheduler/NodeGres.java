package weir.connectors.slurm.scheduler;

import java.util.Objects;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weir.schemas.slurm.Size;

/** A node's {@code Gres} or {@code GresUsed}, such as {@code gpu:a100:1(IDX:0),shard:a100:3(0/4,3/4)}. */
record NodeGres(String text) {
    /** An untyped resource can have the type {@code (null)}. */
    private static final Pattern ENTRY = Pattern.compile(
            "(?:^|,)(gpu|shard|mps)(?::[^:,(]+|:\\(null\\)){0,3}?:(\\d{1,9}[KM]?)(?:\\(([^)]*)\\))?(?=,|$)");

    private static final Pattern SHARE = Pattern.compile("(\\d{1,9})/([1-9]\\d{0,8})");

    long count(String name) {
        return entries(name).mapToLong(entry -> Size.parse(entry.group(2), 1)).sum();
    }

    /** Of {@code GresUsed}: whole GPUs, and the parts that shards and MPS hold of the others. */
    double gpusInUse(NodeGres configured) {
        long gpus = configured.count("gpu");
        return Math.min((double) gpus, count("gpu") + parts("shard", configured) + parts("mps", configured));
    }

    /** Newer releases give the share of each GPU. Otherwise the GPUs are taken to be divided alike. */
    private double parts(String name, NodeGres configured) {
        double listed = entries(name)
                .flatMap(entry -> SHARE.matcher(Objects.requireNonNullElse(entry.group(3), ""))
                        .results())
                .mapToDouble(share -> Double.parseDouble(share.group(1)) / Double.parseDouble(share.group(2)))
                .sum();
        long all = configured.count(name);
        return listed > 0 || all == 0 ? listed : (double) count(name) / all * configured.count("gpu");
    }

    private Stream<MatchResult> entries(String name) {
        return ENTRY.matcher(text).results().filter(entry -> entry.group(1).equals(name));
    }
}
