package weir.deploy.tests.bench;

import static com.google.common.base.Preconditions.checkState;
import static org.awaitility.Awaitility.await;
import static weir.deploy.tests.bench.Row.format;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import weir.deploy.tests.testing.JobSeries;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.ReceivedMail;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.SmtpServer;
import weir.deploy.tests.testing.TestPrometheus;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.testing.Checkout;

/**
 * Thousands of jobs end at once, and each asks for mail. Their rows are put straight into the lab's database and their
 * series into Prometheus; the hook, slurmdbd, MariaDB, Prometheus and the SMTP server are real. With its rate limits
 * lifted Weir takes two such bursts, and with the default settings a small one. A size of 0 leaves that part out.
 */
public final class ExitBenchmark {
    /** slurmctld runs so many mail programs at once. */
    private static final int AT_ONCE = 64;

    private static final int BASELINE_ROUNDS = 3;
    private static final int SAMPLED_SECONDS = 300;
    private static final Map<String, Object> LIFTED =
            Map.of("mail.rate", "10000/s", "accounting.rate", "10000/s", "prometheus.rate", "10000/s");

    /** Calls a MailProg for the jobs from $1 to $2, $3 at once. */
    private static final String CALLS = """
            export SLURM_CLUSTER_NAME=lab SLURM_JOB_NAME=sim SLURM_JOB_MAIL_TYPE=Ended SLURM_JOB_STATE=COMPLETED
            for ((first = $1; first < $1 + $3; first++)); do
              for ((job = first; job <= $2; job += $3)); do
                SLURM_JOB_ID=$job "$0" -s "Slurm Job_id=$job Name=sim Ended, Run time 00:05:00, COMPLETED, ExitCode 0" "user$((job % 100))@example.org"
              done &
            done
            wait
            """;

    /** What a site's mail program does today, in Python as those are, but without their five seconds of sleep. */
    private static final String PER_JOB = """
            #!/usr/bin/python3
            import json, smtplib, subprocess, sys, urllib.parse, urllib.request
            from os import environ as env
            job, end = env["SLURM_JOB_ID"], int(env["SLURM_JOB_END_TIME"])
            seconds = end - int(env["SLURM_JOB_START_TIME"])
            text = subprocess.run(["sacct", "-P", "-j", job], capture_output=True, text=True, check=True).stdout
            for metric in "cpus", "cpu_total_seconds", "memory_total_bytes", "memory_rss_bytes":
                query = f'max_over_time(cgroup_{metric}{{cluster="lab",jobid="{job}"}}[{seconds}s])'
                url = env["PROMETHEUS_URL"] + "/api/v1/query?" + urllib.parse.urlencode({"query": query, "time": end})
                text += str(json.load(urllib.request.urlopen(url))["data"]["result"][0]["value"])
            with smtplib.SMTP("127.0.0.1", int(env["SMTP_PORT"]), "localhost") as smtp:
                smtp.sendmail("slurm@example.org", sys.argv[3], f"Subject: {sys.argv[2]}\\n\\n{text}")
            """;

    private final Lab lab;
    private final TestPrometheus prometheus;
    private final SmtpServer smtp;
    private final long start;
    private final Samples baselineSecondsPerJob = new Samples();

    private ExitBenchmark(Lab lab, TestPrometheus prometheus, SmtpServer smtp, long start) {
        this.lab = lab;
        this.prometheus = prometheus;
        this.smtp = smtp;
        this.start = start;
    }

    public static void main(String[] args) throws IOException {
        var arguments = Arguments.of("exit [JOBS [JOBS_BY_DEFAULT [CONNECTIONS]]]", args);
        int jobs = arguments.number(0, 10_000, 0);
        int jobsByDefault = arguments.number(1, 600, 0);
        var lifted = new HashMap<>(LIFTED);
        if (arguments.number(2, 1) > 1) {
            lifted.put("mail.connections", arguments.number(2, 1));
        }
        long start = Instant.now().getEpochSecond() - SAMPLED_SECONDS;
        var series = new JobSeries(Lab.CLUSTER, 30);
        for (int job = 1; job <= Math.max(2 * AT_ONCE, Math.max(2 * jobs, jobsByDefault)); job++) {
            series.node(job, "c1", start, start + SAMPLED_SECONDS, 1L << 30);
        }
        try (var lab = Lab.create().start();
                var prometheus =
                        TestPrometheus.create().load(series.openMetrics()).start();
                var smtp = SmtpServer.start()) {
            var benchmark = new ExitBenchmark(lab, prometheus, smtp, start);
            benchmark.baseline();
            if (jobs > 0) {
                benchmark.throughWeir(lifted, jobs, List.of("just after Weir's start", "a second time"));
            }
            if (jobsByDefault > 0) {
                benchmark.throughWeir(Map.of(), jobsByDefault, List.of("at the default rates"));
            }
        }
    }

    /** It keeps both cores full, so its time grows with the jobs, and a sample will do. */
    private void baseline() throws IOException {
        Path program = Files.writeString(lab.dir().resolve("mail-program"), PER_JOB);
        Files.setAttribute(program, "unix:mode", 0755);
        int sample = 2 * AT_ONCE;
        var environment = endJobs(1, sample);
        environment.putAll(lab.environment());
        environment.putAll(Map.of("PROMETHEUS_URL", prometheus.url(), "SMTP_PORT", Integer.toString(smtp.port())));
        for (int round = 0; round < BASELINE_ROUNDS; round++) {
            smtp.clear();
            long began = System.nanoTime();
            String errors = call(program, 1, sample, environment);
            baselineSecondsPerJob.add(Samples.secondsSince(began) / sample);
            checkState(smtp.mails().size() == sample, "the baseline lost mail: %s", errors);
        }
    }

