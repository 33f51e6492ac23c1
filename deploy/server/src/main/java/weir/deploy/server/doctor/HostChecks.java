package weir.deploy.server.doctor;

import static java.time.format.DateTimeFormatter.RFC_1123_DATE_TIME;
import static java.util.Objects.requireNonNull;

import com.sun.security.auth.module.UnixSystem;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermission;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.host.ChildProcess;
import weir.connectors.runtime.host.DataDirectory;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;
import weir.connectors.sinks.influx.InfluxSettings;
import weir.deploy.cli.protocol.Sack;
import weir.deploy.server.kafka.KafkaConnection;
import weir.deploy.server.service.Configuration;

/** The doctor's checks of this host. */
final class HostChecks {
    private static final Duration PATIENCE = Duration.ofSeconds(10);
    private static final long COMFORTABLE_BYTES = 2L << 30;
    private static final long TOLERABLE_SKEW_SECONDS = 5;

    private HostChecks() {}

    static void disk(Configuration config, Findings findings) {
        Path directory = config.service().dataDir();
        Path existing = directory;
        while (!Files.exists(existing)) {
            existing = requireNonNull(existing.getParent());
        }
        long free = existing.toFile().getUsableSpace();
        String room = String.format(Locale.ROOT, "%.1f GiB are free for %s", free / (double) (1 << 30), directory);
        if (!Files.isDirectory(existing) || !Files.isWritable(existing)) {
            findings.fault(
                    "disk",
                    System.getProperty("user.name") + " cannot write to " + existing,
                    "Run the doctor as the service's user, or give that user the directory " + directory);
        } else if (free < config.service().diskReserve()) {
            findings.fault(
                    "disk", "only " + room + ", which is less than disk.reserve", "Free some space, or move data-dir.");
        } else if (free < COMFORTABLE_BYTES) {
            findings.warning("disk", "only " + room, "Free some space, or lower retention.");
        } else {
            findings.ok("disk", room);
        }
    }

    static void access(Configuration config, Findings findings) {
        for (String name : List.of(Installation.TOKEN_FILE, KafkaConnection.SECRET_FILE)) {
            Path file = config.service().dataDir().resolve(name);
            try {
                if (Files.exists(file)
                        && Files.getPosixFilePermissions(file).contains(PosixFilePermission.OTHERS_READ)) {
                    findings.fault(
                            "access",
                            "every user can read " + file,
                            "Delete it and restart the service, which makes a new one.");
                }
            } catch (IOException e) {
                findings.warning(
                        "access",
                        "cannot examine " + file + ": " + Causes.of(e),
                        "Run the doctor as the service's user.");
            }
        }
        Optional<Sack> sack = config.http().slurm() ? Sack.find(config.http().slurmSocket()) : Optional.empty();
        if (!config.http().privateJobs()) {
            findings.ok("access", "whoever may call the API sees every job; access.private-jobs=true changes that");
        } else if (sack.isPresent()) {
            slurmTokens(sack.get(), findings);
        } else if (config.http().munge() && !ChildProcess.exists("unmunge")) {
            findings.fault(
                    "access",
                    "jobs are private, but without unmunge or a socket of auth/slurm no user's command can say who runs it",
                    "Install MUNGE or run sackd, with the cluster's key, or set access.munge.enabled=false.");
        } else {
            findings.ok("access", "users see only their own jobs");
        }
    }

    private static void slurmTokens(Sack sack, Findings findings) {
        String remedy =
                "Start the Slurm daemon that offers it, or set access.slurm.socket, or access.slurm.enabled=false.";
        try {
            if (sack.verify(sack.create((int) new UnixSystem().getUid(), "weir-doctor"))) {
                findings.ok("access", "users see only their own jobs, and " + sack.socket() + " checks who they are");
            } else {
                findings.fault("access", sack.socket() + " refuses its own token", remedy);
            }
        } catch (IOException e) {
            findings.fault(
                    "access", "jobs are private, but " + sack.socket() + " does not answer: " + Causes.of(e), remedy);
        }
    }

    static void service(Configuration config, Findings findings) {
        InetSocketAddress listen = config.http().listen();
        String address = listen.getHostString() + ":" + listen.getPort();
        boolean running = DataDirectory.isInUse(config.service().dataDir());
        try (var probe = new ServerSocket()) {
            if (!running) {
                probe.bind(new InetSocketAddress(listen.getHostString(), listen.getPort()));
                findings.warning(
                        "service",
                        "no Weir runs on this data directory",
                        "Start it with 'weir run' or 'systemctl start weir'.");
            } else {
                findings.ok("service", "Weir runs, at " + address + "; 'weir status' shows how it is doing");
            }
        } catch (IOException e) {
            findings.fault(
                    "service",
                    "no Weir runs on this data directory, and it could not listen on " + address + ": " + Causes.of(e),
                    "Stop what uses that port, or change http.listen; if it is Weir, give the doctor the same --data-dir.");
        }
    }

    /** A server's clock shows in the Date header of any answer. */
    static void clocks(Configuration config, Findings findings) {
        var servers = new LinkedHashMap<String, Optional<URI>>();
        servers.put(
                "prometheus.url",
                config.prometheus().map(settings -> settings.endpoint().url()));
        servers.put("influx.url", config.influx().map(InfluxSettings::url));
        servers.put("schema-registry.url", config.registry().url());
        for (var server : servers.entrySet()) {
            String key = server.getKey();
            server.getValue().flatMap(HostChecks::secondsAhead).ifPresent(ahead -> {
                if (Math.abs(ahead) <= TOLERABLE_SKEW_SECONDS) {
                    findings.ok("clock", "agrees with the server at " + key);
                } else {
                    findings.fault(
                            "clock",
                            "the server at " + key + " is " + Math.abs(ahead) + " s "
                                    + (ahead > 0 ? "ahead of" : "behind") + " this host",
                            "Synchronise both with NTP; statistics are fetched by each job's start and end times.");
                }
            });
        }
    }

    private static Optional<Long> secondsAhead(URI url) {
        try {
            long before = System.currentTimeMillis();
            var reply = new WebClient("the server", Map.of(), null)
                    .readingAtMost(1)
                    .sendUninterruptibly(WebClient.get(url), PATIENCE);
            long after = System.currentTimeMillis();
            return reply.headers()
                    .firstValue("Date")
                    .map(date -> RFC_1123_DATE_TIME.parse(date, Instant::from).toEpochMilli())
                    // Any time between the question and the answer counts as agreement.
                    .map(theirs -> (theirs - Math.max(before, Math.min(after, theirs))) / 1000);
        } catch (IOException | DateTimeParseException e) {
            // That server's own check reports it.
            return Optional.empty();
        }
    }
}
