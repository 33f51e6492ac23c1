package weir.connectors.notify.mail;

import static weir.streams.views.alerts.FakeSite.BUSY;
import static weir.streams.views.alerts.FakeSite.IDLE;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import weir.schemas.avro.Alert;
import weir.schemas.avro.AlertKind;
import weir.streams.views.alerts.EndedRun;
import weir.streams.views.alerts.FakeSite;
import weir.streams.views.index.SampleRuns;

/** One alert of each kind that is mailed, as the stock rules make them. */
public final class SampleAlerts {
    private SampleAlerts() {}

    /** @param jobName of the job that is cancelled, and of one in the periodic mail */
    public static Map<String, Alert> of(String jobName) throws IOException, InterruptedException {
        Path directory = Files.createTempDirectory("weir-alerts");
        try (var site = new FakeSite(directory)) {
            site.policy("""
                    rules:
                      idle-from-start: {enabled: true, cancel-after: 1h}
                      idle-for-a-while: {enabled: true}
                      gpu-unused: {enabled: true}
                      gpu-low: {enabled: true}
                      serial-on-many-cores: {enabled: true}
                      time-limit-gpu: {enabled: true}
                    mail: {staff: [hpc@example.org]}
                    """);
            site.start(site.job(48_301).setJobName(jobName).setGpus(4L), BUSY, IDLE, IDLE, IDLE);
            for (int task = 1; task <= 3; task++) {
                site.start(
                        SampleRuns.task(site.job(48_310 + task), 48_310, task).setJobName("sweep"),
                        minute -> minute < 30 ? 90 : 0);
            }
            site.runUntil(300);

            long end = FakeSite.MONDAY - 3600;
            site.put(EndedRun.of(20)
                    .gpus(70, 0, 0, 0)
                    .limit(240)
                    .ended(47_001, "alice", end)
                    .setJobName(jobName));
            site.put(EndedRun.of(6.5).gpus(0).ended(47_002, "alice", end).setJobName("preprocess"));
            site.put(EndedRun.of(12)
                    .gpus(9, 11)
                    .limit(120)
                    .ended(47_003, "alice", end)
                    .setJobName("finetune"));
            site.put(EndedRun.of(9).cores(32, 3.1).ended(47_004, "alice", end).setJobName("bootstrap.R"));
            site.put(EndedRun.of(30).gpus(0).ended(47_005, "bob", end));
            List<Alert> round = site.roundAt(9 * 60);
            return Map.of(
                    "idle-warning", site.alerts(AlertKind.WARNED).get(0),
                    "idle-warning-of-several", site.alerts(AlertKind.WARNED).get(1),
                    "idle-cancelled", site.alerts(AlertKind.CANCELLED).get(0),
                    "waste-report", round.get(0),
                    "waste-summary", round.get(2));
        } finally {
            MoreFiles.deleteRecursively(directory, RecursiveDeleteOption.ALLOW_INSECURE);
        }
    }
}
