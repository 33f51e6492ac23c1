package weir.connectors.slurm.accounting;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toSet;
import static weir.connectors.slurm.accounting.JobWithSteps.orZero;

import com.google.common.collect.Iterables;
import java.io.InputStream;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Scanner;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.Step;
import weir.schemas.slurm.Tres;

/** Asks slurmdbd through sacct, which needs no set-up. */
public final class SacctAccounting implements LiveAccounting {
    private static final Logger logger = LoggerFactory.getLogger(SacctAccounting.class);
    private static final Set<SacctColumn> NOT_ASKED = Set.of(
            SacctColumn.OTHER,
            SacctColumn.OTHER_TEXT,
            SacctColumn.UNNAMED,
            SacctColumn.ELAPSED,
            SacctColumn.TIME_LIMIT,
            SacctColumn.ROUNDED_ENERGY,
            SacctColumn.MAX_RSS,
            SacctColumn.MAX_VM_SIZE);
    private static final Pattern RELEASE = Pattern.compile("\\d\\d\\.\\d\\d\\.\\d+");
    private static final DateTimeFormatter TIME =
            DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss", Locale.ROOT).withZone(ZoneOffset.UTC);
    private static final String ENDED_STATES = "--state=CD,CA,F,TO,NF,PR,BF,DL,OOM,RQ,RS,RV";
    private static final String TIME_MARK = "time";
    private static final long HOUR = 3600;
    private static final long OVERLAP = 300;
    private static final long LONGEST_POLL = 6 * HOUR;
    private static final long LONGEST_LOOK_BACK = 512 * HOUR;
    private static final long SHORTEST_PAGE = 60;
    private static final long LONGEST_PAGE = 365 * 24 * HOUR;
    private static final long PAGE_ROWS = 2000;
    private static final long MOST_PAGE_ROWS = 5 * PAGE_ROWS;
    private static final int IDS_PER_CALL = 1000;
    /** slurmdbd's words for a window beyond MaxQueryTimeRange, which binds all but operators. */
    private static final String TOO_WIDE = "Too wide of a date range";

    private record RunId(String cluster, long jobId, long submitTime) {
        RunId(JobWithSteps job) {
            this(job.cluster(), job.jobId(), orZero(job.row().getSubmitTime()));
        }
    }

    private interface Page {
        Progress read() throws AccountingException, InterruptedException;
    }

    /** @param release overrides sacct's own */
    public record Settings(
            String program, Duration timeout, @Nullable String release, boolean submitLines) {
        public Settings(String program, Duration timeout, @Nullable String release) {
            this(program, timeout, release, false);
        }
    }

    private final Sacct sacct;
    private final Clock clock;
    private final boolean submitLines;
    private final SacctRows rows = new SacctRows(ZoneOffset.UTC);
    private final Map<String, Set<Long>> unfinished = new HashMap<>();
    private List<SacctColumn> columns = List.of();
    private @Nullable String release;
    private boolean sawUsage;
    private boolean waitedInVain;
    private long pageSeconds = HOUR;
    private long widestWindow = LONGEST_PAGE;
    private long lastWindow;

    public SacctAccounting(Settings settings, Clock clock) {
        this.sacct = new Sacct(settings.program(), settings.timeout());
        this.release = settings.release();
        this.submitLines = settings.submitLines();
        this.clock = clock;
    }

    @Override
    public List<String> clusters() {
        return List.of("");
    }

    @Override
    public void lookUp(String cluster, List<Lookup> lookups, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        String ids =
                lookups.stream().map(lookup -> Long.toString(lookup.getJobId())).collect(joining(","));
        long since = lookups.stream().mapToLong(Lookup::getSinceTime).min().orElse(0);
        // Without a start, sacct looks back to 1970 for the jobs that it is given.
        if (since > 0 && since < now()) {
            askWithEveryStep(cluster, List.of("--jobs=" + ids, start(since)), job -> startedBefore(job, since), sink);
        } else {
            ask(cluster, List.of("--jobs=" + ids), sink);
        }
    }

    /** Leaves out the steps, for which slurmdbd makes one query a job. An ended job is not settled, so it is looked up. */
    @Override
    public Progress poll(String cluster, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        return narrowing(() -> pollPage(cluster, mark, sink));
    }

