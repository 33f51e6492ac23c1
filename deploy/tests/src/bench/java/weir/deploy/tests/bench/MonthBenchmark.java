package weir.deploy.tests.bench;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.ImmutableSetMultimap;
import java.io.IOException;
import java.time.Instant;
import java.time.YearMonth;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jsoup.Jsoup;
import weir.connectors.runtime.log.KafkaLog;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.avro.Charge;
import weir.schemas.avro.NodeEvent;
import weir.schemas.avro.Run;
import weir.schemas.avro.Usage;
import weir.streams.fold.usage.Charges;
import weir.streams.fold.usage.Corrections;
import weir.streams.fold.usage.UsageTotals;
import weir.streams.views.accounts.AccountTree;
import weir.streams.views.index.IndexUpdate;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.SampleRuns;
import weir.streams.views.index.TimeRange;
import weir.streams.views.nodes.NodeEvents;
import weir.streams.views.usage.UsageTable;

/**
 * {@code month [RUNS]}: what each answer for one month costs with two years of history around it, by default a million
 * generated runs, and with that month alone. Each history has a service of its own with the role api, whose index and
 * usage table are written directly. The two share this JVM, take turns, and must give the same figures.
 */
public final class MonthBenchmark {
    private static final int MONTHS = 24;
    private static final int USERS = 200;
    private static final int GROUPS = 40;
    private static final int NODES = 500;
    private static final int RUNS_PER_EVENT = 50;
    private static final int BATCH = 5000;
    private static final int WARM_UP = 1;
    private static final int ROUNDS = 3;
    private static final long HOUR = 3600;
    private static final long GIB = 1L << 30;
    private static final String PROXY_SECRET = "the-secret-of-the-proxy";
    private static final String COORDINATOR = "dean";
    private static final Map<String, Object> CHANGED = Map.of(
            "roles",
            "api",
            "kafka.partitions",
            1,
            "retention",
            "1000d",
            "http.rate",
            "1000/s",
            "access.private-jobs",
            true);

    /** @param target a route under /api/v1/, or a page if it begins with a slash */
    private record Question(String user, String target) {
        boolean isPage() {
            return target.startsWith("/");
        }
    }

    private static final List<Question> QUESTIONS = List.of(
            new Question("root", "usage?by=account&with_children=true"),
            new Question("root", "usage?by=qos,gpu-type,wckey"),
            new Question("root", "statement?account=school1&with_children=true"),
            new Question(COORDINATOR, "usage?by=user,qos"),
            new Question("root", "nodes?"),
            new Question("root", "waits?by=partition,qos,size"),
            new Question("user7", "advise?"),
            new Question("root", "waste?by=user"),
            new Question("root", "/usage?by=account"),
            new Question("root", "/jobs?during=ran&sort=-core_hours"));

    private final YearMonth first = YearMonth.now().minusMonths(MONTHS);
    private final YearMonth asked = first.plusMonths(MONTHS / 2);
    private final int runs;

    private MonthBenchmark(int runs) {
        this.runs = runs;
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        var benchmark = new MonthBenchmark(Arguments.of("month [RUNS]", args).number(0, 1_000_000, 200_000));
        Jvm.moveToShippedOptions(MonthBenchmark.class, args);
        try (TestWeir whole = TestWeir.create();
                TestWeir alone = TestWeir.create()) {
            benchmark.fill(whole, TimeRange.ALWAYS);
            alone.brokerOf(whole).set("kafka.topic-prefix", "alone.");
            benchmark.fill(alone, new TimeRange(startOf(benchmark.asked), startOf(benchmark.asked.plusMonths(1))));
            benchmark.compare(whole, alone);
        }
    }

