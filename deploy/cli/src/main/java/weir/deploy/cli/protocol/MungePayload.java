package weir.deploy.cli.protocol;

/** What a client seals into its MUNGE credential, so that one made for Slurm is no good here. */
public final class MungePayload {
    public static final String TEXT = "weir-api";

    private MungePayload() {}
}
