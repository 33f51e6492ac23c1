package weir.connectors.notify.mail;

import static weir.connectors.notify.outbox.SampleNotices.SUBMITTED;
import static weir.connectors.notify.outbox.SampleNotices.completed;
import static weir.connectors.notify.outbox.SampleNotices.notice;
import static weir.connectors.notify.outbox.SampleNotices.task;

import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.ZoneId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.LongStream;
import weir.connectors.notify.outbox.AlertNotices;
import weir.connectors.notify.outbox.Digest;
import weir.connectors.notify.outbox.DigestEntry;
import weir.connectors.notify.outbox.SampleNotices;
import weir.schemas.avro.ArrayDigest;
import weir.schemas.avro.Gap;
import weir.schemas.avro.MailType;
import weir.schemas.avro.Notice;
import weir.schemas.avro.Spread;
import weir.schemas.avro.TaskCause;
import weir.schemas.avro.TaskOutcome;
import weir.schemas.testing.Captures;
import weir.streams.views.report.Reporter;

/** Mails about made-up jobs, to look at after changing a template. Give it a directory to write them to. */
final class MailGallery {
    static final MailComposer COMPOSER = new MailComposer(
            new Templates(Map.of()),
            Reporter.standard(),
            ZoneId.of("Europe/Oslo"),
            "Research Computing\nhelp@example.org",
            (cluster, jobId, owner) -> Optional.of("https://weir.example.org/jobs/" + cluster + "/" + jobId));

    private static final double GIB = 1L << 30;

    private MailGallery() {}

    public static void main(String[] args) throws IOException, InterruptedException {
        Path directory = Files.createDirectories(Path.of(args[0]));
        Map<String, ComposedMail> mails = mails();
        SampleAlerts.of("train-unet")
                .forEach((name, alert) -> mails.put(name, COMPOSER.compose("<id>", AlertNotices.of(alert))));
        for (var mail : mails.entrySet()) {
            Files.writeString(
                    directory.resolve(mail.getKey() + ".html"), mail.getValue().html());
            Files.writeString(
                    directory.resolve(mail.getKey() + ".txt"),
                    mail.getValue().subject() + "\n\n" + mail.getValue().text());
        }
    }

    static Map<String, ComposedMail> mails() throws IOException {
        var mails = new TreeMap<String, ComposedMail>();
        Map.of(
                        "ended",
                        notice(MailType.ENDED, "ada", completed(48_213)),
                        "failed",
                        failed(),
                        "gpu",
                        gpu(),
                        "array",
                        array(),
                        "late",
                        late(),
                        "het",
                        het())
                .forEach((name, notice) -> mails.put(name, COMPOSER.compose("<id>", notice)));
        mails.put("digest", COMPOSER.compose(digest()));
        return mails;
    }

    static Notice failed() {
        return notice(
                MailType.FAILED,
                "ada",
                completed(48_214)
                        .setState("OUT_OF_MEMORY")
                        .setJobName("assemble-contigs")
                        .setExitSignal(125L)
                        .setFailedStepId("1")
                        .setFailedStepName("spades")
                        .setFailedStepState("OUT_OF_MEMORY")
                        .setFailedStepCount(1)
                        .setStdErr("logs/%x-%j.err")
                        .setMemoryUsedBytes(8L << 30)
                        .setMemoryEfficiency(100.0)
                        .setTotalCpuMicros(3_456_000_000L)
                        .setCpuEfficiency(24.0));
    }

