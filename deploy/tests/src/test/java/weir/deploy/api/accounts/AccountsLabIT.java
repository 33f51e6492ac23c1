package weir.deploy.api.accounts;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Streams;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.LocalDateTime;
import java.time.YearMonth;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.SoftAssertions;
import org.awaitility.core.ThrowingRunnable;
import org.jsoup.Jsoup;
import org.jsoup.nodes.Document;
import org.jsoup.select.Elements;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import weir.deploy.api.accounts.RouteWalk.Reply;
import weir.deploy.api.accounts.RouteWalk.Route;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;
import weir.streams.views.accounts.AccountTree;

/**
 * A real Slurm whose tree is science, physics, optics, with embargo beside physics. Bob coordinates physics, and alice has
 * jobs in all four. One Weir reads the database, and another runs sacct and sacctmgr.
 */
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class AccountsLabIT {
    /** Each is only in what bob may not see: a job's name, comment, wckey or owner, an account, and a signed link. */
    private static final List<String> SECRETS =
            List.of("hidden-plan", "hidden-note", "hidden-key", "mallory", "embargo", "link=", "link&#61;");

    private static final Map<String, String> FIGURES = Map.of(
            "cpu", "core_seconds", "mem", "memory_mib_seconds", "gres/gpu", "gpu_seconds", "billing", "billing_hours");
    private static final YearMonth PAST = YearMonth.now(ZoneOffset.UTC).minusMonths(2);
    private static final String OLD_HIDDEN_JOB = "9100";
    private static final Splitter BARS = Splitter.on('|').trimResults();

    private static final List<String> hiddenJobs = new ArrayList<>();
    private static Lab lab;
    private static TestWeir weir;
    private static TestWeir bySacct;
    private static RouteWalk bob;
    private static RouteWalk root;
    private static String opticsJob;
    private static String lostJob;

    @BeforeAll
    static void start() throws IOException {
        lab = Lab.create()
                .conf(
                        "PrivateData=jobs",
                        "TrackWCKey=yes",
                        "AccountingStorageTRES=gres/gpu,gres/gpu:a100",
                        "PartitionName=dear Nodes=g1 TRESBillingWeights=CPU=1,GRES/gpu=10")
                .start();
        assertThat(lab.release()).startsWith(System.getProperty("weir.slurm", ""));
        lab.stopDaemon("slurmdbd");
        Files.writeString(lab.dir().resolve("etc/slurmdbd.conf"), "PrivateData=jobs\n", StandardOpenOption.APPEND);
        lab.startDaemon("slurmdbd");
        Stream.of(
                        "add account science",
                        "modify account physics set parent=science",
                        "add account optics parent=physics",
                        "add account embargo parent=science",
                        "add user alice account=science,optics,embargo",
                        "add coordinator account=physics names=bob",
                        "add qos urgent")
                .forEach(change -> lab.run(("sacctmgr -iQ " + change).split(" ")));
        Stream.of("sacct", "sacctmgr", "squeue", "sinfo", "scontrol", "sdiag").forEach(lab::program);

        weir = configured()
                .set(lab.sqlSettings())
                .set("scheduler.source", "cli")
                .set("scheduler.bin-dir", lab.program("squeue").getParent())
                .set("scheduler.interval", "10s")
                .set("stand-ins.patience", "1m")
                .start();
        bob = new RouteWalk(weir, "bob");
        root = new RouteWalk(weir, "root");
        runJobs();
        takeNodesOut();
        bySacct = configured()
                .brokerOf(weir)
                .roles(ServiceRole.API, ServiceRole.PROCESSOR, ServiceRole.WORKERS)
                .set("kafka.topic-prefix", "sacct.")
                .set("accounting.source", "sacct")
                .set("accounting.sacct", lab.program("sacct"))
                .set("accounting.rate", "20/s")
                .start();
        bySacct.cli("backfill", "--since", "now-1hour").ok();
    }

    private static TestWeir configured() {
        TestWeir fresh = TestWeir.create().env("TZ", "UTC");
        return fresh.set("kafka.partitions", 1)
                .set("accounting.poll-interval", "3s")
                .set("accounting.tree-interval", "3s")
                .set("access.private-jobs", true)
                .set("access.munge.socket", lab.mungeSocket())
                .set("access.proxy.header", "X-User")
                .set("access.proxy.secret", RouteWalk.PROXY_SECRET)
                .set("http.public-url", fresh.url())
                .set("http.rate", "10000/s");
    }

    private static void runJobs() {
        // slurmdbd tells slurmctld in the background.
        soon(() -> lab.runAs("alice", "sbatch", "--test-only", "--qos=urgent", "--wrap=true"));
        opticsJob = submit("sleep 2", "-Jlens", "-Aoptics", "-pdear", "--gres=gpu:a100:2", "-c3", "--wckey=grant");
        var finishing = new ArrayList<>(List.of(
                opticsJob,
                submit("sleep 1", "-Jbeam", "-Aphysics", "--qos=urgent", "-c5"),
                String.valueOf(lab.sbatch("bob", "-Jflask", "--wrap", "sleep 1"))));
        for (String account : List.of("embargo", "science")) {
            String[] hidden = {"-Jhidden-plan", "--comment=hidden-note", "--wckey=hidden-key", "-A" + account, "-c7"};
            finishing.add(submit("sleep 2", hidden));
            hiddenJobs.add(finishing.get(finishing.size() - 1));
        }
        hiddenJobs.add(submit("true", "-Jhidden-plan", "-Aembargo", "--begin=now+1days", "--array=1-3"));
        submit("true", "-Jmirror", "-Aoptics", "--begin=now+1days");
        lostJob = submit("sleep 600", "-Jprism", "-Aoptics", "-pgpu", "-wg2", "--no-requeue");
        finishing.forEach(job -> lab.awaitAccounted(Long.parseLong(job), "COMPLETED"));
        lab.awaitAccounted(Long.parseLong(lostJob), "RUNNING");
    }

    /** Slurm keeps one event for each second of a node. */
    private static void takeNodesOut() {
        // A drain is recorded only once the node is idle.
        soon(() -> assertThat(lab.run("sinfo", "-h", "-pcpu", "-o", "%T")).isEqualTo("idle\n"));
        lab.run("scontrol", "update", "nodename=c[1-2]", "state=drain", "reason=fan | =psu <b>");
        lab.run("scontrol", "update", "nodename=g2", "state=drain", "reason=hidden-plan of mallory");
        lab.run("sleep", "1.1");
        lab.run("scontrol", "update", "nodename=c1", "state=resume");
        lab.run("scontrol", "update", "nodename=g2", "state=down", "reason=no power");
        lab.awaitAccounted(Long.parseLong(lostJob), "NODE_FAIL");
    }

    @AfterAll
    static void stop() throws Exception {
        for (AutoCloseable server : Arrays.asList(bySacct, weir, lab)) {
            if (server != null) {
                server.close();
            }
        }
    }

    @Test
    @Order(1)
    void totalsWithChildrenAreSreportsFromEitherSource() {
        var sreport = new TreeMap<String, Long>();
        lab.sreport("cpu,mem,gres/gpu,billing")
                .lines()
                .map(BARS::splitToList)
                .filter(row -> row.get(0).isEmpty() && !row.get(3).equals("0"))
                .forEach(row -> sreport.merge(row.get(1) + " " + row.get(2), Long.valueOf(row.get(3)), Long::sum));
        assertThat(Stream.of("optics", "physics", "science", "root").map(account -> sreport.get(account + " cpu")))
                .doesNotHaveDuplicates()
                .isSorted();
        assertThat(sreport.get("optics billing")).isGreaterThan(sreport.get("optics cpu"));

        for (TestWeir each : List.of(weir, bySacct)) {
            soon(() -> assertThat(totals(each, "account", "--with-children")).isEqualTo(sreport));
            assertThat(each.cli("usage", "-Aphysics").stderr()).contains("physics leaves out the accounts below it");
            assertThat(totals(each, "gpu-type")).containsEntry("a100 gres/gpu", sreport.get("root gres/gpu"));
            for (String label : List.of("qos", "wckey")) {
                var sacct = new TreeMap<String, Long>();
                slurm("sacct -anPX -S now-1hour -o CPUTimeRAW," + label)
                        .map(line -> BARS.splitToList(line.replace("*", "")))
                        .filter(row -> !row.get(0).equals("0"))
                        .forEach(row -> sacct.merge(
                                (row.get(1).isEmpty() ? "(none)" : row.get(1)) + " cpu",
                                Long.valueOf(row.get(0)),
                                Long::sum));
                assertThat(totals(each, label)).containsAllEntriesOf(sacct).hasSizeGreaterThan(2);
            }
        }
    }

    @Test
    @Order(2)
    void nodeHistoryIsSacctmgrsFromEitherSource() {
        for (TestWeir each : List.of(weir, bySacct)) {
            soon(() -> {
                List<String> sacctmgr = slurm("sacctmgr -nP show event event=node start=now-1days"
                                + " format=NodeName,TimeStart,TimeEnd,State,Reason,User")
                        .map(line -> line.replaceFirst("\\(\\d+\\)$", "").replaceFirst("\\|(Unknown|None)\\|", "||"))
                        .toList();
                assertThat(sacctmgr)
                        .anyMatch(line -> line.matches("c1\\|\\d+\\|\\d+\\|DRAIN\\|fan .*"))
                        .anyMatch(line -> line.matches("g2\\|\\d+\\|\\|.*no power.*"));
                assertThat(Streams.stream(each.cli("nodes", "--json").json().get("events"))
                                .map(event -> Stream.of("node", "start_time", "end_time", "state", "reason", "user")
                                        .map(field -> event.get(field).asText(""))
                                        .collect(joining("|"))))
                        .containsExactlyInAnyOrderElementsOf(sacctmgr);
            });
        }
        assertThat(weir.cli("nodes", "g2").ok())
                .containsPattern("\ng2 .* no power\n")
                .containsPattern("\n" + lostJob + " +alice ")
                .doesNotContain("c1");
        assertThat(weir.cli("nodes", "c[1-2]", "--events", "--csv").ok().lines().skip(1))
                .isNotEmpty()
                .allMatch(line -> line.matches("lab,c[12],.*,fan \\| =psu <b>,root,accounting"));
        TestWeir.Result mistaken = weir.cli("nodes", "c[2-1]");
        assertThat(mistaken.exitCode()).isEqualTo(2);
        assertThat(mistaken.stderr()).contains("runs backwards");
        // The poll has noted the same, for a site whose accounting is not read.
        soon(() -> assertThat(weir.latest(weir.topics().nodeEvents()).values())
                .anyMatch(event -> event.getPolled()
                        && event.getNode().equals("g2")
                        && "no power".equals(event.getReason())
                        && "root".equals(event.getUserName())
                        && event.getEndTime() == null));
    }

    @Test
    @Order(3)
    void sacctmgrNamesTheSameCoordinators() {
        assertThat(new RouteWalk(bySacct, "bob")
                        .get("/api/v1/jobs?start=now-1hour")
                        .text())
                .contains("lens", "beam", "flask")
                .doesNotContain(SECRETS);
        assertThat(AccountTree.FACT.read(bySacct.log())).isEqualTo(AccountTree.FACT.read(weir.log()));
        bySacct.stop();
    }

    @Test
    @Order(4)
    void whatOthersRunChangesNothingInACoordinatorsAnswersForAMonth() {
        load(9000, 40, "lab", "alice", "optics", "lens");
        load(9050, 6, "lab", "alice", "physics", "beam");
        List<String> questions = bob.routes().stream()
                .filter(route -> route.takes("month"))
                .flatMap(route -> Stream.of("", "user=alice", "account=science&with_children=true", "by=qos")
                        .filter(more -> more.isEmpty() || route.takes(more.split("=", 2)[0]))
                        .map(more -> route.path() + "?month=" + PAST + "&" + more))
                .toList();
        List<Reply> before = questions.stream().map(bob::get).toList();
        String allBefore = root.get("/api/v1/usage?month=" + PAST).text();

        load(Integer.parseInt(OLD_HIDDEN_JOB), 6, "lab", "alice", "embargo", "hidden-plan");
        load(9110, 6, "lab", "alice", "science", "lens");
        load(9120, 6, "lab", "mallory", "science", "hidden-plan");
        // Nothing says that this cluster's physics is bob's.
        load(9130, 6, "other", "mallory", "physics", "hidden-plan");

        assertThat(root.get("/api/v1/usage?month=" + PAST).text()).isNotEqualTo(allBefore);
        assertThat(before).anyMatch(reply -> reply.text().contains("optics"));
        assertThat(questions.stream().map(bob::get)).containsExactlyElementsOf(before);
    }

    @Test
    @Order(5)
    void noRouteOrPageShowsACoordinatorAnythingOutsideHisAccounts() {
        var jobs = new ArrayList<>(hiddenJobs);
        jobs.addAll(List.of(hiddenJobs.get(2) + "_2", OLD_HIDDEN_JOB, "9130", opticsJob));
        List<String> users = List.of("alice", "mallory");
        List<String> accounts = List.of("embargo", "science", "root&with_children=true");
        Map<String, List<String>> values = Map.of(
                "user", users,
                "users", users,
                "account", accounts,
                "accounts", List.of("embargo,science"),
                "cluster", List.of("other"),
                "jobs", List.of(String.join(",", jobs)),
                "name", List.of("hidden-plan"),
                "node", List.of("g2"),
                "by", List.of("user,account,wckey", "user,account", "job"));
        var softly = new SoftAssertions();
        var replies = new ArrayList<Reply>();
        for (Route route : bob.routes()) {
            replies.addAll(bob.ask(route, jobs, values));
            // A waiter's answer depends on how soon Slurm is asked. OperationsIT compares those.
            if (route.path().contains("{")) {
                softly.assertThat(bob.get(route.about(OLD_HIDDEN_JOB)).text().replace(OLD_HIDDEN_JOB, "9999"))
                        .as("%s answers as for a job that does not exist", route.path())
                        .isEqualTo(bob.get(route.about("9999")).text());
            }
        }
        List<Reply> pages = bob.crawl("/", "/usage?month=" + PAST, "/statement?days=200", "/nodes", "/status");
        replies.addAll(pages);
        jobs.forEach(job -> replies.add(bob.get("/jobs/lab/" + job)));
        pages.stream()
                .map(page -> page.target().replaceFirst("\\?.*", ""))
                .distinct()
                .forEach(page -> Stream.of("user=alice", "account=embargo", "q=hidden", "q=" + OLD_HIDDEN_JOB)
                        .forEach(choice -> replies.add(bob.get(page + "?days=200&" + choice))));
        for (Reply reply : replies) {
            softly.assertThat(reply.status()).as(reply.target()).isLessThan(500);
            softly.assertThat(SECRETS)
                    .as(reply.target())
                    .noneMatch(secret ->
                            reply.text().contains(secret) && !reply.target().contains(secret));
        }
        for (String own :
                List.of("/api/v1/jobs/", "/api/v1/reports/", "/api/v1/why/", "/api/v1/mail/preview/", "/jobs/lab/")) {
            softly.assertThat(bob.get(own + opticsJob).text()).as(own).contains("lens");
        }
        softly.assertThat(root.get("/api/v1/jobs?start=now-200days").text()).contains(SECRETS.subList(0, 5));
        softly.assertThat(new RouteWalk(weir, "alice")
                        .get("/api/v1/mail/preview/" + opticsJob)
                        .text())
                .contains("link=");
        softly.assertAll();
    }

    @Test
    @Order(6)
    void noStandInShowsACoordinatorAnythingOutsideHisAccounts() {
        soon(() -> assertThat(standIn("root", "squeue", "-o %j")).contains("hidden-plan"));
        soon(() -> assertThat(standIn("root", "sacct", "-XP -o JobName -j " + hiddenJobs.get(0)))
                .contains("hidden-plan"));
        String ids = String.join(",", hiddenJobs);
        List<String> commands = bob.routes().stream()
                .filter(route -> route.path().contains("stand-ins"))
                .flatMap(route -> route.parameters().get("command").stream())
                .toList();

        assertThat(commands).contains("squeue", "sacct");
        for (String command : commands) {
            List<String> calls = switch (command) {
                case "squeue" ->
                    Stream.of("", "--me", "-u alice", "-A embargo", "-j " + ids, "-t all")
                            .map(choice -> choice + " -o %j,%a")
                            .toList();
                case "sacct" ->
                    Stream.of("", "-a", "-u alice", "-a -A embargo", "-j " + ids, "-a --name hidden-plan")
                            .map(choice -> choice + " -P -o JobName,Account")
                            .toList();
                default -> hiddenJobs;
            };
            for (String call : calls) {
                assertThat(standIn("bob", command, call))
                        .as("%s %s", command, call)
                        .doesNotContain(SECRETS)
                        .doesNotContain("alice");
            }
        }
    }

    @Test
    @Order(7)
    void statementAndNodesAreTheSameOnTheCommandLineAndThePage() throws IOException {
        String choice = "?account=physics&with_children=true&month=" + PAST;
        JsonNode statement = weir.cli("statement", "-Aphysics", "--with-children", "-Mlab", "--json", "--month=" + PAST)
                .json();
        Document page = page(bob, "/statement" + choice, "statement");

        assertThat(statement.at("/total/core_hours").asDouble()).isEqualTo(46 * 8);
        assertThat(page.select("#account tbody tr").eachText())
                .containsExactly("optics 40 320.00 640.00 0.00 40.00 480.00", "physics 6 48.00 96.00 0.00 6.00 72.00");
        assertThat(bob.get("/api/v1/statement" + choice + "&format=text").text())
                .containsPattern("\noptics +40 +320.00 +640.00 +0.00 +40.00 +480.00\n");
        assertThat(bob.get("/statement" + choice + "&download=xlsx").text())
                .contains("physics, with the accounts below", "optics", "<v>552.0</v>");
        assertThat(bob.get("/statement?account=physics&month=" + PAST).text())
                .contains("physics leaves out the accounts below it");
        for (String command : List.of("waste", "waits")) {
            assertThat(bob.get("/api/v1/" + command + "?account=physics").text())
                    .contains("leave out the accounts below");
            assertThat(bob.get("/api/v1/" + command + choice).text()).doesNotContain("leave out the accounts below");
        }
        assertThat(weir.cli("statement", "-Aunused").ok()).contains("Nothing ran.");

        Document nodes = page(root, "/nodes?days=200&cluster=lab", "nodes");
        String finding = "c2 fails more runs than its peers: 16 of ";
        assertThat(nodes.select(".notice").text()).contains(finding);
        assertThat(weir.cli("nodes", "-Mlab", "-Snow-200days").ok()).contains(finding);
        assertThat(nodes.select("#events td").eachText()).contains("fan | =psu <b>");
        assertThat(page(root, "/nodes?days=200&node=c2", "one-node").select("#failed tbody tr"))
                .hasSize(18);
        assertThat(jobsBehind(root, nodes, "#nodes tbody tr:first-child [data-label=Failed] a"))
                .hasSize(16);
        assertThat(jobsBehind(bob, page, "#account tbody tr:last-child a")).hasSize(6);
        assertThat(bob.get("/nodes").status()).isEqualTo(403);
        page(root, "/statement?days=200", "whole-statement");
    }

    @Test
    @Order(8)
    void roleEndsWhenSlurmTakesItAway() {
        slurm("sacctmgr -iQ remove coordinator account=physics names=bob");

        soon(() -> assertThat(bob.get("/api/v1/jobs?start=now-1hour").text())
                .contains("flask")
                .doesNotContain("alice"));
    }

    /** Runs of an hour on eight CPUs, in the past month. They take turns on c1 and c2, where most fail. */
    private static void load(int firstId, int count, String cluster, String user, String account, String name) {
        LocalDateTime origin = PAST.atDay(2).atStartOfDay();
        String rows = IntStream.range(firstId, firstId + count)
                .mapToObj(id -> {
                    String submit = origin.plusHours(id - 9000) + ":00";
                    LocalDateTime start = origin.plusHours(id - 9000).plusMinutes(id % 7);
                    boolean fails = id % 2 == 1 && (id < 9032 || id == 9131 || id == 9133);
                    return Stream.of(
                                    cluster,
                                    id,
                                    id,
                                    name,
                                    user,
                                    account,
                                    "cpu|normal",
                                    fails ? "FAILED|1:0" : "COMPLETED|0:0",
                                    submit,
                                    submit,
                                    start + ":00",
                                    start.plusHours(1) + ":00",
                                    "3600|04:00:00|02:00:00",
                                    "c" + (1 + id % 2),
                                    "billing=12,cpu=8,mem=16G,node=1")
                            .map(String::valueOf)
                            .collect(joining("|", "", "\n"));
                })
                .collect(joining());
        String header = "Cluster|JobID|JobIDRaw|JobName|User|Account|Partition|QOS|State|ExitCode|Submit|Eligible|Start"
                + "|End|ElapsedRaw|Timelimit|TotalCPU|NodeList|AllocTRES\n";
        weir.cli(Map.of(), new ByteArrayInputStream((header + rows).getBytes(UTF_8)), "ingest", "-")
                .ok();
    }

    /** In seconds, by name and TRES. */
    private static Map<String, Long> totals(TestWeir source, String by, String... options) {
        var totals = new TreeMap<String, Long>();
        String[] command = Stream.concat(Stream.of("usage", "--json", "--by", by), Stream.of(options))
                .toArray(String[]::new);
        for (JsonNode row : source.cli(command).json().get("rows")) {
            FIGURES.forEach((tres, field) -> totals.put(
                    row.get(by).asText() + " " + tres,
                    Math.round(row.get(field).asDouble() * (field.endsWith("hours") ? 3600 : 1))));
        }
        totals.values().removeIf(seconds -> seconds == 0);
        return totals;
    }

    /** Weir's own reply. What it hands over is for Slurm to answer. */
    private static String standIn(String user, String command, String arguments) {
        String fields = ("cluster=lab zone=UTC -- " + arguments + " ").replaceAll(" +", "\0");
        return weir.post(
                        "/api/v1/stand-ins/" + command,
                        fields.getBytes(UTF_8),
                        "Authorization",
                        lab.mungeAuthorization(user))
                .body();
    }

    /** It is also saved beside the screenshots, to be looked at. */
    private static Document page(RouteWalk reader, String target, String name) throws IOException {
        String html = reader.get(target).text();
        Path directory = Files.createDirectories(Checkout.path("deploy").resolve("target/screenshots"));
        Files.writeString(directory.resolve(name + ".html"), html);
        return Jsoup.parse(html);
    }

    private static Elements jobsBehind(RouteWalk reader, Document page, String link) {
        String target = page.selectFirst(link).attr("href").substring(1);
        return Jsoup.parse(reader.get(target).text()).select("tbody tr");
    }

    private static String submit(String script, String... options) {
        String[] arguments = Stream.concat(Stream.of(options), Stream.of("-t10", "--wrap", script))
                .toArray(String[]::new);
        return String.valueOf(lab.sbatch("alice", arguments));
    }

    private static Stream<String> slurm(String command) {
        return lab.run(("env TZ=UTC SLURM_TIME_FORMAT=%s " + command).split(" "))
                .lines();
    }

    private static void soon(ThrowingRunnable check) {
        await().atMost(TestWeir.PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofMillis(700))
                .untilAsserted(check);
    }
}