    private Progress pollPage(String cluster, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        long now = now();
        long from = Math.min(now, Long.parseLong(mark.getOrDefault(TIME_MARK, Long.toString(now))));
        long longest = Math.min(LONGEST_POLL, widestWindow - OVERLAP - 1);
        boolean last = now - from <= longest;
        long to = last ? now + 1 : from + longest;
        // The mark follows the ends that have arrived, since slurmdbd may be working off a backlog.
        var reached = new AtomicLong(Math.max(from, Math.min(to, now - Math.min(HOUR, longest / 2))));
        var open = new HashMap<String, Set<Long>>();
        ask(cluster, window(from - OVERLAP, to, "--allocations"), job -> {
            var ids = open.computeIfAbsent(job.cluster(), name -> new HashSet<>());
            if (job.ended()) {
                reached.accumulateAndGet(
                        Math.min(Math.min(to, now), orZero(job.row().getEndTime())), Math::max);
                job.row().setSettled(job.row().getSettled() && orZero(job.row().getStartTime()) == 0);
            } else {
                ids.add(job.jobId());
            }
            sink.accept(job);
        });
        unfinished.keySet().removeIf(name -> cluster.isEmpty() || name.equals(cluster));
        unfinished.putAll(open);
        return new Progress(Map.of(TIME_MARK, reached.toString()), reached.get(), last);
    }

    @Override
    public Progress history(String cluster, long since, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        return narrowing(() -> historyPage(cluster, since, mark, sink));
    }

    private Progress historyPage(String cluster, long since, Map<String, String> mark, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        long now = now();
        if (!mark.containsKey(TIME_MARK)) {
            askWithEveryStep(cluster, window(now, now + widestWindow), job -> startedBefore(job, now), sink);
            return new Progress(Map.of(TIME_MARK, Long.toString(since)), since, false);
        }
        long from = Math.max(1, Math.min(now, Long.parseLong(mark.get(TIME_MARK))));
        long span = Math.min(pageSeconds, widestWindow);
        long to = Math.min(now + 1, from + span);
        // Stays so if sacct fails, in case the page was too long for it.
        pageSeconds = Math.max(SHORTEST_PAGE, span / 4);
        var count = new AtomicLong();
        var page = new ArrayList<JobWithSteps>();
        boolean canShrink = span > SHORTEST_PAGE;
        Consumer<JobWithSteps> taker = canShrink ? page::add : sink;
        // By state, sacct gives only the jobs that ended in the window, even those that never became eligible.
        // From 26.05 a resized row also holds the steps that began after its end.
        Predicate<JobWithSteps> mayLackSteps =
                job -> startedBefore(job, from) || "RESIZING".equals(job.row().getState());
        askWithEveryStep(cluster, window(from, to, ENDED_STATES), mayLackSteps, job -> {
            if (orZero(job.row().getEndTime()) < to && (count.incrementAndGet() <= MOST_PAGE_ROWS || !canShrink)) {
                taker.accept(job);
            }
        });
        long fitting = Math.min(4 * span, span * PAGE_ROWS / Math.max(1, count.get()));
        pageSeconds = Math.max(SHORTEST_PAGE, Math.min(LONGEST_PAGE, fitting));
        if (canShrink && count.get() > MOST_PAGE_ROWS) {
            // The window grew over a quiet time and met a busy one. So much at once would hold up live jobs.
            return new Progress(mark, from, false);
        }
        page.forEach(sink);
        return new Progress(Map.of(TIME_MARK, Long.toString(to)), to, to > now);
    }

    /** Each look goes eight times as far back, so that on a cluster in use the first is short, and is the last. */
    @Override
    public long quietSince(String cluster, long time) throws InterruptedException {
        long since = time;
        var found = new AtomicLong();
        try {
            for (long span = HOUR; span <= LONGEST_LOOK_BACK; span *= 8) {
                ask(
                        cluster,
                        List.of("--allocations", ENDED_STATES, start(since - span), end(since)),
                        job -> found.incrementAndGet());
                if (found.get() > 0) {
                    break;
                }
                since -= span;
            }
        } catch (AccountingException e) {
            logger.debug("Accounting was not asked further back: {}", e.getMessage());
        }
        return since;
    }

    @Override
    public boolean holdsUnfinished(String cluster, long jobId) {
        return unfinished.getOrDefault(cluster, Set.of()).contains(jobId);
    }

