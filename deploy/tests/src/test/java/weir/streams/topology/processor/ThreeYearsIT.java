package weir.streams.topology.processor;

import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;
import static weir.streams.fold.SampleEvents.T0;
import static weir.streams.topology.testing.Pipeline.RETENTION;
import static weir.streams.topology.testing.Pipeline.TOPICS;

import com.google.common.collect.MapDifference;
import com.google.common.collect.Maps;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.apache.avro.specific.SpecificRecord;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.schemas.Topic;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookKind;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Run;
import weir.schemas.avro.Step;
import weir.schemas.avro.Usage;
import weir.streams.fold.SampleEvents;
import weir.streams.topology.testing.Pipeline;
import weir.streams.views.index.IndexUpdate;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.TimeRange;
import weir.streams.views.usage.UsageTable;

/** Plays three years through both topologies and the views, and compares runs, usage and mail with a plain model. */
class ThreeYearsIT {
    private static final long HOUR = 3600;
    private static final long DAY = 86_400;

    /** The model of a run. Times are seconds after T0. */
    private static final class Job {
        long id;
        long start;
        long end;
        String user;
        long cpus;
        boolean running;
        long heard;

        String key() {
            return "lab/" + id + "/" + (T0 + start);
        }
    }

    /** A total of the model: runs started, run seconds and core-seconds. */
    private record Total(long runs, long seconds, long coreSeconds) {
        Total plus(Total more) {
            return new Total(runs + more.runs, seconds + more.seconds, coreSeconds + more.coreSeconds);
        }
    }

    private final List<Job> jobs = new ArrayList<>();
    private final List<List<Job>> files = new ArrayList<>();
    private final Map<String, String> expectedMail = new TreeMap<>();
    private final Map<String, String> mail = new TreeMap<>();
    private final Map<String, IndexUpdate<Run>> jobsTopic = new HashMap<>();
    private final Map<String, IndexUpdate<Step>> stepsTopic = new HashMap<>();
    private final Map<String, Integer> played = new TreeMap<>();

    private Random random;
    private Pipeline weir;
    private RunIndex index;
    private UsageTable usage;
    private long tick;
    private long nextId = 100;

    @BeforeEach
    void start(@TempDir Path directory) {
        weir = new Pipeline(directory, false, false);
        index = new RunIndex(directory.resolve("index"), "test");
        usage = new UsageTable(directory.resolve("usage"), "test");
    }

    @AfterEach
    void stop() {
        weir.close();
        index.close();
        usage.close();
    }

    @Test
    void runsUsageAndMailAgreeWithTheModel() {
        random = new Random(Long.getLong("weir.seed", 1));
        Map<String, Runnable> actions = new TreeMap<>(Map.of(
                "start",
                this::startAJob,
                "end",
                this::endAJob,
                "load",
                this::loadAFile,
                "reload",
                this::loadAFileAgain,
                "repeat",
                this::repeatAnEnd,
                "restart",
                this::restart,
                "replay",
                this::replay,
                "clock",
                this::stepTheClock));
        var names = List.copyOf(actions.keySet());
        while (now() < 3 * 365 * DAY) {
            weir.advance(Duration.ofSeconds(HOUR + random.nextInt((int) (7 * DAY))));
            tick();
            String name = names.get(random.nextInt(names.size()));
            played.merge(name, 1, Integer::sum);
            actions.get(name).run();
            // A wrong total stays wrong, so the older hours are looked at only now and then.
            compare("after " + name + " on day " + now() / DAY, random.nextInt(40) == 0 ? -T0 : now() - 8 * DAY);
        }
        compare("at the end", -T0);
        assertThat(played)
                .containsKeys("heard again after expiry")
                .allSatisfy((name, times) -> assertThat(times).as(name).isGreaterThan(15));
        assertThat(mail).hasSizeGreaterThan(20);
    }

    private void startAJob() {
        if (jobs.stream().filter(job -> job.running).count() == 2) {
            endAJob();
        }
        // Some ids recur, as a scrontab entry's does.
        long id = 1 + random.nextInt(3);
        boolean free = jobs.stream().noneMatch(job -> job.id == id && (job.running || job.end >= now()));
        Job job = newJob(free ? id : nextId++, now());
        job.running = true;
        job.heard = now();
        weir.hearTogether(List.of(
                SampleEvents.hook(HookKind.PROLOG, job.id, now()),
                SampleEvents.running(job.id, job.start, job.start, now(), row -> describe(job, row))));
    }

