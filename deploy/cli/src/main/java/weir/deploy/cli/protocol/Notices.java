package weir.deploy.cli.protocol;

/** How the service says something about an answer that does not belong in it. */
public final class Notices {
    /** Commands print its value on standard error. */
    public static final String HEADER = "X-Weir-Notice";

    private Notices() {}
}
