package weir.deploy.standins.efficiency;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import java.time.ZoneId;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.api.report.Reports;
import weir.deploy.api.report.RunReport;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Getopt;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.StandIn;
import weir.schemas.Runs;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Tres;
import weir.schemas.stats.JobSummary;

/** Answers as Princeton's jobstats from a run's stored summary and, where there is no other jobstats, for any job. */
public final class JobstatsStandIn implements StandIn, AutoCloseable {
    private static final Getopt OPTIONS =
            new Getopt("help|h cluster|c= json|j base64|b debug|d syslog|S force|f no-color|n batch-script|B");
    private static final int MOST_JOBS = 1000;
    private static final Pattern NOTES = Pattern.compile(
            Pattern.quote(JobstatsText.NOTES) + ".*?(?=\n\n" + JobstatsText.RULE + "|\n\\z)", Pattern.DOTALL);
    private static final Pattern PACKED = Pattern.compile("(?m)^H4s\\S+\n");
    private static final String USAGE = """
            usage: jobstats [-h] [-c CLUSTER] [-j] [-b] [-n] jobid [jobid ...]

            Shows how well jobs used their CPUs, memory and GPUs. This jobstats asks Weir.

              -c, --cluster CLUSTER  look in another cluster than this host's
              -j, --json             print the measurements as JSON
              -b, --base64           print them packed, as AdminComment holds them after JS1:
            """;

    private record Request(Invocation call, Getopt.Line line) {
        String cluster() {
            return line.last("cluster").orElse(call.cluster()).toLowerCase(Locale.ROOT);
        }

        boolean wantsReport() {
            return !line.has("json") && !line.has("base64");
        }
    }

    private final JobAccess access;
    private final Reports reports;

    /** For reports that may ask Prometheus. Only four of those wait at a time, so the rest go on. */
    private final ExecutorService slow = Executors.newFixedThreadPool(
            6,
            new ThreadFactoryBuilder()
                    .setNameFormat("jobstats-%d")
                    .setDaemon(true)
                    .build());

    public JobstatsStandIn(JobAccess access, Reports reports) {
        this.access = access;
        this.reports = reports;
    }

    @Override
    public String name() {
        return "jobstats";
    }

    @Override
    public Answer answer(Invocation call) {
        var request = new Request(call, OPTIONS.parse(call.arguments()));
        List<String> ids = request.line().operands();
        if (ids.isEmpty()
                || ids.size() > MOST_JOBS
                || Collections.indexOfSubList(call.arguments(), ids) < 0
                || !ids.stream().allMatch(VisibleJobs::namesOneJob)
                || Stream.of("help", "debug", "syslog", "force", "batch-script").anyMatch(request.line()::has)) {
            throw new HandOver(Reason.OPTION, "Weir answers as jobstats only for job ids, -c, -j, -b and -n");
        }
        if (!request.cluster().equals(call.cluster())) {
            throw new HandOver(Reason.CLUSTER, "-c names another cluster");
        }
        if (request.wantsReport() && call.atTerminal() && !request.line().has("no-color")) {
            throw new HandOver(Reason.TERMINAL, "at a terminal the report has colours");
        }
        return access.asSlurmWould(
                call,
                jobs -> Answer.of(ids.stream()
                        .map(id -> asJobstatsWould(request, id, jobs.settled(id, call.cluster())))
                        .collect(joining())));
    }

    @Override
    public Answer withoutRealCommand(Invocation call, Answer.HandedOver why) {
        Getopt.Line line;
        try {
            line = OPTIONS.parse(call.arguments());
        } catch (HandOver mistake) {
            return misuse(mistake.answer().detail());
        }
        if (line.has("help")) {
            return Answer.of(USAGE);
        }
        if (line.has("batch-script")) {
            return misuse("Weir keeps no batch scripts; try sacct -B -j JOBID");
        }
        if (line.operands().isEmpty() || line.operands().size() > MOST_JOBS) {
            return misuse("name from 1 to " + MOST_JOBS + " jobs");
        }
        var request = new Request(call, line);
        return access.asWeirHasThem(call, jobs -> {
            CompletableFuture<Answer> all = CompletableFuture.supplyAsync(() -> asWeirHasThem(request, jobs, why), slow)
                    .exceptionally(e -> failure(
                            "", String.valueOf(Throwables.getRootCause(e).getMessage())));
            return new Answer.Later(all, "Prometheus", all::join);
        });
    }

    /** The notes are each site's own, and gzip puts the time into what it packs. */
    @Override
    public String comparable(String output) {
        return PACKED.matcher(NOTES.matcher(output).replaceAll("").replaceAll("\n{3,}", "\n\n"))
                .replaceAll(packed -> Matcher.quoteReplacement(JobSummary.decode(JobSummary.PREFIX + packed.group())
                        .map(JobstatsJson::of)
                        .orElse(packed.group())));
    }