    @Override
    public long calls() {
        return sacct.runs();
    }

    @Override
    public void close() {
        sacct.stop();
    }

    /** Halves the widest window until slurmdbd takes it. Only operators may ask what the limit is. */
    private Progress narrowing(Page page) throws AccountingException, InterruptedException {
        while (true) {
            try {
                return page.read();
            } catch (AccountingException e) {
                if (!String.valueOf(e.getMessage()).contains(TOO_WIDE)) {
                    throw e;
                }
                if (lastWindow <= 2 * OVERLAP) {
                    throw AccountingException.outage(
                            "slurmdbd's MaxQueryTimeRange is under 10 minutes; raise it, make Weir's user an operator, or set accounting.url",
                            e);
                }
                widestWindow = Math.max(2 * OVERLAP, lastWindow / 2);
            }
        }
    }

    private List<String> window(long from, long to, String... options) {
        lastWindow = to - from;
        var selection = new ArrayList<>(List.of(options));
        selection.addAll(List.of(start(from), end(to)));
        return selection;
    }

    /** A window selects steps as it does jobs, so the runs that reach beyond it are read again by id, from their start. */
    private void askWithEveryStep(
            String cluster, List<String> selection, Predicate<JobWithSteps> mayLackSteps, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        var starts = new LinkedHashMap<RunId, Long>();
        ask(cluster, selection, job -> {
            if (mayLackSteps.test(job)) {
                starts.put(new RunId(job), orZero(job.row().getStartTime()));
            } else {
                sink.accept(job);
            }
        });
        for (var some : Iterables.partition(starts.entrySet(), IDS_PER_CALL)) {
            Set<RunId> wanted = some.stream().map(Map.Entry::getKey).collect(toSet());
            String ids = some.stream()
                    .map(run -> Long.toString(run.getKey().jobId()))
                    .distinct()
                    .collect(joining(","));
            long earliest = some.stream().mapToLong(Map.Entry::getValue).min().orElseThrow();
            ask(cluster, List.of("--jobs=" + ids, start(Math.max(1, earliest))), job -> {
                if (wanted.contains(new RunId(job))) {
                    sink.accept(job);
                }
            });
        }
    }

    private static boolean startedBefore(JobWithSteps job, long time) {
        long start = orZero(job.row().getStartTime());
        return start > 0 && start < time;
    }

    private void ask(String cluster, List<String> selection, Consumer<JobWithSteps> sink)
            throws AccountingException, InterruptedException {
        // sacct reads a comma as a list, and "all" as every cluster.
        if (!cluster.matches("[\\w.-]*") || cluster.equals("all") || cluster.startsWith("-")) {
            throw AccountingException.refusal("\"" + cluster + "\" is not the name of a cluster");
        }
        learnRelease();
        // No job can have been given a name with this in it.
        String delimiter = "|" + UUID.randomUUID().toString().substring(24) + "|";
        var arguments =
                new ArrayList<>(List.of("--allusers", "--duplicates", "--noheader", "--noconvert", "--parsable"));
        arguments.add("--delimiter=" + delimiter);
        arguments.add(columns.stream().map(SacctColumn::title).collect(joining(",", "--format=", "")));
        arguments.add(cluster.isEmpty() ? "--local" : "--clusters=" + cluster);
        arguments.addAll(selection);
        sacct.run(arguments, stdout -> read(stdout, delimiter, sink));
    }

    /** Neither call reaches slurmdbd. */
    private void learnRelease() throws AccountingException, InterruptedException {
        if (release == null) {
            var version = RELEASE.matcher(sacct.text("--version"));
            release = version.find() ? version.group() : "";
        }
        if (columns.isEmpty()) {
            var offered = new HashSet<>(Arrays.asList(
                    sacct.text("--helpformat").toLowerCase(Locale.ROOT).split("\\s+", -1)));
            if (!offered.contains("jobidraw")) {
                throw AccountingException.outage("sacct --helpformat does not list JobIDRaw", null);
            }
            columns = Arrays.stream(SacctColumn.values())
                    .filter(column -> !NOT_ASKED.contains(column)
                            && (submitLines || column != SacctColumn.SUBMIT_LINE)
                            && offered.contains(column.title().toLowerCase(Locale.ROOT)))
                    .toList();
        }
    }

