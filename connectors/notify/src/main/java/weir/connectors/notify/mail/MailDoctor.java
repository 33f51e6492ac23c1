package weir.connectors.notify.mail;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.status.Findings;

/** Checks that mail can be sent. */
public final class MailDoctor {
    private MailDoctor() {}

    public static void examine(MailFactory mail, Findings findings) {
        Optional<SmtpRoute> smtp = mail.smtp();
        Optional<Path> sendmail = mail.settings().sendmail();
        if (smtp.isPresent()) {
            examine(smtp.get(), mail, findings);
        } else if (sendmail.isEmpty()) {
            findings.warning(
                    "mail",
                    "no mail server is set, so mail goes to .eml files in the data directory",
                    "Set mail.smtp.host or mail.sendmail.");
        } else if (Files.isExecutable(sendmail.get())) {
            examine(sendmail.get(), findings);
        } else {
            findings.fault(
                    "mail",
                    sendmail.get() + " cannot be run",
                    "Install a mailer, or give its whole path in mail.sendmail.");
        }
    }

    private static void examine(SmtpRoute smtp, MailFactory mail, Findings findings) {
        String address = mail.sender().replaceFirst("@.*", "@") + mail.domain();
        SendResult answer = smtp.check(address);
        if (answer.verdict() == SendResult.Verdict.REFUSED && answer.blame() == SendResult.Blame.MESSAGE) {
            // The sender need not have a mailbox. The postmaster has one, but some servers let anybody write to it.
            address = "postmaster@" + mail.domain();
            answer = smtp.check(address);
        }
        String refusal = smtp.describe() + " would refuse a mail to " + address + ": " + answer.detail();
        if (answer.verdict() == SendResult.Verdict.ACCEPTED) {
            findings.ok(
                    "mail",
                    smtp.describe() + " would take a mail to " + address + "; \"weir mail test ADDRESS\" sends one");
        } else if (answer.verdict() == SendResult.Verdict.UNREACHABLE || answer.blame() == SendResult.Blame.ROUTE) {
            findings.fault(
                    "mail",
                    answer.detail(),
                    "Check mail.from and the keys under mail.smtp. Until then mail waits in the outbox.");
        } else if (answer.verdict() == SendResult.Verdict.REFUSED && answer.blame() == SendResult.Blame.UNCLEAR) {
            findings.fault(
                    "mail",
                    refusal,
                    "Have the server relay for this host, or set mail.smtp.user; and check mail.domain.");
        } else {
            findings.warning(
                    "mail", refusal, "Check mail.domain, and try a user's address with \"weir mail test ADDRESS\".");
        }
    }

    /** The doctor runs outside the service's sandbox, so it goes by what the service is likely to meet. */
    private static void examine(Path sendmail, Findings findings) {
        if (SendmailSandbox.setIdProgram(sendmail).isPresent()
                || SendmailSandbox.confinesThisProcess()
                || Installation.isPackaged()) {
            findings.warning("mail", SendmailSandbox.problem(sendmail), SendmailSandbox.REMEDY);
        } else {
            findings.ok("mail", "handed to " + sendmail);
        }
    }
}