    private void fill(TestWeir weir, TimeRange kept) {
        weir.set(CHANGED)
                .set("access.proxy.header", "X-User")
                .set("access.proxy.secret", PROXY_SECRET)
                .start();
        KafkaLog log = weir.log();
        AccountTree.FACT.append(log, "lab", tree());
        appendNodeEvents(log, kept);
        log.flush();
        String ofRuns = log.topicIds(List.of(log.topics().jobs(), log.topics().steps()));
        String ofUsage = log.topicIds(List.of(log.topics().usage()));
        weir.stop();

        try (var index = new RunIndex(weir.dataDir().resolve("index/runs"), ofRuns);
                var table = new UsageTable(weir.dataDir().resolve("usage"), ofUsage)) {
            var charged = CompletableFuture.runAsync(() -> charge(table, kept));
            long began = System.nanoTime();
            long heard = System.currentTimeMillis();
            long count = generate(kept, batch -> {
                var byKey = new HashMap<String, IndexUpdate<Run>>();
                batch.forEach(run -> byKey.put(run.getRunKey(), new IndexUpdate<>(run, heard)));
                index.applyRuns(byKey, Map.of());
            });
            charged.join();
            System.out.printf(Locale.ROOT, "%,d runs, written in %.0f s%n", count, Samples.secondsSince(began));
        }
        weir.start();
    }

    /** An hour is written once no later run can start in it. */
    private void charge(UsageTable table, TimeRange kept) {
        var open = new HashMap<String, Usage>();
        generate(kept, batch -> {
            var hours = new Corrections();
            for (Run run : batch) {
                Charge charge = Charges.of(run);
                hours.countStart(charge, 1);
                hours.slice(charge, charge.getStartTime(), charge.getEndTime(), 1);
            }
            hours.take().forEach(usage -> open.merge(usage.getUsageKey(), usage, UsageTotals::add));
            long reached = batch.get(batch.size() - 1).getSubmitTime();
            var closed = new HashMap<>(open);
            closed.values().removeIf(usage -> usage.getHour() + HOUR > reached);
            table.apply(closed, Map.of());
            open.keySet().removeAll(closed.keySet());
        });
        table.apply(open, Map.of());
    }

    /** The same history each time, in order of submission. Returns how many runs touch the range. */
    private long generate(TimeRange kept, Consumer<List<Run>> sink) {
        var random = new Random(1);
        var batch = new ArrayList<Run>();
        long count = 0;
        for (long id = 1; id <= runs; id++) {
            long seed = random.nextLong();
            long submit = timeOf(id, runs);
            if (submit < kept.end() && submit + 16 * HOUR >= kept.start()) {
                Run run = run(id, submit, new Random(seed));
                if (run.getEndTime() >= kept.start()) {
                    batch.add(run);
                }
            }
            if (batch.size() == BATCH || (id == runs && !batch.isEmpty())) {
                count += batch.size();
                sink.accept(batch);
                batch.clear();
            }
        }
        return count;
    }

    /** Seven in ten are over within the hour, and the others take up to twelve. */
    private static Run run(long id, long submit, Random random) {
        int user = random.nextInt(USERS);
        long start = submit + random.nextLong(1 + random.nextLong(4 * HOUR));
        long elapsed = 1 + random.nextLong(random.nextInt(10) < 7 ? HOUR : 12 * HOUR);
        long cpus = 1L << random.nextInt(6);
        long gpus = user % 5 == 0 ? 1 + random.nextInt(4) : 0;
        double used = 5 + random.nextInt(95);
        String tres = "billing=" + (cpus + 10 * gpus) + ",cpu=" + cpus + ",mem=32G,node=1"
                + (gpus == 0 ? "" : ",gres/gpu=" + gpus + ",gres/gpu:" + (user % 2 == 0 ? "a100=" : "h100=") + gpus);
        boolean failed = random.nextInt(10) == 0;
        return SampleRuns.completed(id, submit, start + elapsed)
                .setStartTime(start)
                .setElapsedSeconds(elapsed)
                .setTimeLimitMinutes(24 * 60L)
                .setState(failed ? "FAILED" : "COMPLETED")
                .setExitCode(failed ? 1L : 0L)
                .setJobName("model" + random.nextInt(2))
                .setUserName("user" + user)
                .setUid(1000L + user)
                .setAccount("group" + user % GROUPS)
                .setPartition(gpus == 0 ? "cpu" : "gpu")
                .setQos(random.nextInt(4) == 0 ? "urgent" : "normal")
                .setWckey("grant" + user % 7)
                .setWorkDir("/scratch/user" + user + "/simulations")
                .setNodeList("n" + random.nextInt(NODES))
                .setCpus(cpus)
                .setGpus(gpus)
                .setMemoryBytes(32 * GIB)
                .setAllocTres(tres)
                .setReqTres(tres)
                .setStepCount(1)
                .setTotalCpuMicros(Math.round(used * 1e4 * cpus * elapsed))
                .setCpuEfficiency(used)
                .setMaxRssBytes(Math.round(used * 0.32 * GIB))
                .setMemoryUsedBytes(Math.round(used * 0.32 * GIB))
                .setMemoryEfficiency(used)
                .build();
    }

