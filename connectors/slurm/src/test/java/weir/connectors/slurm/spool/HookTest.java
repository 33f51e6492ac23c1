package weir.connectors.slurm.spool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.schemas.testing.Captures;
import weir.schemas.testing.Checkout;

/** The real script, run as slurmctld runs it: with no PATH. Debian's sh is dash, and Red Hat's is bash. */
class HookTest {
    private static final String HOOK = Checkout.path("deploy/hooks/weir-hook").toString();
    private static final Map<String, String> EPILOG =
            Map.of("SLURM_JOB_ID", "7", "SLURM_SCRIPT_CONTEXT", "epilog_slurmctld");

    @TempDir
    Path dir;

    private Path spool;

    @BeforeEach
    void makeSpool() throws IOException {
        spool = Files.createDirectory(dir.resolve("a spool"));
    }

    @ParameterizedTest
    @ValueSource(strings = {"/bin/sh", "/bin/bash --posix"})
    void keepsEveryArgumentAndVariableThatSlurmWasSeenToPass(String shell) throws Exception {
        for (String capture : List.of(
                "slurm-22.05/hooks/PrologSlurmctld.jsonl",
                "slurm-22.05/hooks/EpilogSlurmctld.jsonl",
                "slurm-22.05/hooks/MailProg.jsonl",
                "slurm-22.05/hooks/jobcomp.jsonl",
                "slurm-25.11/mixed/epilog.jsonl",
                "slurm-25.11/mixed/mailprog.jsonl")) {
            for (Call recorded : RecordedCalls.read(Captures.open(capture))) {
                // Through a script, since Java would garble the arguments in a locale without UTF-8.
                var script = new StringBuilder("exec /usr/bin/env");
                recorded.env().forEach((name, value) -> script.append(quoted(name + "=" + value)));
                script.append(' ').append(shell).append(quoted(HOOK));
                recorded.arguments().forEach(argument -> script.append(quoted(argument)));
                run(
                        Map.of(),
                        "/bin/sh",
                        Files.writeString(dir.resolve("call"), script).toString());

                assertThat(takeCalls())
                        .singleElement()
                        .satisfies(call -> assertThat(new Call(recorded.time(), call.arguments(), call.env()))
                                .isEqualTo(recorded));
            }
        }
    }

    @Test
    void nameWithInvalidUtf8AndShellCodeStaysText() throws Exception {
        run(
                EPILOG,
                "/bin/sh",
                "-c",
                "SLURM_JOB_NAME=$(printf 'a\\377$(exit 9)\"\\n`b` *\\303') exec \"$0\" '' end",
                HOOK);

        assertThat(takeCalls()).singleElement().satisfies(call -> {
            assertThat(call.env())
                    .containsEntry("SLURM_JOB_NAME", "a\uFFFD$(exit 9)\"\n`b` *\uFFFD")
                    .containsAllEntriesOf(EPILOG);
            assertThat(call.arguments()).containsExactly("", "end");
        });
    }

    @Test
    void callingScriptsOwnVariablesAreNotStored() throws Exception {
        var env = new HashMap<>(EPILOG);
        env.putAll(Map.of("DB_PASSWORD", "hunter2", "SLURM_JWT", "hunter2", "ACCOUNT", "hunter2"));
        run(env, HOOK);

        Path file = new Spool(spool).list().get(0).path();
        assertThat(Files.readString(file)).contains("SLURM_JOB_ID=7").doesNotContain("hunter2");
        assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(file)))
                .isEqualTo("rw-r-----");
    }

    @Test
    void reusedProcessIdOverwritesNothing() throws Exception {
        // A subshell shares its parent's $$.
        run(EPILOG, "/bin/sh", "-c", "for n in 1 2 3 4 5; do (set -- $n; . \"$0\"); done", HOOK);

        assertThat(takeCalls()).flatExtracting(Call::arguments).containsExactlyInAnyOrder("1", "2", "3", "4", "5");
    }

    @ParameterizedTest
    @ValueSource(strings = {"/bin/sh", "/bin/bash --posix"})
    void missingSpoolGoesToSyslog(String shell) throws Exception {
        Files.delete(spool);
        run(withLogger(), "/bin/sh", "-c", "exec " + shell + " \"$0\"", HOOK);

        assertThat(dir.resolve("logged")).content().contains("lost a call for job 7", spool.toString());
    }

    @Test
    void failedWriteGoesToSyslogAndHandsNothingOver() throws Exception {
        run(withLogger(), "/bin/sh", "-c", "ulimit -f 1; exec \"$0\" \"$1\"", HOOK, "x".repeat(2000));

        assertThat(dir.resolve("logged")).content().contains("lost a call for job 7");
        assertThat(new Spool(spool).list())
                .singleElement()
                .satisfies(file -> assertThat(CallFiles.read(file.path())).isEmpty());
    }

    private Map<String, String> withLogger() throws IOException {
        Path logger = Files.writeString(dir.resolve("logger"), "#!/bin/sh\necho \"$@\" >\"${0%/*}/logged\"\n");
        Files.setPosixFilePermissions(logger, PosixFilePermissions.fromString("rwx------"));
        var env = new HashMap<>(EPILOG);
        env.put("PATH", dir.toString());
        return env;
    }

    private void run(Map<String, String> env, String... command) throws Exception {
        var builder = new ProcessBuilder(command).redirectErrorStream(true);
        builder.environment().clear();
        builder.environment().putAll(env);
        builder.environment().put("WEIR_SPOOL", spool.toString());
        Process hook = builder.start();
        assertThat(new String(hook.getInputStream().readAllBytes(), UTF_8)).isEmpty();
        assertThat(hook.waitFor()).isZero();
    }

    private List<Call> takeCalls() throws IOException {
        var calls = new ArrayList<Call>();
        for (Spool.Entry file : new Spool(spool).list()) {
            calls.add(CallFiles.read(file.path()).orElseThrow());
            Files.delete(file.path());
        }
        return calls;
    }

    private static String quoted(String word) {
        return " '" + word.replace("'", "'\\''") + "'";
    }
}
