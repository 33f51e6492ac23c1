package weir.deploy.api.http;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.sun.security.auth.module.UnixSystem;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Clock;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.deploy.cli.protocol.Sack;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/** A Weir with private jobs and no MUNGE, beside a real slurmctld with {@code AuthType=auth/slurm}. */
@Tag("release")
@Tag("since-23-11")
class SlurmIdentityIT {
    private static final int OWN_UID = (int) new UnixSystem().getUid();

    @TempDir
    static Path dir;

    private static Process controller;
    private static Sack sack;
    private static TestWeir weir;

    @BeforeAll
    static void start() throws IOException {
        String release = Shell.run("slurmctld", "-V").checked().replaceAll("[^\\d.]", "");
        assertThat(release.compareTo("23.11") >= 0)
                .as("auth/slurm came with Slurm 23.11")
                .isTrue();
        Files.setPosixFilePermissions(dir, PosixFilePermissions.fromString("rwxr-xr-x"));
        Files.setPosixFilePermissions(
                Files.writeString(
                        dir.resolve("slurm.key"), UUID.randomUUID().toString().repeat(4)),
                PosixFilePermissions.fromString("rw-------"));
        Files.writeString(dir.resolve("slurm.conf"), """
                ClusterName=alpha
                SlurmctldHost=localhost
                AuthType=auth/slurm
                CredType=cred/slurm
                StateSaveLocation=DIR/state
                SlurmctldPidFile=DIR/pid
                NodeName=c1 NodeAddr=127.0.0.1 State=FUTURE
                """.replace("DIR", dir.toString()));
        Path run = Files.createDirectory(dir.resolve("run"));
        // Its socket has a fixed place in /run, so it gets a /run of its own, and a network too. getaddrinfo
        // takes a host with only 127.0.0.1 for one without IPv4.
        var command = new ProcessBuilder(
                "unshare",
                "--mount",
                "--net",
                "sh",
                "-c",
                "ip link set lo up && ip address add 127.0.0.2/8 dev lo"
                        + " && mount -n --bind \"$0\" /run && exec slurmctld -D",
                run.toString());
        command.environment().put("SLURM_CONF", dir.resolve("slurm.conf").toString());
        controller = command.redirectErrorStream(true)
                .redirectOutput(dir.resolve("log").toFile())
                .start();
        sack = new Sack(run.resolve("slurmctld/sack.socket"));
        weir = TestWeir.create()
                .set("access.private-jobs", true)
                .set("access.operators", "operator")
                .set("access.munge.enabled", false)
                .set("access.slurm.socket", sack.socket())
                .env("SLURM_SACK_SOCKET", sack.socket().toString())
                .start();
        assertThat(controller.isAlive())
                .as(Files.readString(dir.resolve("log")))
                .isTrue();
        await().atMost(TestWeir.PATIENCE)
                .ignoreExceptions()
                .until(() -> !sack.create(OWN_UID, "up").isEmpty());
        String jobs =
                "JobID|Cluster|User|State|Submit|JobName\n1|alpha|root|COMPLETED|1780000000|of-root\n2|alpha|nobody|COMPLETED|1780000000|of-nobody\n";
        weir.cli(Map.of(), new ByteArrayInputStream(jobs.getBytes(UTF_8)), "ingest", "-")
                .ok();
    }

    @AfterAll
    static void stop() throws InterruptedException {
        try (var service = weir) {
            if (controller != null) {
                controller.descendants().forEach(ProcessHandle::destroyForcibly);
                controller.destroyForcibly().waitFor();
            }
        }
    }

    @Test
    void aCommandSaysWhoRunsItAndSeesOnlyThatUsersJobs() {
        Map<String, String> noToken = Map.of("WEIR_TOKEN_FILE", "", "HOME", dir.toString());

        assertThat(weir.cli(noToken, InputStream.nullInputStream(), "jobs", "-anP", "-j", "1,2", "-o", "JobName")
                        .ok())
                .isEqualTo("of-root\n");
        assertThat(weir.doctor().stdout()).contains("sack.socket checks who they are");
    }