    private void throughWeir(Map<String, Object> changed, int jobs, List<String> bursts) throws IOException {
        lab.sql("DELETE FROM lab_step_table; DELETE FROM lab_job_table");
        var settings = Daemon.both(changed, lab.sqlSettings());
        settings.putAll(smtp.settings());
        settings.put("prometheus.url", prometheus.url());
        try (var weir = TestWeir.create();
                var daemon = new Daemon(weir, settings)) {
            for (int burst = 0; burst < bursts.size(); burst++) {
                Row row = Row.of("%,d jobs end at once, %s: first hook to last mail", jobs, bursts.get(burst));
                burst(weir, daemon, 1 + burst * jobs, jobs, row.settings(changed));
            }
            Row.of("Peak resident memory with those jobs")
                    .weir("%d MB", daemon.peakMegabytes())
                    .underOneGigabyte(daemon.peakMegabytes())
                    .settings(changed)
                    .print();
        }
    }

    private void burst(TestWeir weir, Daemon daemon, int first, int jobs, Row row) throws IOException {
        var arrived = new AtomicInteger();
        smtp.clear();
        smtp.onMail(mail -> arrived.incrementAndGet());
        double cpu = daemon.cpuSeconds();
        Map<String, Double> threads = daemon.cpuSecondsByThread();
        var environment = endJobs(first, first + jobs - 1);
        environment.put("WEIR_SPOOL", weir.spoolDir().toString());

        double allCpu = machinesCpuSeconds();
        Instant began = Instant.now();
        call(Checkout.path("deploy/hooks/weir-hook"), first, first + jobs - 1, environment);
        double hooks = secondsBetween(began, Instant.now());
        await().atMost(Daemon.PATIENCE).until(() -> arrived.get() >= jobs);
        List<ReceivedMail> mails = smtp.mails();
        double took = secondsBetween(began, mails.get(jobs - 1).time());
        cpu = daemon.cpuSeconds() - cpu;
        System.err.println(
                format("The hooks and the other servers took %.0f s of CPU.", machinesCpuSeconds() - allCpu - cpu));
        System.err.println(format(
                "The hooks ran for %.1f s. The first mail came after %.1f s, and half of them after %.1f s.%n%s",
                hooks,
                secondsBetween(began, mails.get(0).time()),
                secondsBetween(began, mails.get(jobs / 2).time()),
                daemon.busiestThreadsSince(threads)));

        long whole = mails.stream()
                .filter(ExitBenchmark::hasFigures)
                .map(ReceivedMail::jobId)
                .distinct()
                .count();
        double baseline = baselineSecondsPerJob.median() * jobs;
        row.weir("%.0f s, with %.0f s of CPU; %,d mails had their figures", took, cpu, whole)
                .baseline("a process for each job, %d at once, %,.0f s", AT_ONCE, baseline)
                .result("%.1f× as fast", baseline / took)
                .spread("one run; baseline %s, for each job", baselineSecondsPerJob.spread("%.3f s"))
                .target("at least 20×, all with figures", baseline >= 20 * took && whole == jobs)
                .print();
    }

    /** Only accounting knows the account, and the memory is Prometheus' figure. */
    private static boolean hasFigures(ReceivedMail mail) {
        String text = mail.text();
        return List.of("physics", "core time", "1.00 GiB of 8.00 GiB", "Figures from Prometheus samples").stream()
                .allMatch(text::contains);
    }

    /** Returns what the programs printed as errors. */
    private static String call(Path program, int first, int last, Map<String, String> environment) {
        return Shell.run(
                        environment,
                        List.of("/bin/bash", "-c", CALLS, program.toString(), "" + first, "" + last, "" + AT_ONCE))
                .err();
    }

    /** Writes the rows of jobs that end now, and returns the times that Slurm would tell MailProg. */
    private Map<String, String> endJobs(int first, int last) {
        long end = Instant.now().getEpochSecond();
        lab.sql(format("""
                SET sql_mode = '';
                INSERT INTO lab_job_table (job_db_inx, mod_time, id_job, job_name, account, id_assoc, id_qos, id_user, `partition`, state, flags,
                    het_job_offset, kill_requid, timelimit, time_submit, time_eligible, time_start, time_end, nodelist, nodes_alloc, cpus_req, tres_alloc, tres_req)
                  SELECT seq, %4$d, seq, 'sim', 'physics', 4, 1, 0, 'cpu', 3, 16, 4294967294, NULL, 60, %3$d, %3$d, %3$d, %4$d, 'c1', 1, 4, '1=4,2=8192,4=1', '1=4,2=8192,4=1'
                  FROM seq_%1$d_to_%2$d;
                INSERT INTO lab_step_table (job_db_inx, id_step, step_name, state, nodelist, nodes_alloc, task_cnt, time_start, time_end, user_sec,
                    tres_alloc, tres_usage_in_max, tres_usage_in_tot)
                  SELECT seq, -5, 'batch', 3, 'c1', 1, 1, %3$d, %4$d, 600, '1=4,2=8192,4=1', '2=536870912', '2=536870912' FROM seq_%1$d_to_%2$d;
                """, first, last, start, end));
        return new HashMap<>(Map.of("SLURM_JOB_START_TIME", "" + start, "SLURM_JOB_END_TIME", "" + end));
    }

    /** User, nice and system time of all cores, which Linux counts in hundredths of a second. */
    private static double machinesCpuSeconds() throws IOException {
        String line = Files.readAllLines(Path.of("/proc/stat")).get(0);
        return Stream.of(line.split(" +", -1))
                        .skip(1)
                        .limit(3)
                        .mapToLong(Long::parseLong)
                        .sum()
                / 100.0;
    }

    private static double secondsBetween(Instant from, Instant to) {
        return Duration.between(from, to).toMillis() / 1e3;
    }
}
