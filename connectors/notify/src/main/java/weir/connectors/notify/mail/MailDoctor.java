package weir.connectors.notify.mail;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import weir.connectors.runtime.status.Findings;

/** Checks the way that mail takes. */
public final class MailDoctor {
    private MailDoctor() {}

    public static void examine(MailFactory mail, Findings findings) {
        Optional<SmtpRoute> smtp = mail.smtp();
        Optional<Path> sendmail = mail.settings().sendmail();
        if (smtp.isPresent()) {
            smtp.get()
                    .check()
                    .ifPresentOrElse(
                            problem -> findings.fault(
                                    "mail",
                                    problem,
                                    "Check the keys under mail.smtp. Until then mail waits in the outbox."),
                            () -> findings.ok(
                                    "mail",
                                    smtp.get().describe() + " answers; \"weir mail test ADDRESS\" sends a mail"));
        } else if (sendmail.isEmpty()) {
            findings.warning(
                    "mail",
                    "no mail server is set, so mail goes to .eml files in the data directory",
                    "Set mail.smtp.host or mail.sendmail.");
        } else if (Files.isExecutable(sendmail.get())) {
            findings.ok("mail", "handed to " + sendmail.get());
        } else {
            findings.fault(
                    "mail",
                    sendmail.get() + " cannot be run",
                    "Install a mailer, or give its whole path in mail.sendmail.");
        }
    }
}
