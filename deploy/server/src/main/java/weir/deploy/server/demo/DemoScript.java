package weir.deploy.server.demo;

import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import jakarta.mail.MessagingException;
import jakarta.mail.Multipart;
import jakarta.mail.Part;
import jakarta.mail.Session;
import jakarta.mail.internet.MimeMessage;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.CallFiles;
import weir.deploy.cli.ClientMain;
import weir.deploy.server.service.Service;

/** Feeds the recording to a running Weir, and tells what came of it. Every figure is counted as it happens. */
record DemoScript(Service service, DemoRecording recording, RecordedAccounting accounting, Terminal terminal) {
    private static final Duration PATIENCE = Duration.ofMinutes(3);
    private static final String SHOWN_JOBS = "1,2,3,5,7,8,10,12,13,14,16,35";
    private static final String SHOWN_MAIL = "2-ended-*.eml";
    private static final String COLUMNS = "JobID%10,JobName%9,User%6,State%17,Elapsed,NCPUS%5,CPUEff,MemEff";

    void give() throws IOException, InterruptedException {
        terminal.err()
                .println("Playing " + recording.calls().size() + " hook calls and "
                        + recording.flood().size() + " slurmdbd messages...");
        for (Call call : recording.calls()) {
            CallFiles.write(call, service.config().spool().dir());
        }
        recording.flood().forEach(service.log()::append);
        service.log().flush();
        long mails = recording.calls().stream().filter(Call::isMail).count();
        awaitReceipts(mails);
        if (!service.ledger().awaitFolded(PATIENCE)) {
            throw new Failure("the ledger did not catch up");
        }
        service.index().orElseThrow().awaitCaughtUp(PATIENCE);

        showJobs();
        showMail(mails);
        showSavings();
    }

    private void awaitReceipts(long expected) {
        long deadline = System.nanoTime() + PATIENCE.toNanos();
        var received = new HashSet<String>();
        try (var receipts = service.log().reader(service.log().topics().deliveries(), Map.of())) {
            while (received.size() < expected) {
                receipts.poll(100, Duration.ofMillis(200)).stream()
                        .filter(receipt -> receipt.value() != null
                                && DemoRecording.CLUSTER.equals(receipt.value().getCluster()))
                        .forEach(receipt -> received.add(receipt.key()));
                if (System.nanoTime() > deadline) {
                    throw new Failure("only " + received.size() + " of " + expected + " mails were delivered");
                }
            }
        }
    }

    private void showJobs() {
        heading("Some of the jobs: weir jobs -a -X -D -j " + SHOWN_JOBS);
        int exit = ClientMain.run(
                terminal,
                "jobs",
                "--url",
                service.url().toString(),
                "-M",
                DemoRecording.CLUSTER,
                "-a",
                "-X",
                "-D",
                "-j",
                SHOWN_JOBS,
                "-o",
                COLUMNS);
        if (exit != 0) {
            throw new Failure("weir jobs failed");
        }
    }

    private void showMail(long mails) throws IOException {
        heading("One of the " + mails + " mails");
        Path file;
        try (var matches = Files.newDirectoryStream(service.dataDir().resolve("mail"), SHOWN_MAIL)) {
            file = matches.iterator().next();
        }
        try (var in = Files.newInputStream(file)) {
            var mail = new MimeMessage(Session.getInstance(new Properties()), in);
            terminal.out()
                    .printf(
                            "To: %s%nSubject: %s%n%n%s%n",
                            mail.getHeader("To", ", "),
                            mail.getSubject(),
                            plainText(mail).replace("\r", "").stripTrailing());
        } catch (MessagingException e) {
            throw new IOException("cannot read " + file, e);
        }
    }

    private static String plainText(Part part) throws IOException, MessagingException {
        return part.getContent() instanceof Multipart parts
                ? plainText(parts.getBodyPart(0))
                : part.getContent().toString();
    }

    private void showSavings() {
        long perJob = recording.calls().stream()
                .filter(call -> !call.isMail()
                        || List.of("Ended", "Failed", "Requeued")
                                .contains(call.env().getOrDefault("SLURM_JOB_MAIL_TYPE", "")))
                .count();
        long redundant = jobStarts("redundant");
        heading("What Slurm was spared");
        terminal.out()
                .printf(
                        "Accounting queries: %d, where one sacct for each epilog and end mail makes %d. Lookups saved: %d.%n",
                        accounting.queries(), perJob, perJob - accounting.queries());
        terminal.out()
                .printf(
                        "DBD_JOB_START flood: %d of %d messages were redundant, and went no further than the ledger.%n",
                        redundant, redundant + jobStarts("applied"));
    }

    private long jobStarts(String outcome) {
        return (long) service.monitoring().registry().scrape(name -> name.startsWith("weir_job_start_updates")).stream()
                .flatMap(series -> ((CounterSnapshot) series).getDataPoints().stream())
                .filter(point -> outcome.equals(point.getLabels().get("outcome")))
                .mapToDouble(CounterSnapshot.CounterDataPointSnapshot::getValue)
                .sum();
    }

    private void heading(String text) {
        terminal.out().printf("%n== %s%n%n", text);
    }
}
