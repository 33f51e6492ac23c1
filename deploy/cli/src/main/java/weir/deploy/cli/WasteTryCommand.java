package weir.deploy.cli;

import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import weir.connectors.runtime.command.Failure;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir waste try}. */
@Command(
        name = "try",
        description =
                "Shows whom the rules against waste would have warned, cancelled or mailed, and sends nothing. By default, in the last 7 days, or as many as waste.mail.days says.",
        sortOptions = false)
public final class WasteTryCommand implements Runnable {
    @Parameters(
            paramLabel = "RULE",
            arity = "0..1",
            description = "Only this rule, enabled or not. Default: those that are enabled, or all if none is.")
    private @Nullable String rule;

    @Mixin
    private PeriodOptions period;

    @Option(names = "--no-loaded", description = "Leave out loaded history, as the service does.")
    private boolean noLoaded;

    @Mixin
    private FormatOptions format;

    @Mixin
    private ServiceClient client;

    @Spec
    private CommandSpec spec;

    @Override
    public void run() {
        if (!spec.parent().commandLine().getParseResult().matchedOptions().isEmpty()) {
            throw Failure.usage("write the options after \"try\"");
        }
        RequestTarget target =
                RequestTarget.of("/api/v1/waste/try").with("rule", rule).with("loaded", noLoaded ? "false" : null);
        client.print(client.get(format.addTo(period.addTo(target, client.terminal()))));
    }
}
