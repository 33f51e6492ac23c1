package weir.deploy.tests.releases;

import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.deploy.api.query.JobColumns;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.MixedWorkload;

/**
 * Calls of sacct about the mixed workload.
 *
 * @param began the second in which the first job was submitted
 */
record SacctCases(Lab lab, MixedWorkload workload, long began) {
    private static final String REPORTSEFF = "--parsable -n --delimiter=^|^ --format=AdminComment,AllocCPUS,Elapsed,"
            + "JobID,JobIDRaw,MaxRSS,NNodes,NTasks,ReqMem,State,Timelimit,TotalCPU";
    private static final String ON_DEMAND = "-P --delimiter \u001f -n --units G -o User,Group,JobId,JobName,Elapsed,"
            + "ReqMem,AllocCPUS,ReqCPUS,Timelimit,State,TotalCPU,MaxRSS,Partition,Submit,Start,End,ReqTRES";

    /** Weir is not sure of these for some job of the workload. */
    private static final List<String> UNSURE = List.of(
            "DerivedExitCode Planned PlannedCPU PlannedCPURAW Priority Reservation Reserved StdErr StdOut SystemCPU UserCPU WCKey"
                    .split(" "));

    /** What workflow engines and reports ask about the jobs that they name. */
    List<SacctCase> ofProgramsById() {
        String many = ids("normal failed requeued array heterogeneous multi-step cancelled-pending cancelled-running"
                + " standing-running standing-held standing-array standing-requeued behind-limit");
        String failed = workload.id("multi-step");
        return ofAlice(
                // Snakemake, and the profiles of its older releases
                "-j " + failed + ".1 --format=Reason --noheader",
                "-j " + failed + ".9 --format=Reason --noheader",
                "-j " + failed + " -n -X -o nodelist%-256",
                "-P -n --format=JobIdRaw,State -j " + workload.id("standing-running"),
                "-P -b -j " + workload.id("requeued") + " -n",
                "-j " + workload.id("timeout") + " --format State --noheader",
                // submitit
                "-o JobID,State,NodeList --parsable2 -j " + many.replace(",", " -j "),
                // Parsl
                "-X --noheader --format=jobid,state%20 --job " + many,
                "--clusters=lab -X --noheader --format=jobid,state%20 --job " + many,
                // reportseff
                "--helpformat",
                REPORTSEFF + " --jobs=" + many,
                REPORTSEFF + ",TRESUsageOutAve --jobs=" + many + " --cluster=lab");
    }

    /** What they ask about a period. */
    List<SacctCase> ofProgramsByWindow() {
        long now = Instant.now().getEpochSecond();
        String twoDaysBack = time("yyyy-MM-dd'T'HH:00", now - 2 * 86_400, SacctQuestions.NAMED_ZONE);
        var cases = new ArrayList<>(ofAlice(
                "-X --parsable2 --clusters all --noheader --format=JobIdRaw,State --starttime " + twoDaysBack
                        + " --endtime now --name array",
                "-nu alice -o Account%256",
                "--name=multi-step --parsable2 --noheader"
                        + " --format=JobID,JobName,Comment,Elapsed,TotalCPU,NNodes,NCPUS,MaxRSS,ReqMem",
                "-X",
                REPORTSEFF + " --user=bob --starttime=" + time("MMddyy", now - 7 * 86_400, SacctQuestions.NAMED_ZONE),
                REPORTSEFF + " --allusers --partition=gpu --starttime=" + twoDaysBack + " --endtime=now"));
        String xdmod = "yyyy-MM-dd'T'HH:mm:ss";
        cases.add(SacctCase.of(
                        "root",
                        "--allusers --parsable2 --noheader --allocations --duplicates --clusters lab --format"
                                + " jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,"
                                + "start,end,elapsed,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,"
                                + "timelimit,nodelist,jobname --starttime " + time(xdmod, now - 86_400, "UTC")
                                + " --endtime " + time(xdmod, now - 1, "UTC"))
                .with("TZ", "UTC"));
        return cases;
    }

    /** Every other column over every run, and the options that change rows. */
    List<SacctCase> ofPeople() {
        String all = " -S uts" + began + " -j " + String.join(",", workload.ids());
        String columns =
                columns().stream().filter(name -> !UNSURE.contains(name)).collect(Collectors.joining(","));
        return ofAlice(
                "-DP -o " + columns + all,
                "-P -l --noconvert" + all,
                "-P -o JobID,Priority -j " + ids("normal held requeued standing-held"),
                "-l --units=M -j " + workload.id("multi-step"),
                "-P -T -S uts" + (began + 20) + " -E uts" + (began + 30) + " -o JobID,Start,End,Elapsed,State -j "
                        + ids("timeout long standing-held"));
    }

