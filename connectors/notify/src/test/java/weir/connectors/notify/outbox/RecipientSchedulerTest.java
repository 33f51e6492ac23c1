package weir.connectors.notify.outbox;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.connectors.notify.outbox.SampleNotices.completed;
import static weir.connectors.notify.outbox.SampleNotices.ended;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.schemas.avro.Delivery;
import weir.schemas.avro.Outgoing;

class RecipientSchedulerTest {
    private static final Duration WINDOW = Duration.ofMinutes(10);

    private static final SendResult SENT = new SendResult(SendResult.Verdict.ACCEPTED, "250 Ok");

    private final List<Long> finished = new ArrayList<>();
    private RecipientScheduler scheduler = scheduler(3, 1 << 20);
    private Instant now = Instant.ofEpochSecond(SampleNotices.SUBMITTED);
    private long offset;

    @Test
    void recipientsTakeTurns() {
        add(3, "ada");
        add(1, "bo");
        add(2, "cy");

        assertThat(drain()).containsExactly("ada", "bo", "cy", "ada", "cy", "ada");
    }

    @Test
    void floodFoldsIntoOneDigestForEachWindow() {
        add(10, "ada");
        assertThat(drain()).containsExactly("ada", "ada", "ada");

        now = now.plusSeconds(10);
        assertThat(drain()).containsExactly("ada digest of 7");

        add(5, "ada");
        now = now.plus(WINDOW).minusSeconds(1);
        assertThat(drain()).isEmpty();
        now = now.plusSeconds(1);
        assertThat(drain()).containsExactly("ada digest of 5");

        add(1, "ada");
        assertThat(drain()).containsExactly("ada");
        assertThat(finished).doesNotHaveDuplicates().hasSize(16);
    }

    @Test
    void floodThatNeverPausesStillGetsItsDigest() {
        var sent = new ArrayList<String>();
        for (int second = 0; second < 1300; second++) {
            add(1, "ada");
            sent.addAll(drain());
            now = now.plusSeconds(1);
        }

        assertThat(Collections.frequency(sent, "ada")).isEqualTo(9);
        assertThat(sent).filteredOn(message -> message.contains("digest")).hasSize(2);
    }

    @Test
    void endOfALongOutageIsNoFlood() {
        for (int hour = 0; hour < 24; hour++) {
            add(2, "ada");
            now = now.plusSeconds(3600);
        }

        assertThat(drain()).containsExactlyInAnyOrder("ada", "ada", "ada", "ada digest of 45");
    }

    @Test
    void mailFromBeforeARestartCountsTowardsTheThreshold() {
        scheduler.remember("ada", false, now.minusSeconds(5));
        scheduler.remember("ada", false, now.minusSeconds(4));

        add(4, "ada");

        assertThat(drain()).containsExactly("ada");
    }

    @Test
    void retriesComeEverLaterAndInTheEndStop() {
        add(1, "ada");
        Instant start = now;
        var tries = new ArrayList<Long>();

        for (boolean again = true; again; now = now.plusSeconds(1)) {
            if (scheduler.hasReady(now)) {
                tries.add(Duration.between(start, now).toSeconds());
                again = scheduler.defer(scheduler.take(now).get(0), later("450 later"), now);
            }
        }

        assertThat(tries).containsExactly(0L, 2L, 6L, 14L, 30L, 60L);
    }

    @Test
    void messageThatIsAlwaysRefusedLetsItsRecipientsOthersPass() {
        Outgoing refused = add(1, "ada");
        add(1, "ada");
        for (int attempt = 0; attempt < 3; attempt++) {
            scheduler.defer(scheduler.take(now).get(0), later("451 cannot scan it"), now);
            now = now.plusSeconds(10);
        }

        assertThat(scheduler.waiting(Set.of(refused.getId()), now))
                .containsExactly(new QueuePosition(refused.getId(), "ada", false, 1, 1, null, "451 cannot scan it"));
    }