    private void appendNodeEvents(KafkaLog log, TimeRange kept) {
        var random = new Random(2);
        int events = runs / RUNS_PER_EVENT;
        for (int at = 0; at < events; at++) {
            long start = timeOf(at, events);
            long end = start + random.nextLong(48 * HOUR);
            String node = "n" + random.nextInt(NODES);
            if (start < kept.end() && end >= kept.start()) {
                NodeEvents.append(log, new NodeEvent("lab", node, start, end, "IDLE+DRAIN", "repair", "root", false));
            }
        }
        NodeEvents.append(log, NodeEvents.mark("lab", Instant.now().getEpochSecond()));
    }

    private static AccountTree tree() {
        var parents = new HashMap<String, String>();
        for (int group = 0; group < GROUPS; group++) {
            parents.put("group" + group, "school" + group % 4);
            parents.put("school" + group % 4, "root");
        }
        return new AccountTree(parents, ImmutableSetMultimap.of(COORDINATOR, "school1"));
    }

    private void compare(TestWeir whole, TestWeir alone) {
        var millis = new HashMap<List<Object>, Samples>();
        for (int round = -WARM_UP; round < ROUNDS; round++) {
            for (Question question : QUESTIONS) {
                var answers = new ArrayList<Object>();
                for (TestWeir weir : round % 2 == 0 ? List.of(whole, alone) : List.of(alone, whole)) {
                    long began = System.nanoTime();
                    TestWeir.Answer answer = ask(weir, question);
                    if (round >= 0) {
                        millis.computeIfAbsent(List.of(question, weir), key -> new Samples())
                                .addMillisSince(began);
                    }
                    // Only the notes may say that one history is shorter.
                    answers.add(
                            question.isPage()
                                    ? Jsoup.parse(answer.body()).select("table").text()
                                    : ((ObjectNode) answer.json()).without("notes"));
                }
                if (!answers.get(0).equals(answers.get(1))) {
                    throw new AssertionError("the two histories give different answers to " + question);
                }
            }
        }
        for (Question question : QUESTIONS) {
            Row.of(
                            "One month of %,d runs in two years: `%s` as %s",
                            runs, question.target().replaceFirst("\\?$", ""), question.user())
                    .compare(
                            "%.0f ms",
                            millis.get(List.of(question, whole)),
                            "that month alone",
                            millis.get(List.of(question, alone)))
                    .settings(CHANGED)
                    .print();
        }
    }

    private TestWeir.Answer ask(TestWeir weir, Question question) {
        String target =
                (question.isPage() ? "" : "/api/v1/") + question.target().replace("?", "?month=" + asked + "&");
        TestWeir.Answer answer =
                weir.get(target.replaceFirst("&$", ""), "X-User", question.user(), "X-Weir-Proxy-Secret", PROXY_SECRET);
        if (answer.status() != 200 || !answer.body().contains(question.isPage() ? "<tbody>" : "[{")) {
            throw new AssertionError(target + " gave no rows: " + answer.body());
        }
        return answer;
    }

    private long timeOf(long place, long all) {
        return startOf(first) + place * (startOf(first.plusMonths(MONTHS)) - startOf(first)) / all;
    }

    private static long startOf(YearMonth month) {
        return month.atDay(1).atStartOfDay(ZoneId.systemDefault()).toEpochSecond();
    }
}
