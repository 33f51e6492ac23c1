package weir.connectors.slurm.spool;

import static java.nio.file.LinkOption.NOFOLLOW_LINKS;
import static java.nio.file.StandardWatchEventKinds.ENTRY_CREATE;
import static java.nio.file.StandardWatchEventKinds.ENTRY_MODIFY;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.google.common.collect.Lists;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.WatchKey;
import java.nio.file.WatchService;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.slurm.spool.Spool.Entry;

/**
 * Moves the spool into Kafka. A file leaves only after Kafka has acknowledged its records or its rejection, so a crash
 * can repeat a file but not lose it. No file holds up another.
 */
public final class SpoolAgent {
    /** How long an unfinished file must lie unchanged before it counts as abandoned. */
    static final Duration PATIENCE = Duration.ofSeconds(3);
    /** The same while the hook that began it seems to be alive. It may be another process with its id. */
    static final Duration PATIENCE_WITH_WRITER = Duration.ofMinutes(5);
    /** How long a file is left alone after a fault that was not its own. */
    static final Duration RETRY = Duration.ofSeconds(10);

    private static final Logger log = LoggerFactory.getLogger(SpoolAgent.class);
    private static final Pattern HOOKS_NAME = Pattern.compile("\\d+-(\\d{1,10})-\\d+\\.call");
    private static final int BATCH = 500;
    private static final int MAX_REJECTED_BYTES = 500_000;
    // Lets a burst gather, and a hook finish the file it has just created.
    private static final Duration LINGER = Duration.ofMillis(20);

    private record Fault(Instant since, String message) {}

    private record Unfinished(Entry seen, Instant since) {}

    /** A file to remove once Kafka has acknowledged what was appended for it. */
    private record Taken(Entry file, boolean rejected, boolean keep) {}

    private final Spool spool;
    private volatile Set<String> writers;
    private final List<SpoolFormat> formats;
    private final TopicLog kafka;
    private final InstantSource clock;
    private final Counter files;
    private final Map<Path, Unfinished> unfinished = new HashMap<>();
    private final Map<Path, Fault> faults = new HashMap<>();
    private volatile @Nullable String trouble;
    private volatile @Nullable String lastRejection;

    /** Files are taken from the given users, and always from root, Weir's own user and the directory's owner. */
    public SpoolAgent(
            Spool spool,
            Set<String> writers,
            List<SpoolFormat> formats,
            TopicLog kafka,
            InstantSource clock,
            PrometheusRegistry metrics) {
        this.spool = spool;
        this.writers = Set.copyOf(writers);
        this.formats = List.copyOf(formats);
        this.kafka = kafka;
        this.clock = clock;
        this.files = Counter.builder()
                .name("weir_spool_files_total")
                .help("Files taken from the spool")
                .labelNames("outcome")
                .register(metrics);
        files.initLabelValues("produced");
        files.initLabelValues("rejected");
    }

    /** Runs until interrupted. The rescan finds what file events miss, as on NFS. */
    public void run(Duration rescan) throws IOException, InterruptedException {
        try (WatchService watcher = spool.dir().getFileSystem().newWatchService()) {
            while (true) {
                // Every time, in case the directory was removed or replaced.
                spool.create();
                spool.dir().register(watcher, ENTRY_CREATE, ENTRY_MODIFY);
                drain();
                long wait = unfinished.isEmpty() ? rescan.toMillis() : Math.min(rescan.toMillis(), 1000);
                WatchKey key = watcher.poll(wait, MILLISECONDS);
                if (key != null) {
                    Thread.sleep(LINGER.toMillis());
                    key.pollEvents();
                    key.reset();
                }
            }
        }
    }

    /** Handles every file that is in the spool now. */
    public void drain() throws IOException {
        List<Entry> entries = spool.list();
        Set<Path> present = Set.copyOf(Lists.transform(entries, Entry::path));
        unfinished.keySet().retainAll(present);
        faults.keySet().retainAll(present);
        faults.values().removeIf(fault -> hasLasted(fault.since(), RETRY));
        String spoolOwner = Files.getOwner(spool.dir()).getName();

        for (List<Entry> batch : Lists.partition(entries, BATCH)) {
            var taken = new ArrayList<Taken>();
            for (Entry file : batch) {
                if (!faults.containsKey(file.path())) {
                    attempt(file, () -> take(file, spoolOwner).ifPresent(taken::add));
                }
            }
            kafka.flush();
            taken.forEach(each -> attempt(each.file(), () -> remove(each)));
        }
        trouble = faults.values().stream().map(Fault::message).findAny().orElse(null);
    }