    @Test
    void outboxIsHeldAtTheOldestOpenNotice() {
        add(1, "ada");
        add(1, "bo", "cy");
        add(1, "di");
        scheduler.settle(scheduler.take(now).get(0), SENT, now);
        List<QueuedMessage> shared = scheduler.take(now);
        scheduler.settle(shared.get(0), SENT, now);
        scheduler.defer(shared.get(1), later("450 later"), now);

        assertThat(drain()).containsExactly("di");
        assertThat(finished).containsExactly(0L, 2L);
    }

    @Test
    void digestGoesEarlyRatherThanMemoryRunningOut() {
        scheduler = scheduler(1, 10 * QueuedMessage.PendingDigest.BYTES_PER_ENTRY);
        add(11, "ada");

        assertThat(scheduler.isFull()).isTrue();
        assertThat(drain()).containsExactly("ada", "ada digest of 10");
        assertThat(scheduler.isFull()).isFalse();
    }

    @Test
    void digestInFlightAtACrashIsPutTogetherAgainUnchanged() {
        List<Outgoing> members = List.of(ended("ada", completed(1)), ended("ada", completed(2)));
        var receipts = new Receipts(sink -> members.forEach(member -> sink.accept(digested(member))));

        for (Outgoing member : members) {
            assertThat(scheduler.hasReady(now)).isFalse();
            scheduler.regroup(
                    offset++,
                    member,
                    "ada",
                    receipts.takeUnfinished(member.getId(), "ada").orElseThrow(),
                    now);
        }
        add(5, "ada");

        var pending = (QueuedMessage.PendingDigest) scheduler.take(now).get(0);
        assertThat(pending.recorded).isTrue();
        assertThat(pending.digest())
                .isEqualTo(new Digest(
                        "<digest>", "ada", members.stream().map(DigestEntry::of).toList()));
    }

    @Test
    void membersOfADigestThatHasItsReceiptAreDone() {
        Outgoing member = ended("ada", completed(1));
        Delivery digest = Delivery.newBuilder(digested(member))
                .setMessageId("<digest>")
                .setOutgoingId("<digest>")
                .setOutcome("sent")
                .setDigestId(null)
                .build();

        var receipts = new Receipts(sink -> List.of(digested(member), digest).forEach(sink));

        assertThat(receipts.takeUnfinished(member.getId(), "ada")).isEmpty();
        assertThat(receipts.isNew(member.getId(), "ada")).isFalse();
        assertThat(receipts.isNew(member.getId(), "bo")).isTrue();
    }

    @Test
    void recipientWithAMessageInFlightGetsNoOther() {
        add(2, "ada");
        add(1, "bo");
        QueuedMessage first = scheduler.take(now).get(0);
        assertThat(scheduler.take(now).get(0).queue.recipient).isEqualTo("bo");
        assertThat(scheduler.hasReady(now)).isFalse();
        scheduler.putBack(first);
        assertThat(scheduler.take(now)).containsExactly(first);
    }

    @Test
    void sharedMailOvertakesNothingAndGoesAsOneUnlessARecipientIsFarBehind() {

        scheduler = scheduler(0, 1 << 20);
        add(2, "bo");
        add(1, "ada", "bo");
        add(20, "cy");
        add(1, "di", "cy");
        var sent = new ArrayList<String>();
        while (scheduler.hasReady(now)) {
            List<QueuedMessage> messages = scheduler.take(now);
            sent.add(messages.get(0).offsets().get(0) + " "
                    + messages.stream().map(it -> it.queue.recipient).toList());
            messages.forEach(it -> scheduler.settle(it, SENT, now));
        }
        assertThat(sent)
                .containsSubsequence("0 [bo]", "1 [bo]", "2 [ada, bo]")
                .containsSubsequence("23 [di]", "4 [cy]", "22 [cy]", "23 [cy]")
                .hasSize(25);
    }

