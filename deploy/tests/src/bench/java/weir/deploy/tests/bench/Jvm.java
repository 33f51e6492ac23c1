package weir.deploy.tests.bench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Preconditions;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.lang.reflect.InvocationTargetException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import weir.schemas.testing.Checkout;

/** Starts further JVMs on this one's class path. */
final class Jvm {
    private static final String SHIPPED = "weir.bench.shipped";

    private Jvm() {}

    /** Runs the benchmark that the first argument names, and exits whatever threads it has left. */
    public static void main(String[] args) throws ReflectiveOperationException {
        try {
            Class.forName(args[0]).getMethod("main", String[].class).invoke(null, (Object)
                    Arrays.copyOfRange(args, 1, args.length));
            System.exit(0);
        } catch (InvocationTargetException e) {
            e.getCause().printStackTrace();
            System.exit(1);
        }
    }

    /** One of the JDK's programs. */
    static String program(String name) {
        return Path.of(System.getProperty("java.home"), "bin", name).toString();
    }

    static ProcessBuilder command(List<String> options, Class<?> main, List<String> arguments) {
        var command = new ArrayList<>(List.of(program("java")));
        command.addAll(options);
        command.addAll(List.of("-cp", System.getProperty("java.class.path"), main.getName()));
        command.addAll(arguments);
        return new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    }

    static ProcessBuilder benchmark(List<String> options, Class<?> benchmark, List<String> arguments) {
        var words = new ArrayList<>(List.of(benchmark.getName()));
        words.addAll(arguments);
        return command(options, Jvm.class, words);
    }

    /**
     * For a benchmark that runs Weir's code in its own JVM. Returns only in a JVM with the options of {@code weir run},
     * to which WEIR_JAVA_OPTS adds. Any other runs the benchmark in such a one, and exits.
     */
    static void moveToShippedOptions(Class<?> benchmark, String[] args) throws IOException, InterruptedException {
        if (!Boolean.getBoolean(SHIPPED)) {
            var options = new ArrayList<>(shippedOptions());
            options.add("-D" + SHIPPED + "=true");
            Process process =
                    benchmark(options, benchmark, List.of(args)).inheritIO().start();
            Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
            System.exit(process.waitFor());
        }
    }

    static List<String> ownOptions() {
        return ManagementFactory.getRuntimeMXBean().getInputArguments();
    }

    /** Asks the launcher, by giving it a Java that prints its arguments. */
    static List<String> shippedOptions() throws IOException {
        Path home = Files.createTempDirectory("weir-bench");
        try {
            Path java = Files.writeString(
                    Files.createDirectory(home.resolve("bin")).resolve("java"), "#!/bin/sh\nprintf '%s\\n' \"$@\"\n");
            Files.setPosixFilePermissions(java, PosixFilePermissions.fromString("rwx------"));
            var launcher = new ProcessBuilder(Checkout.path("deploy/bin/weir").toString(), "run")
                    .redirectError(ProcessBuilder.Redirect.INHERIT);
            launcher.environment().putAll(Map.of("JAVA_HOME", home.toString(), "WEIR_CLASSPATH", "none"));
            try (var printed = launcher.start().inputReader(UTF_8)) {
                var options =
                        printed.lines().takeWhile(word -> !word.equals("-cp")).toList();
                Preconditions.checkState(
                        options.stream().anyMatch(word -> word.startsWith("-Xmx")), "the launcher gave no options");
                return options;
            }
        } finally {
            MoreFiles.deleteRecursively(home, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}
