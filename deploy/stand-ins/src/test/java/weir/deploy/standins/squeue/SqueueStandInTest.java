package weir.deploy.standins.squeue;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.ImmutableSetMultimap;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.connectors.slurm.scheduler.ClusterRules;
import weir.connectors.slurm.scheduler.ListedJob;
import weir.connectors.slurm.scheduler.Partition;
import weir.connectors.slurm.scheduler.QueueListing;
import weir.connectors.slurm.scheduler.SharedQueuePoll;
import weir.deploy.api.http.Caller;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.SlurmSite;
import weir.streams.views.accounts.AccountTree;
import weir.streams.views.accounts.AccountTrees;

/** What the lab cannot show: fleeting states, other settings and releases, and hosts that know fewer users. */
class SqueueStandInTest {
    private static final Instant NOW = Instant.parse("2026-12-31T12:00:00Z");
    private static final Map<String, Integer> COLUMNS =
            Map.of("Partition", 0, "StateCompact", 1, "PriorityLong", 2, "UserName", 3, "UserID", 4, "StartTime", 5);

    private final Map<String, String> config = new HashMap<>(Map.of(
            "ClusterName", "lab", "SLURM_VERSION", "24.11.5", "SlurmUser", "slurm(64030)", "PrivateData", "none"));
    private final Map<String, String> environment = new HashMap<>();
    private final AccountTrees accounts = new AccountTrees();
    private final List<ListedJob> queue =
            new ArrayList<>(List.of(job(7, "alice", 1000, "RUNNING"), job(8, "bob", 1001, "PENDING")));
    private final List<SharedQueuePoll.Request> requests = new ArrayList<>();
    private Optional<Set<String>> operators = Optional.of(Set.of("weir"));
    private Caller caller = new Caller(false, true, "alice", 1000L, null, accounts);
    private boolean isFederated;
    private boolean atTerminal;
    private boolean isPollTooSlow;

    @ParameterizedTest
    @ValueSource(
            strings = {
                "-s",
                "-i5",
                "-P",
                "-V",
                "--json",
                "--help",
                "--notme",
                "--no",
                "--bogus",
                "7",
                "-j7 8",
                "-j7.0",
                "-j7_[1-2]",
                "-tgone",
                "-u",
                "-u,",
                "--me -ubob",
                "-o%all",
                "-o%s",
                "-Obogus",
                "-l -o%i",
                "-SN",
                "-Mother",
                "-Mall",
                "-wc9",
                "-wc[1-99999999]"
            })
    void whatWeirDoesNotImitateCostsNoPoll(String line) {
        assertThat(answer(line)).isInstanceOf(Answer.HandedOver.class);
        assertThat(requests).isEmpty();
    }

    @ParameterizedTest
    @CsvSource({"SQUEUE_PRIORITY, 1", "SLURM_BITSTR_LEN, 12", "SLURM_TIME_FORMAT, %Ec", "TZ, CET-1CEST"})
    void soDoesAVariable(String name, String value) {
        environment.put(name, value);

        assertThat(reason("-o%S")).isEqualTo(Reason.ENVIRONMENT);
        assertThat(requests).isEmpty();
    }

    @Test
    void aPersonIsNotKeptWaiting() {
        atTerminal = true;

        assertThat(reason("--me")).isEqualTo(Reason.TERMINAL);
    }

    @Test
    void aSlowPollIsNoEmptyQueue() {
        isPollTooSlow = true;

        assertThat(reason("--me")).isEqualTo(Reason.BEHIND);
    }

    @ParameterizedTest
    @ValueSource(strings = {"21.08.8", "26.11.0", "27.05.1"})
    void anUnknownReleaseIsNotImitated(String version) {
        config.put("SLURM_VERSION", version);

        assertThat(reason("--me")).isEqualTo(Reason.CLUSTER);
    }

    @Test
    void aFederationIsNotImitated() {
        isFederated = true;

        assertThat(reason("--me")).isEqualTo(Reason.CLUSTER);
    }

    @Test
    void aCompletingJobIsListedButIsNeitherRunningNorEnded() {
        queue.add(job(9, "alice", 1000, "COMPLETING"));

        assertThat(ids("--me")).containsExactlyInAnyOrder("7", "9");
        assertThat(ids("-tR,CD")).containsExactly("7");
        assertThat(ids("-tCG")).containsExactly("9");
        // It may have been requeued as well.
        assertThat(reason("-tRQ")).isEqualTo(Reason.FIELD);
    }

    @ParameterizedTest
    @ValueSource(strings = {"RESIZING", "SIGNALING", "EXPEDITING"})
    void aFlagThatHidesWhetherTheJobHasEndedNeverDropsIt(String state) {
        queue.add(job(9, "bob", 1001, state));

        assertThat(reason("-a")).isEqualTo(Reason.FIELD);
        assertThat(ids("-tall")).contains("9");
        assertThat(ids("--me")).containsExactly("7");
    }

    @Test
    void aUserWhomThisHostCannotNameIsNotPrintedAsANumber() {
        queue.add(job(9, "5000", 5000, "RUNNING"));

        assertThat(reason("-o%u")).isEqualTo(Reason.FIELD);
        assertThat(ids("-a")).contains("9");
    }

