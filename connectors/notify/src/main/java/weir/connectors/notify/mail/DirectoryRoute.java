package weir.connectors.notify.mail;

import jakarta.mail.MessagingException;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import weir.connectors.notify.outbox.SendResult;
import weir.connectors.notify.outbox.SendResult.Verdict;

/** Writes each mail to an .eml file. The name follows from the Message-ID, so a repeat replaces the first. */
public record DirectoryRoute(Path directory) implements MailRoute {
    @Override
    public Map<String, SendResult> deliver(MimeMessage message, List<String> addresses) {
        try {
            String job = message.getHeader("X-Slurm-Job-Id", null);
            String type = message.getHeader("X-Slurm-Mail-Type", null).toLowerCase(Locale.ROOT);
            String hash = message.getMessageID().replaceAll(".*?\\.(\\w{12}).*", "$1");
            String name = (job == null ? "" : job + "-") + type + "-" + hash + ".eml";
            Files.createDirectories(
                    directory, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
            Path draft = Files.write(directory.resolve("." + name + ".tmp"), Mime.bytes(message));
            Path file = Files.move(draft, directory.resolve(name), StandardCopyOption.ATOMIC_MOVE);
            return MailRoute.forAll(
                    addresses,
                    new SendResult(Verdict.ACCEPTED, "written to " + file + ", because no mail server is configured"));
        } catch (IOException | MessagingException e) {
            return MailRoute.forAll(
                    addresses,
                    new SendResult(Verdict.UNREACHABLE, "cannot write to " + directory + ": " + e.getMessage()));
        }
    }

    @Override
    public String describe() {
        return ".eml files in " + directory;
    }
}