    @Override
    public void close() {
        slow.shutdownNow();
    }

    private String asJobstatsWould(Request request, String id, Run run) {
        if (id.equals(Long.toString(Runs.leader(run))) && (run.getArrayJobId() != null || run.getHetJobId() != null)) {
            throw new HandOver(Reason.OPTION, "job " + id + " has several parts");
        }
        if (!JobSummary.isSound(run.getStatsSummary()) || run.getStartTime() == null || run.getEndTime() == null) {
            throw new HandOver(Reason.FIELD, "Weir has no jobstats summary of job " + id);
        }
        JobSummary summary = summary(run, JobSummary.decode(run.getStatsSummary()), request);
        if (!Long.valueOf(Tres.parse(run.getAllocTres()).counts().getOrDefault("gres/gpu", 0L))
                .equals(summary.gpus())) {
            throw new HandOver(Reason.FIELD, "jobstats would not count the GPUs of job " + id);
        }
        if (!request.wantsReport()) {
            return measurements(request, run, summary);
        }
        JobstatsText report =
                report(id, reports.of(run), summary, request.call().zone());
        if (!report.isWhole()) {
            throw new HandOver(Reason.FIELD, "job " + id + " lacks a figure, or has a name that jobstats changes");
        }
        return report.text();
    }

    /** Like jobstats, it stops at the first job that it cannot show. */
    private Answer asWeirHasThem(Request request, VisibleJobs jobs, Answer.HandedOver why) {
        var output = new StringBuilder();
        var caveats = new StringBuilder();
        for (String id : request.line().operands()) {
            Run stored = jobs.latest(id, request.cluster()).orElse(null);
            if (stored == null || stored.getStartTime() == null) {
                return failure(output, stored == null ? "Weir knows no job " + id : "job " + id + " has not run");
            }
            RunReport report = reports.of(stored);
            Run run = report.run();
            JobSummary summary = summary(run, JobSummary.of(run), request);
            boolean canShow = request.line().has("base64")
                    ? JobSummary.isSound(run.getStatsSummary())
                    : !summary.nodes().isEmpty()
                            || (!request.wantsReport() && JobSummary.isSound(run.getStatsSummary()));
            if (!canShow) {
                output.append(request.wantsReport() ? SeffStandIn.print(run, jobs, request.call()) : "");
                return failure(
                        output,
                        "job " + id + " has no jobstats summary. "
                                + String.join(" ", report.report().notes()));
            }
            output.append(
                    request.wantsReport()
                            ? report(id, report, summary, zone(request.call())).text()
                            : measurements(request, run, summary));
            caveats.append(SeffStandIn.caveat(name(), run, why));
            if (output.length() > Answer.MAX_OUTPUT) {
                return failure("", "the output is too long; name fewer jobs");
            }
        }
        return new Answer.Printed(output.toString(), caveats.toString(), 0);
    }

    /** jobstats takes only the nodes from a stored summary, and the rest from accounting. */
    private static JobSummary summary(Run run, Optional<JobSummary> stored, Request request) {
        long end =
                requireNonNullElse(run.getEndTime(), request.call().received().getEpochSecond());
        long seconds = Runs.ended(run) || stored.isEmpty()
                ? end - requireNonNullElse(run.getStartTime(), end)
                : stored.get().seconds();
        long gpus = Math.max(
                Tres.parse(run.getAllocTres()).gpus(),
                stored.map(JobSummary::gpus).orElse(0L));
        return new JobSummary(seconds, gpus, stored.map(JobSummary::nodes).orElseGet(TreeMap::new));
    }

    private static String measurements(Request request, Run run, JobSummary summary) {
        if (!request.line().has("base64")) {
            return JobstatsJson.of(summary);
        }
        String packed = JobSummary.SHORT.equals(run.getStatsSummary()) ? JobSummary.SHORT : summary.encode();
        return packed.substring(JobSummary.PREFIX.length()) + "\n";
    }

    private JobstatsText report(String id, RunReport of, JobSummary summary, ZoneId zone) {
        boolean onMig = !summary.nodes().keySet().stream().allMatch(reports.reporter()::believesGpusOf);
        return new JobstatsText(id, of.run(), summary, onMig, of.report().advice(), zone);
    }

    private ZoneId zone(Invocation call) {
        try {
            return call.zone();
        } catch (HandOver unnamed) {
            return reports.clock().getZone();
        }
    }

    private static Answer misuse(String mistake) {
        return new Answer.Printed(
                "",
                USAGE.lines().findFirst().orElseThrow() + "\njobstats: error: " + PlainText.line(mistake) + "\n",
                2);
    }

    private static Answer failure(CharSequence output, String cause) {
        return new Answer.Printed(output.toString(), "jobstats: " + PlainText.line(cause.strip()) + "\n", 1);
    }
}