    private void read(InputStream stdout, String delimiter, Consumer<JobWithSteps> sink) {
        var scanner = new Scanner(stdout, UTF_8).useDelimiter(Pattern.quote(delimiter));
        JobWithSteps job = null;
        boolean startReceived = true;
        for (var fields = next(scanner); fields != null; fields = next(scanner)) {
            try {
                var id = SacctId.of(fields);
                if (id.step() == null) {
                    finish(job, startReceived, sink);
                    job = null;
                    job = new JobWithSteps(
                            String.valueOf(fields.text(SacctColumn.CLUSTER)), id.jobId(), rows.liveJob(fields, id));
                    // Slurm 22.05 spells it StartRecieved.
                    String flags = fields.text(SacctColumn.FLAGS);
                    startReceived = flags == null || flags.contains("StartRec");
                } else if (job != null) {
                    job.row().getSteps().add(rows.step(fields, id.step(), job));
                }
            } catch (IllegalArgumentException e) {
                logger.warn("Passing over sacct's line for {}: {}", fields.text(SacctColumn.JOB_ID), e.getMessage());
            }
        }
        finish(job, startReceived, sink);
    }

    private @Nullable SacctRow next(Scanner scanner) {
        var values = new ArrayList<String>();
        while (values.size() < columns.size() && scanner.hasNext()) {
            values.add(scanner.next());
        }
        return values.size() < columns.size() ? null : new SacctRow(0, columns, values, submitLines);
    }

    private void finish(@Nullable JobWithSteps job, boolean startReceived, Consumer<JobWithSteps> sink) {
        if (job == null) {
            return;
        }
        var row = job.row();
        row.setSlurmVersion(release == null || release.isEmpty() ? null : release);
        row.setAllocTres(converted(row.getAllocTres()));
        row.setReqTres(converted(row.getReqTres()));
        row.getSteps().forEach(step -> step.setAllocTres(converted(step.getAllocTres())));
        sawUsage |= row.getSteps().stream().anyMatch(step -> step.getTotalCpuMicros() != null);
        String state = row.getState();
        if (state != null && job.ended()) {
            settle(job, state, startReceived && !job.isPlaceholder());
        } else {
            // These grow with the clock, and would make every poll look like news.
            row.setElapsedSeconds(null);
            row.setSuspendedSeconds("SUSPENDED".equals(state) ? null : row.getSuspendedSeconds());
        }
        sink.accept(job);
    }

    /** sacct shows an open step of an ended job with the job's end and state. Only its lack of usage and of an exit status gives it away. */
    private void settle(JobWithSteps job, String state, boolean startReceived) {
        var row = job.row();
        long age = Math.max(0, now() - orZero(row.getEndTime()));
        List<Step> open = row.getSteps().stream()
                .filter(step -> step.getTotalCpuMicros() == null && state.equals(step.getState()))
                .filter(step -> orZero(step.getEndTime()) == orZero(row.getEndTime()))
                .filter(step -> orZero(step.getExitCode()) == 0 && orZero(step.getExitSignal()) == 0)
                .toList();
        long patience = SettleTime.forSteps(state);
        // Having seen no usage yet proves nothing: the first rows of a burst can all be ahead of their steps.
        waitedInVain |= !open.isEmpty() && patience == SettleTime.PATIENT_SECONDS && age >= patience;
        if (waitedInVain && !sawUsage) {
            patience = Math.min(patience, SettleTime.BRIEF_SECONDS);
        }
        row.setSettled((startReceived || age >= SettleTime.PATIENT_SECONDS) && (open.isEmpty() || age >= patience));
        if (!row.getSettled()) {
            job.forgetWhatIsMadeUp();
            for (var step : open) {
                step.setState("RUNNING");
                step.setEndTime(null);
                step.setExitCode(null);
                step.setExitSignal(null);
            }
        }
    }

    private static @Nullable String converted(@Nullable String tres) {
        return tres == null ? null : Tres.parse(tres).toString();
    }

    private static String start(long time) {
        return "--starttime=" + TIME.format(Instant.ofEpochSecond(time));
    }

    private static String end(long time) {
        return "--endtime=" + TIME.format(Instant.ofEpochSecond(time));
    }

    private long now() {
        return clock.instant().getEpochSecond();
    }
}
