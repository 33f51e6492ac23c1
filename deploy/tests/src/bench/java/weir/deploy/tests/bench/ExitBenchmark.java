package weir.deploy.tests.bench;

import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Limit.format;

import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/**
 * Thousands of jobs end at once, and each asks for mail. Their rows are put straight into the lab's database and their
 * series into Prometheus; the hook, slurmdbd, MariaDB, Prometheus and the SMTP server are real.
 */
final class MassExit {
    private static final int SAMPLE = 50;
    private static final int RUN_SECONDS = 300;

    /** Two at a time, as slurmctld would run them on two cores. */
    private static final String HOOKS = """
            export SLURM_CLUSTER_NAME=lab SLURM_JOB_NAME=sim SLURM_JOB_MAIL_TYPE=Ended SLURM_JOB_STATE=COMPLETED SLURM_JOB_END_TIME=$2
            for first in 1 2; do
              for ((job = first; job <= $1; job += 2)); do
                SLURM_JOB_ID=$job "$0" -s "Slurm Job_id=$job Name=sim Ended, Run time 00:05:00, COMPLETED, ExitCode 0" "user$((job % 100))@example.org"
              done &
            done
            wait
            """;

    /** What a site's mail program does today, in Python as those are, but without their five seconds of sleep. */
    private static final String PER_JOB = """
            import json, smtplib, subprocess, sys, urllib.parse, urllib.request
            job, prometheus, port, end = sys.argv[1:]
            text = subprocess.run(["sacct", "-P", "-j", job], capture_output=True, text=True, check=True).stdout
            for metric in "cpus", "cpu_total_seconds", "memory_total_bytes", "memory_rss_bytes":
                query = f'max_over_time(cgroup_{metric}{{cluster="lab",jobid="{job}"}}[300s])'
                url = prometheus + "/api/v1/query?" + urllib.parse.urlencode({"query": query, "time": end})
                text += str(json.load(urllib.request.urlopen(url))["data"]["result"][0]["value"])
            with smtplib.SMTP("127.0.0.1", int(port), "localhost") as smtp:
                smtp.sendmail("slurm@example.org", "user@example.org", "Subject: ended\\n\\n" + text)
            """;

    private MassExit() {}

    static void measure(int jobs, Consumer<Limit> table) throws IOException, InterruptedException {
        long end = Instant.now().getEpochSecond() - 60;
        var series = new JobSeries(Lab.CLUSTER, 30);
        for (int job = 1; job <= jobs; job++) {
            series.node(job, "c1", end - RUN_SECONDS, end, 1L << 30);
        }
        var mails = new AtomicInteger();
        try (var lab = Lab.create().start();
                var prometheus =
                        TestPrometheus.create().load(series.openMetrics()).start();
                var smtp = SmtpServer.start();
                var weir = TestWeir.create()) {
            insertRows(lab, jobs, end);
            smtp.onMail(mail -> mails.incrementAndGet());

            long started = System.nanoTime();
            for (int job = 1; job <= SAMPLE; job++) {
                Shell.run(
                                lab.environment(),
                                List.of(
                                        "/usr/bin/python3",
                                        "-c",
                                        PER_JOB,
                                        "" + job,
                                        prometheus.url(),
                                        "" + smtp.port(),
                                        "" + end))
                        .checked();
            }
            double today = Limit.secondsSince(started) / SAMPLE * jobs;

            var settings = LabDrain.database(lab);
            settings.putAll(smtp.settings());
            settings.putAll(Map.of(
                    "prometheus.url",
                    prometheus.url(),
                    "prometheus.rate",
                    "10000/s",
                    "accounting.rate",
                    "10000/s",
                    "accounting.poll",
                    false,
                    "mail.rate",
                    "10000/s",
                    "mail.deadline",
                    "1h",
                    "stats.window",
                    "1s"));
            try (var daemon = new Daemon(weir, settings)) {
                started = System.nanoTime();
                Shell.run(
                                Map.of("WEIR_SPOOL", weir.spoolDir().toString()),
                                List.of(
                                        "/bin/bash",
                                        "-c",
                                        HOOKS,
                                        Checkout.path("deploy/hooks/weir-hook").toString(),
                                        "" + jobs,
                                        "" + end))
                        .checked();
                double hooks = Limit.secondsSince(started);
                await().atMost(Daemon.PATIENCE)
                        .pollInterval(Duration.ofMillis(100))
                        .until(() -> mails.get() >= SAMPLE + jobs);
                double took = Limit.secondsSince(started);
                System.err.println(format(
                        "The hooks ran for %.1f s. Weir used %.0f s of CPU with its start, and at most %d MB.",
                        hooks, daemon.cpuSeconds(), daemon.peakMegabytes()));
                table.accept(new Limit(
                        format("%,d jobs end at once: first hook to last mail", jobs),
                        format("%.0f s", took),
                        format("a process per job, %,.0f s", today),
                        format("%.1f× faster", today / took),
                        "at least 20×",
                        today >= 20 * took));
                System.err.println(format(
                        "With accounting, statistics and write-back on, it then idled at %.1f%% of a core and %d MB.",
                        daemon.idleCpu(), daemon.residentMegabytes()));
            }
        }
    }

    private static void insertRows(Lab lab, int jobs, long end) {
        lab.sql(format("""
                SET sql_mode = '';
                INSERT INTO lab_job_table (job_db_inx, id_job, job_name, account, id_assoc, id_qos, id_user, `partition`, state, flags,
                    het_job_offset, kill_requid, timelimit, time_submit, time_eligible, time_start, time_end, nodelist, nodes_alloc, cpus_req, tres_alloc, tres_req)
                  SELECT seq, seq, 'sim', 'physics', 4, 1, 0, 'cpu', 3, 16, 4294967294, NULL, 10, %2$d, %2$d, %2$d, %3$d, 'c1', 1, 4, '1=4,2=8192,4=1', '1=4,2=8192,4=1'
                  FROM seq_1_to_%1$d;
                INSERT INTO lab_step_table (job_db_inx, id_step, step_name, state, nodelist, nodes_alloc, task_cnt, time_start, time_end, user_sec,
                    tres_alloc, tres_usage_in_max, tres_usage_in_tot)
                  SELECT seq, -5, 'batch', 3, 'c1', 1, 1, %2$d, %3$d, 600, '1=4,2=8192,4=1', '2=1073741824', '2=1073741824' FROM seq_1_to_%1$d;
                """, jobs, end - RUN_SECONDS, end));
    }
}
