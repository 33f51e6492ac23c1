package weir.deploy.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weir.connectors.runtime.command.Failure;
import weir.deploy.cli.client.JobArgument;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** The parts of {@code weir mail} that speak to the service. */
@Command(
        description = "Preview a job's mail, check the route, or send again what failed.",
        subcommands = {MailCommand.Preview.class, MailCommand.Test.class, MailCommand.Retry.class})
public class MailCommand {

    @Command(
            name = "preview",
            description = "Print the mail about a job, with the service's templates. Nothing is sent.")
    public static final class Preview implements Runnable {
        @Mixin
        ServiceClient client;

        @Mixin
        JobArgument job;

        @Option(
                names = "--type",
                paramLabel = "TYPE",
                description =
                        "began, ended, failed, requeued, time-limit, time-limit-90, -80 or -50, invalid-dependency or stage-out. By default, what happened last.")
        @Nullable
        String type;

        @Option(names = "--html", description = "Print the HTML part.")
        boolean html;

        @Option(names = "--eml", description = "Print the whole message, for a mail reader.")
        boolean eml;

        @Override
        public void run() {
            if (html && eml) {
                throw Failure.usage("give --html or --eml, not both");
            }
            client.print(client.get(job.at("/api/v1/mail/preview/")
                    .with("type", type)
                    .with("format", html ? "html" : eml ? "eml" : null)));
        }
    }

    @Command(name = "test", description = "Send one mail by the service's route, and print the answer.")
    public static final class Test implements Runnable {
        @Mixin
        ServiceClient client;

        @Parameters(paramLabel = "ADDRESS", description = "An address, or a user name to look up.")
        String address;

        @Override
        public void run() {
            client.print(client.post(RequestTarget.of("/api/v1/mail/test").with("to", address)));
        }
    }

    @Command(
            name = "retry",
            description = "Queue again the mails and posts that failed, each for the recipient that it did not reach.")
    public static final class Retry implements Runnable {
        @Mixin
        ServiceClient client;

        @Parameters(paramLabel = "JOBID", arity = "0..*", description = "Only those about these jobs.")
        List<String> jobs = List.of();

        @Option(
                names = {"-M", "--cluster"},
                paramLabel = "CLUSTER",
                description = "Only those from this cluster.")
        @Nullable
        String cluster;

        @Option(
                names = "--recipient",
                paramLabel = "NAME",
                description = "Only those for this address, user name or webhook.")
        @Nullable
        String recipient;

        @Option(
                names = {"-S", "--since"},
                paramLabel = "TIME",
                description = "Only failures since then. By default, now-7days.")
        @Nullable
        String since;

        @Option(
                names = "--skipped",
                description = "Also those that were never tried, as after widening mail.allowed-domains.")
        boolean skipped;

        @Option(
                names = {"-n", "--dry-run"},
                description = "List them and queue nothing.")
        boolean dryRun;

        @Override
        public void run() {
            client.print(client.post(RequestTarget.of("/api/v1/mail/retry")
                    .with("jobs", jobs)
                    .with("cluster", cluster)
                    .with("recipient", recipient)
                    .with("since", since)
                    .with("tz", client.terminal().zone())
                    .with("skipped", skipped)
                    .with("dry_run", dryRun)));
        }
    }
}