    /** Open OnDemand, jobstats, corners and mistakes, of which Weir need answer none. */
    List<SacctCase> others() {
        String job = workload.id("multi-step");
        String array = workload.id("standing-array");
        var cases = new ArrayList<>(ofAlice(
                ON_DEMAND,
                ON_DEMAND + " --allocations --state CD,F -S today -E now",
                ON_DEMAND + " -j " + job,
                "-V",
                "-j 424242",
                "-j " + job + ".0," + job,
                "-j " + job + ".batch," + workload.id("array") + ".batch",
                "-X -j " + job + ".0",
                "-j " + array + "_2",
                "-j " + array + "_[1-3]",
                "--array -j " + array + "," + workload.id("array-cancelled-pending"),
                "-j " + workload.id("awkward-name") + " -o JobName%40,Comment%-12,jobname",
                "-j " + job + " -o JobID,,State",
                "-j " + job + " -o Start%10 -P",
                "-j " + job + " -l -o JobID",
                "-j " + job + " -b -o user, -p -P --delimiter=",
                "-u nobody-at-all",
                "-q none",
                "-N c9",
                "-s COMPLETING",
                "-S yesterday",
                "-S now -E now-1hour",
                "-M other",
                "-a -u bob -X",
                "-u bob -a -X -g bob",
                "stray"));
        cases.add(SacctCase.of(
                        "alice",
                        "-P -X -o jobidraw,start,end,cluster,alloctres,admincomment,user,account,state,nnodes,ncpus,"
                                + "reqmem,qos,partition,timelimitraw,jobname -j " + job)
                .with("SLURM_TIME_FORMAT", "%s"));
        UNSURE.forEach(column -> cases.add(
                SacctCase.of("bob", "-P -j " + ids("gpu dependent reserved standing-held") + " -o JobID," + column)));
        cases.add(SacctCase.of("bob", "-X").with("SACCT_FORMAT", "jobid%20,submit,qos"));
        return cases;
    }

    /** The filters of {@link SacctQuestions}, with every kind of layout. */
    List<SacctCase> seeded(int count) {
        var ids = new ArrayList<>(workload.ids());
        ids.addAll(List.of(workload.id("array") + "_1", workload.id("heterogeneous") + "+1"));
        var random = new Random(20_261_230);
        List<String> columns = columns();
        return new SacctQuestions(lab, ids, began, Instant.now().getEpochSecond())
                .filters(count).stream()
                        .map(filters -> seeded(filters.subList(3, filters.size()), columns, random))
                        .toList();
    }

    private static SacctCase seeded(List<String> filters, List<String> columns, Random random) {
        var words = new ArrayList<>(filters);
        words.add(oneOf(random, "-P", "-P", "-p", "-nP", "-n", "--local", "-p --delimiter=;;"));
        words.add(oneOf(random, "", "", "", "--noconvert", "--units=G", "--units=k"));
        words.add(oneOf(random, "", "", "", "-T", "-T", "--array"));
        String format = Stream.generate(() -> spelling(oneOf(random, columns.toArray(String[]::new)), random))
                .limit(1 + random.nextInt(4))
                .collect(Collectors.joining(","));
        String chosen = "-o JobID,Start,End,Elapsed,State," + format;
        words.add(oneOf(random, "", "-b", "-l", chosen, chosen, chosen, chosen, chosen, "-b --format=" + format));
        words.removeIf(String::isEmpty);
        return SacctCase.of(oneOf(random, "root", "root", "alice", "bob"), String.join(" ", words))
                .with("SLURM_TIME_FORMAT", oneOf(random, "standard", "standard", "%s", "relative", "%d.%m. %H:%M"));
    }

    private static String spelling(String column, Random random) {
        return switch (random.nextInt(8)) {
            case 0 -> column.toLowerCase(Locale.ROOT);
            case 1 -> column.substring(0, Math.max(3, column.length() - random.nextInt(4)));
            case 2 -> column + "%" + (1 + random.nextInt(30));
            case 3 -> column + "%-" + (1 + random.nextInt(30));
            default -> column;
        };
    }

    private List<String> columns() {
        return Stream.of(lab.run("sacct", "--helpformat").split("\\s+"))
                .filter(name -> JobColumns.ofSacct(name).isPresent())
                .toList();
    }

    private String ids(String names) {
        return Stream.of(names.split(" ")).map(workload::id).collect(Collectors.joining(","));
    }

    private static List<SacctCase> ofAlice(String... lines) {
        return Stream.of(lines).map(line -> SacctCase.of("alice", line)).toList();
    }

    private static String time(String pattern, long second, String zone) {
        return DateTimeFormatter.ofPattern(pattern, Locale.ROOT)
                .format(Instant.ofEpochSecond(second).atZone(ZoneId.of(zone)));
    }

    private static String oneOf(Random random, String... choices) {
        return choices[random.nextInt(choices.length)];
    }
}
