package weir.connectors.notify.mail;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.notify.outbox.SendResult.Verdict;
import weir.connectors.runtime.host.ChildProcess;

/** Hands mail to the host's own sendmail program. */
public record SendmailRoute(Path program, String sender, Duration limit) implements MailRoute {
    private static final int EX_DATAERR = 65;
    private static final int EX_NOUSER = 67;
    private static final int EX_NOHOST = 68;
    private static final int EX_NOPERM = 77;
    private static final int EX_CONFIG = 78;

    /** One call for each address, since an exit code cannot say which of several was refused. */
    @Override
    public Map<String, SendResult> deliver(MimeMessage message, List<String> addresses) {
        byte[] content = new String(Mime.bytes(message), ISO_8859_1)
                .replace("\r\n", "\n")
                .getBytes(ISO_8859_1);
        var answers = new HashMap<String, SendResult>();
        addresses.forEach(address -> answers.put(address, deliver(content, address)));
        return answers;
    }

    @Override
    public String describe() {
        return program.toString();
    }

    private SendResult deliver(byte[] content, String address) {
        var command = new ProcessBuilder(program.toString(), "-i", "-f", sender, "--", address);
        try (var child = ChildProcess.start(command, content)) {
            // To kill sendmail half way would leave open whether the mail went.
            int status = child.awaitUninterruptibly(limit);
            String complaint = program + " exited " + status + ": " + child.complaint();
            return switch (status) {
                case 0 -> new SendResult(Verdict.ACCEPTED, "handed to " + program);
                case EX_DATAERR, EX_NOUSER, EX_NOHOST -> new SendResult(Verdict.REFUSED, complaint);
                case EX_NOPERM, EX_CONFIG -> new SendResult(Verdict.DEFERRED, complaint, SendResult.Blame.ROUTE);
                // It may be the mailer or the address, and only a deferral lets other recipients go on.
                default -> new SendResult(Verdict.DEFERRED, complaint, SendResult.Blame.UNCLEAR);
            };
        } catch (IOException e) {
            return new SendResult(Verdict.UNREACHABLE, String.valueOf(e.getMessage()));
        }
    }
}
