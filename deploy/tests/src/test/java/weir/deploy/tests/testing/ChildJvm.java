package weir.deploy.tests.testing;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** Java for a server that lives only as long as a test, so that most of its work is starting. */
public final class ChildJvm {
    private ChildJvm() {}

    /** A command to which the caller may add. */
    public static List<String> command(String... arguments) {
        var command = new ArrayList<>(List.of(
                Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                "-XX:TieredStopAtLevel=1",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                // Otherwise loading the classes causes three full collections.
                "-XX:MetaspaceSize=256m",
                "-XX:+UnlockDiagnosticVMOptions",
                "-XX:-BytecodeVerificationRemote"));
        command.addAll(List.of(arguments));
        return command;
    }
}