    @Test
    void aCallerWhomThisHostCannotNameDoesNotSpoilThePoll() {
        queue.add(job(9, "5000", 5000, "RUNNING"));
        caller = new Caller(false, true, "5000", 5000L, null, accounts);
        makePrivate();

        assertThat(ids("-j9")).containsExactly("9");
        assertThat(requests).extracting(request -> request.call().owner()).containsOnlyNulls();
        assertThat(reason("--me")).isEqualTo(Reason.FIELD);
        // They may be an operator.
        assertThat(reason("-a")).isEqualTo(Reason.PRIVACY);
    }

    @Test
    void aPrivateJobLooksLikeOneThatDoesNotExist() {
        makePrivate();

        assertThat(ids("-a")).containsExactly("7");
        assertThat(answer("-j8"))
                .isEqualTo(answer("-j99"))
                .isEqualTo(new Answer.Printed("", "slurm_load_jobs error: Invalid job id specified\n", 1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"operators", "coordinators", "labels"})
    void whoMaySeeMoreIsAnsweredOnlyAboutTheirOwnJobs(String unknown) {
        makePrivate();
        switch (unknown) {
            case "operators" -> {
                operators = Optional.empty();
                config.put("SlurmUser", "weir(990)");
            }
            case "coordinators" -> accounts.put("lab", AccountTree.UNKNOWN);
            default -> config.put("MCSParameters", "enforced,privatedata");
        }

        assertThat(ids("--me")).containsExactly("7");
        assertThat(ids("-j7")).containsExactly("7");
        assertThat(reason("-a")).isEqualTo(Reason.PRIVACY);
        assertThat(answer("-j8")).isInstanceOf(Answer.HandedOver.class).isEqualTo(answer("-j99"));
    }

    @Test
    void aTokenIsNoUserOfSlurm() {
        makePrivate();
        caller = Caller.ADMIN;

        assertThat(reason("-a")).isEqualTo(Reason.PRIVACY);
    }

    @Test
    void aQueueThatMayBeHiddenFromWeirIsNotShownAsEmpty() {
        operators = Optional.of(Set.of());
        assertThat(ids("--me")).containsExactly("7");

        queue.clear();
        assertThat(reason("--me")).isEqualTo(Reason.PRIVACY);

        requests.clear();
        makePrivate();
        assertThat(reason("--me")).isEqualTo(Reason.PRIVACY);
        assertThat(requests).isEmpty();
    }

    @Test
    void yesterdayIsADateAtTheTurnOfTheYear() {
        environment.putAll(Map.of("SLURM_TIME_FORMAT", "relative", "TZ", "Pacific/Auckland"));

        assertThat(answer("-h -j7 -o%S")).isEqualTo(Answer.of("31 Dec 2026\n"));
    }

    @Test
    void anOutputPastTheLimitIsHandedOver() {
        for (int id = 10; id < 1000; id++) {
            queue.add(job(id, "alice", 1000, "RUNNING"));
        }

        assertThat(reason("-o%9999i")).isEqualTo(Reason.TOO_LARGE);
    }

    private void makePrivate() {
        config.put("PrivateData", "jobs");
        accounts.put("lab", new AccountTree(Map.of("physics", "root"), ImmutableSetMultimap.of()));
    }

    private List<String> ids(String line) {
        return ((Answer.Printed) answer("-h -o%i " + line)).output().lines().toList();
    }

    private Reason reason(String line) {
        return ((Answer.HandedOver) answer(line)).reason();
    }

    private Answer answer(String line) {
        var rules = new ClusterRules(
                new ClusterConfig(config),
                Optional.empty(),
                operators,
                Optional.of(Map.of("cpu", new Partition(false, List.of(), "c[1-2]"))),
                Map.of(),
                isFederated);
        var site = new SlurmSite(() -> completedFuture(Optional.of(rules)));
        InstantSource clock = InstantSource.fixed(NOW);
        var squeue = new SqueueStandIn(site, this::poll, "weir", () -> Duration.ofSeconds(2), clock, clock);
        List<String> arguments = Splitter.on(' ').splitToList(line);
        try {
            Answer answer =
                    squeue.answer(new Invocation(arguments, environment, "UTC", atTerminal, caller, "lab", NOW));
            return ((Answer.Later) answer).then().get();
        } catch (HandOver e) {
            return e.answer();
        }
    }

    /** It lists everybody's jobs, as when other users share it. */
    private Optional<CompletableFuture<SharedQueuePoll.Listings>> poll(
            SharedQueuePoll.Request request, Duration patience) {
        requests.add(request);
        var listing = new QueueListing(Map.of(), queue);
        return isPollTooSlow
                ? Optional.empty()
                : Optional.of(completedFuture(new SharedQueuePoll.Listings(listing, listing)));
    }

    private static ListedJob job(long id, String user, long uid, String state) {
        String start = String.valueOf(NOW.minus(Duration.ofHours(3)).getEpochSecond());
        List<String> values = List.of("cpu", state.substring(0, 1), "1", user, String.valueOf(uid), start);
        return new ListedJob(id, id, ListedJob.Form.PLAIN, -1, "", uid, state, COLUMNS, values);
    }
}