    public void takeFrom(Set<String> users) {
        writers = Set.copyOf(users);
    }

    public long produced() {
        return files.labelValues("produced").getLongValue();
    }

    public long rejected() {
        return files.labelValues("rejected").getLongValue();
    }

    public Optional<String> lastRejection() {
        return Optional.ofNullable(lastRejection);
    }

    /** Why some file cannot be taken at present. */
    public Optional<String> trouble() {
        return Optional.ofNullable(trouble);
    }

    private Optional<Taken> take(Entry file, String spoolOwner) throws IOException {
        if (!file.regular()) {
            return Optional.of(reject(file, "it is not a regular file", new byte[0], true));
        }
        String owner = Files.getOwner(file.path(), NOFOLLOW_LINKS).getName();
        if (!writers.contains(owner)
                && !List.of("root", spoolOwner, System.getProperty("user.name")).contains(owner)) {
            // Without its content, which a retry of the rejected record would let in after all.
            return Optional.of(
                    reject(file, "it belongs to " + owner + ", who is not in spool.users", new byte[0], true));
        }
        Optional<SpoolFormat> format = formats.stream()
                .filter(each -> file.name().endsWith(each.suffix()))
                .findFirst();
        if (format.isEmpty()) {
            return rejectIfAbandoned(file, "its name is not one that weir-hook or the relay gives", true);
        }
        try {
            return switch (format.get().read(file.path(), kafka)) {
                case DONE -> Optional.of(new Taken(file, false, false));
                case GROWING -> Optional.empty();
                case INCOMPLETE ->
                    rejectIfAbandoned(
                            file,
                            "it is cut short after " + file.size()
                                    + " bytes; its writer was killed or the disk was full",
                            false);
            };
        } catch (DamagedFileException e) {
            return Optional.of(reject(file, String.valueOf(e.getMessage()), false));
        }
    }

    private Optional<Taken> rejectIfAbandoned(Entry file, String reason, boolean keep) throws IOException {
        // Counted from when we saw it like this: the file's own time may come from another host's clock.
        Unfinished known = unfinished.get(file.path());
        if (known == null || !known.seen().equals(file)) {
            unfinished.put(file.path(), new Unfinished(file, clock.instant()));
            return Optional.empty();
        }
        return hasLasted(known.since(), writerIsAlive(file) ? PATIENCE_WITH_WRITER : PATIENCE)
                ? Optional.of(reject(file, reason, keep))
                : Optional.empty();
    }

    private static boolean writerIsAlive(Entry file) {
        Matcher name = HOOKS_NAME.matcher(file.name());
        return name.matches() && ProcessHandle.of(Long.parseLong(name.group(1))).isPresent();
    }

    private Taken reject(Entry file, String reason, boolean keep) throws IOException {
        try (InputStream in = Files.newInputStream(file.path(), NOFOLLOW_LINKS)) {
            return reject(file, reason, in.readNBytes(MAX_REJECTED_BYTES), keep || file.size() > MAX_REJECTED_BYTES);
        }
    }

    private Taken reject(Entry file, String reason, byte[] content, boolean keep) {
        String why = keep ? reason + "; the file is now in " + spool.keptDir() : reason;
        kafka.reject(file.path().toString(), why, content);
        lastRejection = file.name() + ": " + why;
        return new Taken(file, true, keep);
    }

    private void remove(Taken taken) throws IOException {
        if (taken.keep()) {
            spool.keep(taken.file().path());
        } else {
            Files.delete(taken.file().path());
        }
        unfinished.remove(taken.file().path());
        files.labelValues(taken.rejected() ? "rejected" : "produced").inc();
    }

    private interface Step {
        void run() throws IOException;
    }

    /** A fault with one file leaves it in the spool for a later try. A fault with Kafka ends the whole pass. */
    private void attempt(Entry file, Step step) {
        try {
            step.run();
        } catch (NoSuchFileException e) {
            log.debug("{} was taken by someone else", file.path());
        } catch (KafkaException e) {
            throw e;
        } catch (IOException | RuntimeException e) {
            String message = e instanceof AccessDeniedException
                    ? "no permission for " + e.getMessage() + "; the spool needs Weir's group and mode 2770"
                    : "cannot take " + file.path() + ": " + e;
            if (faults.isEmpty()) {
                log.warn("Spool: {}", message);
            }
            faults.put(file.path(), new Fault(clock.instant(), message));
        }
    }

    private boolean hasLasted(Instant since, Duration duration) {
        return Duration.between(since, clock.instant()).abs().compareTo(duration) >= 0;
    }
}
