package weir.deploy.tests.launch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.relay.RelayMain;
import weir.deploy.cli.ClientMain;
import weir.deploy.server.Main;
import weir.deploy.tests.testing.Shell;
import weir.schemas.testing.Checkout;

/** The launcher's decisions, in a checkout whose Maven and Java only say how they were called. */
class LauncherTest {
    @TempDir
    Path dir;

    private Path checkout;

    @BeforeEach
    void makeCheckout() throws IOException {
        checkout = dir.resolve("my checkout");
        script("deploy/bin/weir", Files.readString(Checkout.path("deploy/bin/weir")));
        script("jdk/bin/java", "#!/bin/sh\nprintf '%s\\n' \"$@\"\n");
        script("deploy/bin/maven", """
                #!/bin/sh
                echo "Maven's chatter"
                cd "${0%/*}/../target" && mkdir lib && cd lib
                for module in cli relay server; do
                  printf ./$module-library.jar:./picocli.jar >weir-$module.classpath && : >weir-$module-1.jar
                done
                """);
        for (String file : List.of(
                "pom.xml",
                "schemas/pom.xml",
                "schemas/src/main/B.java",
                "deploy/server/pom.xml",
                "deploy/server/src/main/A.java")) {
            script(file, "");
        }
        Files.createSymbolicLink(dir.resolve("weir"), checkout.resolve("deploy/bin/weir"));
    }

    @Test
    void buildsOnlyWhenStaleAndKeepsStandardOutputForResults() throws IOException {
        Shell.Result first = weir(Map.of(), "jobs");
        assertThat(first.err()).contains("building");
        assertThat(first.checked()).doesNotContain("chatter", "building");
        assertThat(weir(Map.of(), "jobs").err()).isEmpty();

        Files.setLastModifiedTime(
                checkout.resolve("deploy/server/src/main/A.java"),
                FileTime.from(Instant.now().plusSeconds(60)));
        assertThat(weir(Map.of(), "jobs").err()).contains("building");
    }

    @Test
    void failedBuildShowsWhyAndRunsNothing() throws IOException {
        script("deploy/bin/maven", "#!/bin/sh\necho 'cannot find symbol'; exit 1\n");

        Shell.Result result = weir(Map.of(), "jobs");

        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.out()).isEmpty();
        assertThat(result.err()).contains("cannot find symbol", "the build failed");
    }

    @Test
    void passesOnArgumentsOptionsAndJarsUntouched() {
        Path lib = checkout.resolve("deploy/target/lib");

        String out = weir(Map.of("WEIR_JAVA_OPTS", "-Xmx4g -Da=*", "WEIR_EXTRA_JARS", "/opt/lib/*"), "run", "a b", "*")
                .checked();

        assertThat(out.lines())
                .containsSubsequence("-Xmx1g", "-Xmx4g", "-Da=*")
                .endsWith(
                        lib + "/weir-server-1.jar:" + lib + "/server-library.jar:" + lib + "/picocli.jar:/opt/lib/*",
                        "weir.deploy.server.Main",
                        "run",
                        "a b",
                        "*");
    }

    @Test
    void eachCommandIsStartedByTheSmallestMainThatHasIt() {
        for (var command : ClientMain.COMMANDS) {
            String second = command.word().equals("mail") ? "preview" : "--help";
            assertThat(mainOf(command.word(), second)).as(command.word()).isEqualTo(ClientMain.class.getName());
        }
        assertThat(mainOf("relay")).isEqualTo(RelayMain.class.getName());
        assertThat(List.of(mainOf(), mainOf("--help"), mainOf("jbos"), mainOf("doctor"), mainOf("mail", "templates")))
                .containsOnly(Main.class.getName());
    }

    @Test
    void missingJavaSaysWhatToInstall() throws IOException {
        Files.delete(checkout.resolve("jdk/bin/java"));

        assertThat(weir(Map.of(), "jobs").err()).contains("install Java 17");
    }

    @ParameterizedTest
    @CsvSource({"1.8.0_402, 8", "11.0.22, 11", "16, 16"})
    void oldJavaIsNamedBeforeAnythingIsBuilt(String version, String release) throws IOException {
        script(
                "jdk/bin/java",
                "#!/bin/sh\necho 'Picked up JAVA_TOOL_OPTIONS: -Da=b' >&2; echo 'openjdk version \"" + version
                        + "\" 2024-01-16' >&2\n");
        Shell.Result result = weir(Map.of(), "run");
        assertThat(result.exitCode()).isEqualTo(1);
        assertThat(result.err())
                .contains("needs Java 17 or later", "is Java " + release + " (" + version + ")")
                .doesNotContain("building");
    }

    @ParameterizedTest
    @CsvSource({"17.0.15, 0", "21.0.6, 0", "22, 1", "25.0.3, 2", "26-ea, 2"})
    void eachJavaGetsOnlyThePermissionsThatItKnows(String version, int permissions) throws IOException {
        script(
                "jdk/release",
                "IMPLEMENTOR=\"A\"\nJAVA_VERSION=\"" + version + "\"\nJAVA_VERSION_DATE=\"2025-04-15\"\n");
        assertThat(weir(Map.of(), "run")
                        .checked()
                        .lines()
                        .filter(option -> option.matches("--(enable-native|sun-misc).*")))
                .hasSize(permissions);
    }

    @Test
    void noCommandAsksForAStackThatLargePagesWouldRefuse() {
        for (String command : List.of("relay", "run", "jobs")) {
            assertThat(weir(Map.of(), command).checked()).contains("-Xmx").doesNotContain("-Xss", "StackSize");
        }
    }

    private String mainOf(String... arguments) {
        List<String> command = weir(Map.of(), arguments).checked().lines().toList();
        return command.get(command.size() - arguments.length - 1);
    }

    private Shell.Result weir(Map<String, String> variables, String... arguments) {
        var command = new ArrayList<>(List.of(dir.resolve("weir").toString()));
        command.addAll(List.of(arguments));
        var builder = new ProcessBuilder(command);
        builder.environment().clear();
        builder.environment().putAll(Map.of("PATH", "/usr/bin:/bin", "JAVA_HOME", checkout + "/jdk"));
        builder.environment().putAll(variables);
        return Shell.run(builder);
    }

    private void script(String name, String text) throws IOException {
        Path file = checkout.resolve(name);
        Files.createDirectories(file.getParent());
        Files.setAttribute(Files.writeString(file, text), "unix:mode", 0755);
    }
}
