package weir.connectors.notify.outbox;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.ZoneOffset;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import weir.connectors.notify.outbox.SendResult.Blame;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.status.Monitoring;

class RouteStateTest {
    private static final SendResult SENT = new SendResult(Verdict.ACCEPTED, "250 Ok");
    private static final SendResult NO_CONNECTION = new SendResult(Verdict.UNREACHABLE, "421 too many connections");
    private static final SendResult QUOTA = new SendResult(Verdict.REFUSED, "550 5.4.5 quota", Blame.ROUTE);
    private static final SendResult DENIED = new SendResult(Verdict.REFUSED, "554 5.7.1 no", Blame.UNCLEAR);

    private Instant now = Instant.ofEpochSecond(SampleNotices.SUBMITTED);
    private final Clock clock = ((InstantSource) () -> now).withZone(ZoneOffset.UTC);
    private final Upstream upstream = new Monitoring(clock).upstream("mail", RouteState.OUTAGE);
    private RouteState route = route(1);

    @Test
    void quotaHoldsEveryMailForDaysUntilItLifts() {
        QueuedMessage mail = mailTo("ada");
        for (Instant end = now.plus(Duration.ofDays(5)); now.isBefore(end); now = now.plusSeconds(3600)) {
            assertThat(answer(0, mail, QUOTA)).isEqualTo(Verdict.UNREACHABLE);
        }
        assertThat(upstream.trouble()).contains(QUOTA.detail());
        assertThat(answer(0, mail, SENT)).isEqualTo(Verdict.ACCEPTED);
        assertThat(upstream.isUp()).isTrue();
    }

    @Test
    void mailThatIsRefusedWhileOthersGoStopsHoldingThem() {
        QueuedMessage odd = mailTo("ada");
        answer(0, odd, QUOTA);
        answer(0, mailTo("bo"), SENT);
        assertThat(answer(0, odd, QUOTA)).isEqualTo(Verdict.DEFERRED);
        assertThat(upstream.isUp()).isTrue();
    }

    @Test
    void refusalInUnknownWordsIsAnOutageOnceItMeetsEverybody() {
        assertThat(Stream.of("a", "a", "b", "c", "d", "e", "f").map(name -> answer(0, mailTo(name), DENIED)))
                .containsExactly(
                        Verdict.REFUSED,
                        Verdict.REFUSED,
                        Verdict.REFUSED,
                        Verdict.REFUSED,
                        Verdict.REFUSED,
                        Verdict.DEFERRED,
                        Verdict.DEFERRED);
        assertThat(upstream.trouble().orElseThrow()).contains(DENIED.detail());

        answer(0, mailTo("g"), SENT);
        assertThat(upstream.isUp()).isTrue();
        assertThat(answer(0, mailTo("e"), DENIED)).isEqualTo(Verdict.REFUSED);
    }

    @Test
    void unknownMailboxesAreNoOutageHoweverMany() {
        for (int user = 0; user < 20; user++) {
            assertThat(answer(0, mailTo("user" + user), new SendResult(Verdict.REFUSED, "550 5.1.1")))
                    .isEqualTo(Verdict.REFUSED);
        }
        assertThat(upstream.isUp()).isTrue();
    }

    @Test
    void connectionThatIsTurnedAwayRestsAloneAndAnOutageIsTriedByOne() {
        route = route(2);
        answer(1, mailTo("ada"), NO_CONNECTION);
        now = now.plusMillis(200);
        assertThat(upstream.isUp()).isTrue();
        assertThat(route.tryAcquire(1)).isPositive();
        Instant before = now;
        answer(0, mailTo("ada"), NO_CONNECTION);
        assertThat(now).isEqualTo(before);
        assertThat(upstream.isUp()).isFalse();

        now = now.plusSeconds(30);
        assertThat(route.tryAcquire(1)).isZero();
        now = now.plusSeconds(30);
        assertThat(route.tryAcquire(0)).isPositive();
    }

    @Test
    void waitIsSetByTheRateTheConnectionsOrTheRecipientsOwnQueue() {
        route = route(8);
        assertThat(route.timeFor(behind(91, 2738)).toSeconds()).isEqualTo(273);
        route.observe(Duration.ofSeconds(8));
        assertThat(route.timeFor(behind(91, 2738)).toSeconds()).isEqualTo(2738);
        assertThat(route.timeFor(behind(91, 91)).toSeconds()).isEqualTo(91 * 8);
    }

    private static QueuePosition behind(int own, int all) {
        return new QueuePosition("id", "ada", false, own, all, null, null);
    }

    private RouteState route(int connections) {
        return new RouteState(Rate.perSecond(10), connections, true, upstream, clock);
    }

    private Verdict answer(int connection, QueuedMessage mail, SendResult said) {
        for (Duration wait = route.tryAcquire(connection); !wait.isZero(); wait = route.tryAcquire(connection)) {
            now = now.plus(wait);
        }
        String recipient = mail.queue.recipient;
        return route.judge(connection, List.of(mail), SendAttempt.of(null, List.of(recipient), said))
                .answer(recipient)
                .verdict();
    }

    private static QueuedMessage mailTo(String recipient) {
        return new QueuedMessage.Single(
                new RecipientQueue(recipient, ConnectionsTest.LIMITS),
                0,
                SampleNotices.ended(recipient, SampleNotices.completed(1)),
                List.of());
    }
}
