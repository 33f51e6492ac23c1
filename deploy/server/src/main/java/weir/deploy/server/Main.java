package weir.deploy.server;

import java.util.ArrayList;
import java.util.List;
import java.util.TimeZone;
import weir.connectors.relay.RelayMain;
import weir.connectors.runtime.command.CommandRunner;
import weir.connectors.runtime.command.Subcommand;
import weir.connectors.runtime.command.Terminal;
import weir.deploy.cli.ClientMain;
import weir.deploy.server.demo.DemoCommand;
import weir.deploy.server.doctor.DoctorCommand;
import weir.deploy.server.kafka.ClientConfigCommand;
import weir.deploy.server.service.RunCommand;
import weir.schemas.slurm.TimeSpelling;

/** Every command of {@code weir}: those that need the service's classes, the relay and the clients. */
public final class Main {
    public static final List<Subcommand> COMMANDS = commands();

    private Main() {}

    public static void main(String[] args) {
        followSummerTime(System.getenv().getOrDefault("TZ", ""));
        new CommandRunner(COMMANDS).runAndExit(args);
    }

    public static int run(Terminal terminal, String... args) {
        return new CommandRunner(COMMANDS).run(terminal, args);
    }

    /** Of a TZ that spells out its rules, Java by itself keeps only one offset. */
    private static void followSummerTime(String tz) {
        try {
            if (tz.contains(",")) {
                TimeZone.setDefault(TimeZone.getTimeZone(TimeSpelling.zone(tz)));
            }
        } catch (IllegalArgumentException e) {
            System.err.println("weir: TZ: " + e.getMessage());
        }
    }

    private static List<Subcommand> commands() {
        var all = new ArrayList<Subcommand>();
        all.add(new Subcommand("demo", "Play a recorded cluster through the whole pipeline", DemoCommand.class));
        all.add(new Subcommand("run", "Run the service", RunCommand.class));
        all.add(RelayMain.COMMAND);
        for (Subcommand client : ClientMain.COMMANDS) {
            boolean mail = client.word().equals("mail");
            all.add(mail ? new Subcommand(client.word(), client.summary(), ServerMailCommand.class) : client);
            if (client.word().equals("status")) {
                all.add(new Subcommand(
                        "doctor", "Check the set-up, and say how to fix each fault", DoctorCommand.class));
            }
        }
        all.add(new Subcommand("client-config", "Print the settings for a Kafka client", ClientConfigCommand.class));
        return List.copyOf(all);
    }
}