    static Notice gpu() throws IOException {
        var json = new ObjectMapper();
        var recorded = json.readTree(Captures.text("jobstats/expected.json")).properties().stream()
                .map(Map.Entry::getValue)
                .filter(job -> job.at("/json/gpus").asInt() > 1)
                .findFirst()
                .orElseThrow();
        long seconds = recorded.at("/json/total_time").asLong();
        var nodes = recorded.at("/json/nodes");
        return notice(
                MailType.ENDED,
                "ada",
                completed(48_215)
                        .setJobName("train-unet")
                        .setPartition("gpu")
                        .setNodeList(String.join(
                                ",",
                                nodes.properties().stream()
                                        .map(Map.Entry::getKey)
                                        .toList()))
                        .setNodes((long) nodes.size())
                        .setCpus(nodes.findValues("cpus").stream()
                                .mapToLong(value -> value.asLong())
                                .sum())
                        .setMemoryBytes(nodes.findValues("total_memory").stream()
                                .mapToLong(value -> value.asLong())
                                .sum())
                        .setGpus(recorded.at("/json/gpus").asLong())
                        .setElapsedSeconds(seconds)
                        .setEndTime(SUBMITTED + 300 + seconds)
                        .setStatsSummary(recorded.get("admin_comment").asText()));
    }

    static Notice array() {
        Notice notice = notice(
                MailType.FAILED, "ada", task(48_300, 200).setJobName("sweep").setStdOut("logs/%x_%A_%a.out"));
        notice.getRequest().setArraySummary(true);
        notice.setDigest(ArrayDigest.newBuilder()
                .setArrayJobId(48_300)
                .setTaskCount(200)
                .setStartedCount(200)
                .setOutcomes(List.of(
                        new TaskOutcome("COMPLETED", 188L, "1-16,18-39,48-142,144-198"),
                        new TaskOutcome("TIMEOUT", 8L, "40-47"),
                        new TaskOutcome("FAILED", 4L, "17,143,199-200")))
                .setCauses(List.of(
                        new TaskCause("timed out", 8L, "40-47"),
                        new TaskCause("failed with exit code 139 (SIGSEGV)", 4L, "17,143,199-200")))
                .setFailedTasks("17,40-47,143,199-200")
                .setFirstStartTime(SUBMITTED + 300)
                .setLastEndTime(SUBMITTED + 23_000)
                .setElapsedSeconds(new Spread(200L, 12.0, 2710.0, 2800.0, 5400.0))
                .setMemoryUsedBytes(new Spread(196L, 1.2 * GIB, 3.1 * GIB, 3.3 * GIB, 7.4 * GIB))
                .setCpuEfficiency(new Spread(200L, 8.3, 91.2, 88.0, 98.7))
                .setTimeEfficiency(new Spread(200L, 0.2, 50.2, 51.9, 100.0))
                .build());
        return notice;
    }

    /** Accounting never answered, and no other source spoke. */
    static Notice late() {
        Notice notice = notice(MailType.FAILED, "ada", completed(48_216).setState("FAILED"));
        notice.getRequest()
                .getEnv()
                .putAll(Map.of(
                        "SLURM_JOB_RUN_TIME", "00:12:03",
                        "SLURM_JOB_EXIT_CODE2", "3:0",
                        "SLURM_JOB_NODELIST", "c7",
                        "SLURM_JOB_STDIN", "/dev/null",
                        "SLURM_JOB_WORK_DIR", "/home/ada"));
        notice.setRuns(List.of());
        notice.setMissing(List.of(Gap.ACCOUNTING));
        return notice;
    }

    static Notice het() {
        Notice notice =
                notice(MailType.ENDED, "ada", completed(7003).setHetJobId(7003L).setDisplayId("7003+0"));
        notice.setRuns(List.of(
                notice.getRuns().get(0),
                completed(7004)
                        .setHetJobId(7003L)
                        .setDisplayId("7003+1")
                        .setNodeList("c2")
                        .build()));
        return notice;
    }

    static Digest digest() {
        return new Digest(
                "<id>",
                "ada",
                LongStream.rangeClosed(501, 1002)
                        .mapToObj(id -> id > 1000
                                ? completed(id)
                                : task(50_000, id).setJobName("sweep").setState(id % 100 == 7 ? "FAILED" : "COMPLETED"))
                        .map(run -> DigestEntry.of(SampleNotices.ended("ada", run)))
                        .toList());
    }
}
