package weir.connectors.notify.mail;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.connectors.notify.outbox.SendResult.Blame;

class SmtpReplyTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            ROUTE   | 550-5.4.5 Daily user sending limit exceeded.
            ROUTE   | 550 5.4.5 try tomorrow
            ROUTE   | 550 Daily sending quota exceeded
            ROUTE   | 504 5.5.2 <ctl>: Helo command rejected: need fully-qualified hostname
            ROUTE   | 450 4.7.1 <ctl.cluster>: Helo command rejected: Host not found
            ROUTE   | 553 5.7.1 <slurm@ctl>: Sender address rejected: not owned by user weir
            ROUTE   | 550 5.1.0 <slurm@ctl>: Sender address rejected: User unknown in local recipient table
            ROUTE   | 554 5.7.1 <unknown[192.0.2.1]>: Client host rejected: Access denied
            ROUTE   | 554 5.7.1 Service unavailable; Client host [192.0.2.1] blocked using a.list
            ROUTE   | 550 Sender verify failed
            ROUTE   | 554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceededException
            ROUTE   | 550 5.7.60 SMTP; Client does not have permissions to send as this sender
            ROUTE   | 550 5.1.8 Access denied, bad outbound sender
            ROUTE   | 421 4.4.2 Message submission rate for this client has exceeded the configured limit
            ROUTE   | 432 4.3.2 Concurrent connections limit exceeded
            ROUTE   | 454 Throttling failure: Daily message quota exceeded
            ROUTE   | 530 5.7.0 Must issue a STARTTLS command first
            MESSAGE | 550 5.1.1 <ada@example.org>: Recipient address rejected: User unknown
            MESSAGE | 550 <helo@example.org>: no such user
            MESSAGE | 550 no mailbox sender-rejected@example.org
            MESSAGE | 552 5.2.2 Over the daily quota
            MESSAGE | 552 5.3.4 Message size exceeds fixed limit
            MESSAGE | 450 4.2.0 <ada@example.org>: Recipient address rejected: Greylisted
            UNCLEAR | 554 5.7.1 <ada@example.net>: Relay access denied
            UNCLEAR | 454 4.7.1 <ada@example.net>: Relay access denied
            UNCLEAR | 554 5.7.1 Rejected by policy
            """)
    void refusalIsOfTheRouteOrOfOneMessageByItsStatusAndWords(Blame blame, String reply) {
        assertThat(new SmtpReply(Integer.parseInt(reply.substring(0, 3)), reply).blame())
                .isEqualTo(blame);
    }
}