    @Test
    void recipientRestsAsLongAsItsServerAsksAndKeepsItsOrder() {
        Outgoing first = add(1, "chat");
        add(1, "chat");
        var limited = new SendResult(SendResult.Verdict.DEFERRED, "HTTP 429", SendResult.Blame.ROUTE)
                .thenRest(Duration.ofSeconds(15));
        for (int attempt = 0; attempt < 3; attempt++) {
            scheduler.defer(scheduler.take(now).get(0), limited, now);
            assertThat(scheduler.hasReady(now.plusSeconds(14))).isFalse();
            now = now.plusSeconds(15);
        }
        var next = (QueuedMessage.Single) scheduler.take(now).get(0);
        assertThat(next.outgoingId).isEqualTo(first.getId());
        scheduler.settle(next, SENT.thenRest(Duration.ofSeconds(1)), now);
        assertThat(scheduler.hasReady(now.plusMillis(999))).isFalse();
        assertThat(scheduler.hasReady(now.plusSeconds(1))).isTrue();
    }

    @Test
    void outageDoesNotCountTowardsGivingUp() {
        add(1, "ada");
        scheduler.defer(scheduler.take(now).get(0), later("450 later"), now);
        now = now.plus(Duration.ofDays(5));
        scheduler.putBack(scheduler.take(now).get(0));
        assertThat(scheduler.defer(scheduler.take(now).get(0), later("450 later"), now))
                .isTrue();
    }

    @Test
    void placeInTheQueueCountsEverybodysMailThatGoesFirst() {
        scheduler = scheduler(0, 1 << 26);
        Outgoing last = null;
        for (int user = 0; user < 30; user++) {
            Outgoing added = add(user == 7 ? 92 : user * 7 + 1, "user" + user);
            last = user == 7 ? added : last;
        }
        QueuePosition position = scheduler.waiting(Set.of(last.getId()), now).get(0);
        assertThat(position.ahead()).isEqualTo(91);
        assertThat(position.aheadInAll())
                .isEqualTo(drain().lastIndexOf("user7"))
                .isGreaterThan(2000);
    }

    private static SendResult later(String answer) {
        return new SendResult(SendResult.Verdict.DEFERRED, answer);
    }

    private static Delivery digested(Outgoing member) {
        return Delivery.newBuilder()
                .setMessageId(MessageIds.ofOutgoing(member.getId()))
                .setOutgoingId(member.getId())
                .setKind("mail")
                .setCluster("lab")
                .setJobId(1)
                .setOutcome("digested")
                .setDeliveredTime(0)
                .setRecipient("ada")
                .setDigestId("<digest>")
                .build();
    }

    private RecipientScheduler scheduler(int threshold, long memory) {
        var retry = new Backoff(Duration.ofSeconds(2), Duration.ofSeconds(30));
        return new RecipientScheduler(
                new OutboxSettings(
                        Rate.perSecond(10),
                        threshold,
                        WINDOW,
                        Duration.ofSeconds(10),
                        retry,
                        Duration.ofMinutes(1),
                        memory),
                true,
                finished::add);
    }

    private Outgoing add(int count, String... recipients) {
        Outgoing outgoing = null;
        for (int i = 0; i < count; i++) {
            outgoing = ended(String.join(",", recipients), completed(offset + 1));
            scheduler.add(offset++, outgoing, List.of(recipients), recipient -> true, now);
        }
        return outgoing;
    }

    private List<String> drain() {
        var sent = new ArrayList<String>();
        while (scheduler.hasReady(now)) {
            for (QueuedMessage queued : scheduler.take(now)) {
                sent.add(queued.queue.recipient
                        + (queued instanceof QueuedMessage.PendingDigest pending
                                ? " digest of " + pending.entries.size()
                                : ""));
                scheduler.settle(queued, SENT, now);
            }
        }
        return sent;
    }
}
