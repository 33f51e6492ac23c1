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
                again = scheduler.defer(scheduler.take(now, true).get(0), "450 later", now);
            }
        }

        assertThat(tries).containsExactly(0L, 2L, 6L, 14L, 30L, 60L);
    }

    @Test
    void messageThatIsAlwaysRefusedLetsItsRecipientsOthersPass() {
        Outgoing poison = add(1, "ada");
        add(1, "ada");
        for (int attempt = 0; attempt < 3; attempt++) {
            scheduler.defer(scheduler.take(now, true).get(0), "451 cannot scan it", now);
            now = now.plusSeconds(10);
        }

        assertThat(scheduler.waiting(Set.of(poison.getId()), now))
                .containsExactly(new QueuePosition(poison.getId(), "ada", false, 1, null, "451 cannot scan it"));
    }

    @Test
    void outboxIsHeldAtTheOldestOpenNotice() {
        add(1, "ada");
        add(1, "bo", "cy");
        add(1, "di");
        scheduler.settle(scheduler.take(now, true).get(0), true, now);
        List<QueuedMessage> shared = scheduler.take(now, true);
        scheduler.settle(shared.get(0), true, now);
        scheduler.defer(shared.get(1), "450 later", now);

        assertThat(drain()).containsExactly("di");
        assertThat(finished).containsExactly(0L, 2L);
    }

    @Test
    void digestGoesEarlyRatherThanMemoryRunningOut() {
        scheduler = scheduler(1, 10 * QueuedMessage.Bundle.BYTES_PER_MENTION);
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
                    receipts.takeSeal(member.getId(), "ada").orElseThrow(),
                    now);
        }
        add(5, "ada");

        var bundle = (QueuedMessage.Bundle) scheduler.take(now, true).get(0);
        assertThat(bundle.sealed).isTrue();
        assertThat(bundle.digest())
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

        assertThat(receipts.takeSeal(member.getId(), "ada")).isEmpty();
        assertThat(receipts.isNew(member.getId(), "ada")).isFalse();
        assertThat(receipts.isNew(member.getId(), "bo")).isTrue();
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
            for (QueuedMessage queued : scheduler.take(now, true)) {
                sent.add(queued.queue.recipient
                        + (queued instanceof QueuedMessage.Bundle bundle
                                ? " digest of " + bundle.mentions.size()
                                : ""));
                scheduler.settle(queued, true, now);
            }
        }
        return sent;
    }
}
