package weir.deploy.testing;

import java.time.Duration;
import java.time.Instant;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;
import weir.streams.testing.Said;

/** Finished jobs of the cluster "lab" in any number, each of ten minutes on two CPUs, a few hours ago. */
public final class MadeUpJobs {
    public static final long CPU_SECONDS = 1200;

    private final long origin = Instant.now().minus(Duration.ofHours(6)).getEpochSecond() - Said.T0;

    public Event started(long id) {
        return Said.running(id, submit(id), submit(id) + 5, submit(id) + 6, row -> own(id, row));
    }

    public Event ended(long id) {
        return Said.ended(id, submit(id), submit(id) + 5, submit(id) + 605, row -> own(id, row));
    }

    public Event summary(long id) {
        return Said.summary(id, submit(id), submit(id) + 5);
    }

    public MailRequest mail(long id) {
        MailRequest request = Said.mail(MailType.ENDED, id, submit(id) + 605);
        request.setRecipients("user" + id + "@example.org");
        return request;
    }

    private long submit(long id) {
        return origin + id % 7200;
    }

    private static void own(long id, AccountingRow row) {
        row.setUserName("user" + id % 7);
        row.setUid(20_000 + id % 7);
        row.setAccount("group" + id % 3);
        row.setPartition("cpu");
    }
}
