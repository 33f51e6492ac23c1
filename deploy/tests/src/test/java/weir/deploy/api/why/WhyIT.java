package weir.deploy.api.why;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static weir.connectors.notify.outbox.SampleNotices.SUBMITTED;
import static weir.connectors.notify.outbox.SampleNotices.completed;
import static weir.connectors.notify.outbox.SampleNotices.notice;
import static weir.connectors.notify.outbox.SampleNotices.outgoing;

import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.log.TopicRecord;
import weir.deploy.server.service.ServiceRole;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.Events;
import weir.schemas.RunKey;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.HookKind;
import weir.schemas.avro.Lookup;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Run;

/** In shadow mode and with no processor: the test writes what the ledger and the dispatcher would. */
@SuppressWarnings("FutureReturnValueIgnored") // flush reports a failure
class WhyIT {
    private static final String PROXY_SECRET = "known-only-to-the-proxy-and-weir";

    private static SmtpServer smtp;
    private static TestWeir weir;

    @BeforeAll
    static void start() {
        smtp = SmtpServer.start();
        weir = TestWeir.create()
                .set(smtp.settings())
                .set("shadow", true)
                .set("access.proxy.header", "X-Remote-User")
                .set("access.proxy.secret", PROXY_SECRET)
                .set("mail.digest-threshold", 1)
                .set("mail.digest-delay", "100ms")
                .set("webhooks.chat.url", "http://127.0.0.1:" + smtp.port())
                .set("webhooks.chat.format", "slack")
                .roles(ServiceRole.API, ServiceRole.WORKERS)
                .start();
    }

    @AfterAll
    static void stop() {
        weir.close();
        smtp.close();
    }

    @Test
    void shadowSendsNothingAndShowsWhatItWouldHave() throws InterruptedException {
        dispatch(call(MailType.ENDED, completed(1).setJobName("al\u001b[2Jign")));
        dispatch(call(MailType.ENDED, completed(2)));

        awaitWhy(
                "1",
                "END mail: would have gone to ada@example.org",
                "| Subject: [lab] Job 1 completed: al?[2Jign",
                "90.00%",
                "END webhook to chat: shadow");
        awaitWhy(
                "2",
                "END mail: gathered into a digest, because ada@example.org had had many mails. The digest would have gone");
        assertThat(weir.cli("why", "1").ok()).doesNotContain("\u001b");
        assertThat(weir.cli("mail", "test", "ada@example.org").stderr()).contains("shadow is on");
        assertThat(smtp.connections()).isZero();
        assertThat(weir.dataDir().resolve("mail")).doesNotExist();
    }

    @Test
    void queuedMailIsToldAboutWhenItWillGo() throws InterruptedException {
        try (TestWeir slow = TestWeir.create()
                .brokerOf(weir)
                .set("kafka.topic-prefix", "slow.")
                .set("kafka.partitions", 1)
                .set("mail.rate", "1/h")
                .roles(ServiceRole.API, ServiceRole.WORKERS)
                .start()) {
            for (int job = 1; job <= 60; job++) {
                Notice notice = notice(MailType.ENDED, "user" + job % 6, completed(job));
                slow.log().append(slow.topics().mailRequests(), RunKey.job("lab", job), notice.getRequest());
                slow.log().append(slow.topics().outbox(), notice.getRequest().getId(), outgoing(notice));
            }
            slow.log()
                    .append(
                            slow.topics().jobs(),
                            completed(60).getRunKey(),
                            completed(60).build());
            slow.log().flush();
            assertThat(slow.service().index().orElseThrow().awaitCaughtUp(TestWeir.PATIENCE))
                    .isTrue();
            await().atMost(TestWeir.PATIENCE)
                    .untilAsserted(
                            () -> assertThat(slow.cli("why", "60").ok())
                                    .containsPattern(
                                            "queued for user0, behind 58 other mails. It should go in about 2 d 10 h, at 20\\d\\d-"));
        }
    }

    @Test
    void mailThatWaitsForFiguresAndOneNeverAskedForAreToldApart() throws InterruptedException {
        call(MailType.BEGAN, completed(3).setState("FAILED"));

        assertThat(weir.cli("why", "3").ok())
                .contains(
                        "BEGIN mail: not written yet. It waits for the job's figures",
                        "Slurm asked for no mail about the end",
                        "for END alone");
    }