    private void endAJob() {
        var running = jobs.stream().filter(job -> job.running).toList();
        if (running.isEmpty()) {
            startAJob();
            return;
        }
        Job job = running.get(random.nextInt(running.size()));
        job.running = false;
        job.end = now();
        MailRequest request = SampleEvents.mail(MailType.ENDED, job.id, now());
        expectedMail.put(request.getId(), job.key() + " " + (job.end - job.start));
        weir.hear(request);
        weir.hear(SampleEvents.hook(HookKind.EPILOG, job.id, now()));
        if (random.nextBoolean()) {
            weir.restart();
        }
        weir.hear(end(job, false));
        weir.advance(Pipeline.WINDOW.plusSeconds(1));
        weir.hear(request);
    }

    private void loadAFile() {
        var file = new ArrayList<Job>();
        for (int row = random.nextInt(6); row >= 0; row--) {
            Job job = newJob(nextId++, now() - DAY - random.nextInt((int) (90 * DAY)));
            job.end = job.start + random.nextInt((int) (5 * HOUR));
            file.add(job);
        }
        files.add(file);
        weir.hearTogether(file.stream().map(job -> end(job, true)).toList());
    }

    /** Half of the time one of the latest, which may not have expired. */
    private void loadAFileAgain() {
        if (!files.isEmpty()) {
            int back = random.nextInt(random.nextBoolean() ? files.size() : Math.min(2, files.size()));
            weir.hearTogether(files.get(files.size() - 1 - back).stream()
                    .map(job -> end(job, true))
                    .toList());
        }
    }

    private void repeatAnEnd() {
        var ended = jobs.stream().filter(job -> !job.running && job.id < 100).toList();
        if (!ended.isEmpty()) {
            weir.hear(end(ended.get(random.nextInt(ended.size())), false));
        }
    }

    /** The index is lost too, and is read again from what Kafka has kept. */
    private void restart() {
        weir.restart();
        follow();
        long horizon = weir.now().minus(RETENTION).toEpochMilli();
        jobsTopic.values().removeIf(record -> record.millis() < horizon);
        stepsTopic.values().removeIf(record -> record.millis() < horizon);
        index.clear();
        index.applyRuns(jobsTopic, Map.of());
        index.applySteps(stepsTopic, Map.of());
    }

    private void replay() {
        weir.trimLog(RETENTION.plusDays(7));
        // What happens meanwhile lengthens the log, and so the next replay.
        int[] left = {5};
        weir.replay(() -> {
            if (left[0] == 0 || random.nextBoolean()) {
                return;
            }
            left[0]--;
            switch (random.nextInt(5)) {
                case 0 -> weir.restart();
                case 1 -> endAJob();
                case 2 -> loadAFileAgain();
                default -> compare("during a replay on day " + now() / DAY, now() - 8 * DAY);
            }
        });
    }

    private void stepTheClock() {
        var step = random.nextBoolean() ? Duration.ofDays(1) : Duration.ofSeconds(30);
        weir.advance(step);
        weir.tick();
        weir.advance(step.negated());
        weir.restart();
        tick();
    }

    private void tick() {
        weir.tick();
        tick = now();
    }

    private Job newJob(long id, long start) {
        var job = new Job();
        job.id = id;
        job.start = start;
        job.user = "user" + random.nextInt(2);
        job.cpus = 1 + random.nextInt(8);
        jobs.add(job);
        return job;
    }

    private Event end(Job job, boolean imported) {
        if (job.heard > 0 && now() - job.heard > RETENTION.toSeconds() + 7 * DAY) {
            played.merge("heard again after expiry", 1, Integer::sum);
        }
        job.heard = now();
        Event event = SampleEvents.ended(job.id, job.start, job.start, job.end, row -> describe(job, row));
        event.setImported(imported);
        return event;
    }

    private static void describe(Job job, AccountingRow row) {
        row.setUserName(job.user);
        row.setAllocTres("cpu=" + job.cpus + ",mem=1G,node=1");
        row.setTimeLimit("UNLIMITED");
    }