    @Test
    void soDoesAStandIn() throws IOException {
        // Debian 13's root has no curl, so this one only keeps the header that it was to send.
        Path tools = dir.resolve("tools");
        Shell.script(tools.resolve("curl"), "cat >\"$0.header\"");
        Map<String, String> variables = Map.of(
                "PATH",
                tools + ":" + System.getenv("PATH"),
                "WEIR_URL",
                weir.url(),
                "WEIR_STAND_INS_CONF",
                "/dev/null",
                "WEIR_PATIENCE",
                "600",
                "WEIR_SERVICE_UID",
                Integer.toString(OWN_UID),
                "SLURM_SACK_SOCKET",
                sack.socket().toString());

        Shell.run(variables, List.of(Checkout.path("deploy/stand-ins/jobstats").toString(), "1"));

        String header = Files.readString(tools.resolve("curl.header")).strip();
        assertThat(header).startsWith("Authorization: Slurm ");
        assertThat(jobs(header.replaceFirst(".* ", "")).body())
                .contains("of-root")
                .doesNotContain("of-nobody");
    }

    @Test
    void anotherUsersTokenOpensThatUsersJobs() {
        // Perl, since that user may not be able to read this JVM's class path.
        String script = "use IO::Socket::UNIX; $s = IO::Socket::UNIX->new($ARGV[0]) or die;"
                + " print $s pack('nNNN N/a*', 0x2800, 16 + length $ARGV[1], 64001, 0, $ARGV[1]); local $/; print unpack('x4 Z*', <$s>)";
        String token = Shell.run(
                        "runuser",
                        "-u",
                        "nobody",
                        "--",
                        "perl",
                        "-e",
                        script,
                        sack.socket().toString(),
                        payload())
                .checked();

        assertThat(jobs(token).body()).contains("of-nobody").doesNotContain("of-root");
    }

    @Test
    void aTokenCountsOnce() throws IOException {
        String token = sack.create(OWN_UID, payload());

        assertThat(jobs(token).status()).isEqualTo(200);
        assertRefused(token, "used before");
    }

    @Test
    void aTokenThatWasChangedOrMadeForAnythingElseIsRefused() throws IOException {
        String[] parts = sack.create(OWN_UID, payload()).split("\\.", -1);
        String claims =
                new String(Base64.getUrlDecoder().decode(parts[1]), UTF_8).replace("\"uid\":0", "\"uid\":65534");
        String changed = Base64.getUrlEncoder().withoutPadding().encodeToString(claims.getBytes(UTF_8));

        assertRefused(parts[0] + "." + changed + "." + parts[2], "Slurm refused");
        assertRefused(parts[0] + "." + changed + ".", "not a token");
        assertRefused(sack.create(OWN_UID + 1, payload()), "Slurm refused");
        assertRefused(sack.create(OWN_UID, "for squeue"), "not made for Weir");
    }

    @Test
    void anOldTokenIsRefusedThoughSlurmStillTakesIt() throws IOException {
        var later = new SlurmTokens(Optional.of(sack.socket()), Clock.offset(Clock.systemUTC(), Duration.ofMinutes(6)));
        String token = sack.create(OWN_UID, payload());

        assertThatThrownBy(() -> later.verify(token)).hasMessageContaining("five minutes");
    }

    @Test
    void withoutSlurmsDaemonCallersAreToldToComeBack() throws IOException {
        var alone = new SlurmTokens(Optional.of(dir.resolve("gone.socket")), Clock.systemUTC());
        String token = sack.create(OWN_UID, payload());

        assertThatThrownBy(() -> alone.verify(token)).hasMessageContaining("Slurm does not answer");
    }

    private static String payload() {
        return Sack.PAYLOAD + UUID.randomUUID();
    }

    private static TestWeir.Answer jobs(String token) {
        return weir.get("/api/v1/jobs?jobs=1,2", "Authorization", "Slurm " + token);
    }

    private static void assertRefused(String token, String reason) {
        var answer = jobs(token);
        assertThat(answer.status()).isEqualTo(401);
        assertThat(answer.body()).contains(reason);
    }
}
