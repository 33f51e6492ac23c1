package weir.connectors.notify.mail;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.stream.Stream;

/** Most mailers queue a mail through a set-ID program, and systemd's sandbox takes that program's privileges away. */
final class SendmailSandbox {
    static final String REMEDY =
            "Set mail.smtp.host to localhost in place of mail.sendmail, which reaches the same mailer.";
    private static final int SET_ID = 06000;

    private SendmailSandbox() {}

    static String problem(Path sendmail) {
        return "mail.sendmail cannot queue mail in the sandbox of the shipped weir.service"
                + setIdProgram(sendmail)
                        .map(program -> ", where NoNewPrivileges disables the set-ID bit of " + program)
                        .orElse(
                                " if it needs a set-ID program, as Postfix needs postdrop: NoNewPrivileges disables those");
    }

    static boolean confinesThisProcess() {
        try {
            return Files.readAllLines(Path.of("/proc/self/status"), ISO_8859_1).contains("NoNewPrivs:\t1");
        } catch (IOException notLinux) {
            return false;
        }
    }

    /** The program itself for Exim and Sendmail, and its helper for Postfix. */
    static Optional<Path> setIdProgram(Path sendmail) {
        return Stream.of(
                        sendmail,
                        sendmail.resolveSibling("postdrop"),
                        sendmail.resolveSibling("../sbin/postdrop").normalize())
                .filter(SendmailSandbox::isSetId)
                .findFirst();
    }

    private static boolean isSetId(Path file) {
        try {
            return ((int) Files.getAttribute(file, "unix:mode") & SET_ID) != 0;
        } catch (IOException missing) {
            return false;
        }
    }
}