    private void compare(String when, long usageSince) {
        follow();
        index.expire(weir.now().minus(RETENTION).toEpochMilli());
        var shown = index.query(RunQuery.during(TimeRange.ALWAYS).withIneligible()).stream()
                .collect(toMap(Run::getRunKey, run -> run));
        long retention = RETENTION.toSeconds();
        for (Job job : jobs) {
            Run run = shown.remove(job.key());
            if (job.running || now() - job.heard < retention - retention / 100) {
                assertThat(run)
                        .as("%s %s", job.key(), when)
                        .isNotNull()
                        .extracting(Run::getState, Run::getEndTime, Run::getCpus, Run::getUserName)
                        .containsExactly(
                                job.running ? "RUNNING" : "COMPLETED",
                                job.running ? null : T0 + job.end,
                                job.cpus,
                                job.user);
                assertThat(index.steps(job.key()))
                        .as("the steps of %s %s", job.key(), when)
                        .hasSize(job.running ? 0 : 1);
            } else if (now() - job.heard > retention + DAY) {
                // A record that was written while the clock was a day ahead lasts that much longer.
                assertThat(run).as("%s %s", job.key(), when).isNull();
            }
        }
        assertThat(shown).as("runs that never were, %s", when).isEmpty();
        var totals = new HashMap<String, Total>();
        usage.forEach(
                T0 + usageSince,
                Long.MAX_VALUE,
                total -> totals.put(
                        (total.getHour() - T0) + " " + total.getUserName(),
                        new Total(total.getRunsStarted(), total.getRunSeconds(), total.getCoreSeconds())));
        assertThat(Maps.difference(totals, expectedUsage(usageSince)))
                .as("usage %s", when)
                .matches(MapDifference::areEqual);
        assertThat(mail).as("mail %s", when).isEqualTo(expectedMail);
    }

    private Map<String, Total> expectedUsage(long since) {
        var totals = new HashMap<String, Total>();
        for (Job job : jobs) {
            long end = job.running ? tick : job.end;
            long first = Math.floorDiv(job.start, HOUR) * HOUR;
            if (first >= since) {
                totals.merge(first + " " + job.user, new Total(1, 0, 0), Total::plus);
            }
            for (long hour = Math.max(first, -Math.floorDiv(-since, HOUR) * HOUR); hour < end; hour += HOUR) {
                long seconds = Math.max(0, Math.min(end, hour + HOUR) - Math.max(job.start, hour));
                totals.merge(hour + " " + job.user, new Total(0, seconds, seconds * job.cpus), Total::plus);
            }
        }
        return totals;
    }

    /** Brings what the topologies have written into the views. */
    private void follow() {
        var runs = updates(TOPICS.jobs());
        var steps = updates(TOPICS.steps());
        jobsTopic.putAll(runs);
        stepsTopic.putAll(steps);
        index.applyRuns(runs, Map.of());
        index.applySteps(steps, Map.of());
        var totals = new HashMap<String, Usage>();
        weir.records(TOPICS.usage()).forEach(record -> totals.put(record.key, record.value));
        usage.apply(totals, Map.of());
        for (var notice : weir.notices()) {
            String about = notice.getRuns().stream()
                    .map(run -> run.getRunKey() + " " + run.getElapsedSeconds())
                    .collect(joining());
            mail.merge(
                    notice.getRequest().getId(),
                    about + (notice.getMissing().isEmpty() ? "" : " incomplete"),
                    (first, second) -> "sent twice");
        }
        assertThat(weir.values(TOPICS.rejected())).isEmpty();
        weir.forgetOutput();
    }

    private <V extends SpecificRecord> Map<String, IndexUpdate<V>> updates(Topic<V> topic) {
        var deserializer = Pipeline.SERDES.of(topic).deserializer();
        var updates = new HashMap<String, IndexUpdate<V>>();
        weir.written(topic)
                .forEach(record -> updates.put(
                        record.key(),
                        new IndexUpdate<>(deserializer.deserialize(topic.name(), record.value()), record.timestamp())));
        return updates;
    }

    private long now() {
        return weir.now().getEpochSecond() - T0;
    }
}