    @Test
    void tasksGoByTheIdsThatTheirUserKnows() throws InterruptedException {
        call(MailType.ENDED, completed(51).setArrayJobId(50L).setArrayTaskId(1L).setDisplayId("50_1"));
        call(MailType.ENDED, completed(52).setArrayJobId(50L).setArrayTaskId(2L).setDisplayId("50_2"));

        assertThat(weir.cli("why", "50").ok()).contains("[50_1] epilog hook", "[50_2] MailProg: END");
    }

    @Test
    void userSeesNothingOfAnotherUsersJobUnderTheSameId() throws InterruptedException {
        call(MailType.ENDED, completed(4));
        call(
                MailType.ENDED,
                completed(4)
                        .setUserName("bo")
                        .setUid(1002L)
                        .setRunKey("lab/4/" + (SUBMITTED + 9))
                        .setSubmitTime(SUBMITTED + 9));

        assertThat(askAs("ada", "/api/v1/why/4").body())
                .contains("ada@example.org")
                .doesNotContain("bo@", "of bo", "epilog");
        assertThat(askAs("ada", "/api/v1/mail/preview/4").body()).containsPattern("User: +ada");
        assertThat(askAs("cy", "/api/v1/why/4").status()).isEqualTo(404);
        assertThat(askAs("cy", "/api/v1/mail/preview/4").status()).isEqualTo(404);
        assertThat(weir.adminGet("/api/v1/why/4").body()).contains("ada@example.org", "bo@example.org", "epilog");
    }

    @Test
    void searchReadsStretchesOfALongLogAndSaysSo() {
        var topic = weir.topics().accountingRequests();
        long first = System.currentTimeMillis() - 20_000;
        for (long place = 0; place < 20_000; place++) {
            long jobId = List.of(1000L, 5010L, 12_000L, 19_990L).contains(place) ? 77 : 78;
            weir.log()
                    .append(
                            topic,
                            null,
                            first + place,
                            RunKey.job("lab", jobId),
                            new Lookup("lab", jobId, false, place));
        }
        weir.log().flush();
        var search = new LogSearch(
                weir.log(),
                new TreeSet<>(List.of(Instant.ofEpochMilli(first + 990), Instant.ofEpochMilli(first + 5000))),
                100);
        var examined = new AtomicInteger();

        List<TopicRecord<Lookup>> found =
                search.find(topic, key -> examined.incrementAndGet() > 0 && key.equals("lab/77"), lookup -> true);

        assertThat(JobRecords.values(found)).extracting(Lookup::getSinceTime).containsExactly(1000L, 5010L, 19_990L);
        assertThat(search.isPartial()).isTrue();
        // Each stretch is rounded up to one poll.
        assertThat(examined).hasValueLessThan(5000);
    }

    private static TestWeir.Answer askAs(String user, String path) {
        return weir.get(path, "X-Remote-User", user, "X-Weir-Proxy-Secret", PROXY_SECRET);
    }

    /** The run, its epilog and Slurm's call about it. */
    private static Notice call(MailType type, Run.Builder run) throws InterruptedException {
        Notice notice = notice(type, run.getUserName() + "@example.org", run);
        weir.log().append(weir.topics().jobs(), run.getRunKey(), run.build());
        weir.log()
                .append(Events.of(
                        "lab",
                        run.getJobId(),
                        notice.getRequest().getStamp(),
                        new HookCall(HookKind.EPILOG, Map.of())));
        weir.log().append(weir.topics().mailRequests(), RunKey.job("lab", run.getJobId()), notice.getRequest());
        weir.log().flush();
        assertThat(weir.service().index().orElseThrow().awaitCaughtUp(TestWeir.PATIENCE))
                .isTrue();
        return notice;
    }

    private static void dispatch(Notice notice) {
        weir.log().append(weir.topics().outbox(), notice.getRequest().getId(), outgoing(notice));
        weir.log().flush();
    }

    private static void awaitWhy(String job, String... words) {
        await().atMost(TestWeir.PATIENCE)
                .untilAsserted(() -> assertThat(weir.cli("why", job).ok()).contains(words));
    }
}
