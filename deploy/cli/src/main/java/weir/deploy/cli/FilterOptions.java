package weir.deploy.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import weir.deploy.cli.protocol.RequestTarget;

/** The options that choose among the runs of a period. */
final class FilterOptions {
    @Option(
            names = {"-u", "--user"},
            paramLabel = "LIST",
            description = "Only these users.")
    private @Nullable String users;

    @Option(
            names = {"-A", "--accounts"},
            paramLabel = "LIST",
            description = "Only these accounts.")
    private @Nullable String accounts;

    @Option(names = "--with-children", description = "Take an account together with those below it.")
    private boolean withChildren;

    @Option(
            names = {"-r", "--partition"},
            paramLabel = "LIST",
            description = "Only these partitions.")
    private @Nullable String partitions;

    @Option(
            names = {"-M", "--clusters"},
            paramLabel = "LIST",
            description = "Only these clusters.")
    private @Nullable String clusters;

    @Option(
            names = {"-q", "--qos"},
            paramLabel = "LIST",
            description = "Only these QOS.")
    private @Nullable String qos;

    @Option(names = "--gpu-type", paramLabel = "LIST", description = "Only these types of GPU.")
    private @Nullable String gpuTypes;

    @Option(
            names = {"-W", "--wckeys"},
            paramLabel = "LIST",
            description = "Only these wckeys.")
    private @Nullable String wckeys;

    RequestTarget addTo(RequestTarget target) {
        return target.with("user", users)
                .with("account", accounts)
                .with("with_children", withChildren)
                .with("partition", partitions)
                .with("cluster", clusters)
                .with("qos", qos)
                .with("gpu_type", gpuTypes)
                .with("wckey", wckeys);
    }
}
