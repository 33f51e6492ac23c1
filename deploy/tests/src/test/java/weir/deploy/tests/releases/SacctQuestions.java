package weir.deploy.tests.releases;

import java.io.InputStream;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.slurm.TimeSpelling;

/**
 * Asks a real sacct and Weir the same questions about a cluster on which nothing changes any more.
 *
 * @param ids of jobs, tasks and steps to ask about
 * @param began the second in which the first job was submitted
 * @param settled a second after the last change
 */
record SacctQuestions(Lab lab, List<String> ids, long began, long settled) {
    /** A POSIX zone in which it is about noon, so that the default window does not move during the test. */
    private static final String ZONE = "LAB" + (LocalTime.now(ZoneOffset.UTC).getHour() - 12);

    /** The same zone by its name, which counts westwards too. */
    static final String NAMED_ZONE = "Etc/GMT" + (ZONE.contains("-") ? "" : "+") + ZONE.substring("LAB".length());

    private static final List<String> STATES = List.of(
            "PD",
            "pending",
            "R",
            "RUNNING",
            "S",
            "suspended",
            "CD",
            "COMPLETED",
            "CA",
            "F",
            "RQ",
            "RS",
            "TO",
            "PR",
            "NF");

    /** Seeded combinations of filters. */
    List<List<String>> filters(int count) {
        var random = new Random(20_260_301);
        return Stream.generate(() -> randomOptions(random)).limit(count).toList();
    }

    List<List<String>> layouts() {
        return Stream.of(
                        "-n",
                        "-b",
                        "-o jobid%-20,jobn%4,state%25,st,nodel,user%-6,ncp%2,submit,end%22,maxrss,reqm",
                        "-p --delimiter=;; -o JobID,State",
                        "-P --units=G -o JobID,ReqMem,AllocTRES,MaxRSS",
                        "-P -o JobID,ReqMem,ReqTRES,AllocTRES,MaxRSS,MaxVMSize")
                .map(options -> List.of(("-j " + String.join(",", ids) + " " + options).split(" ")))
                .toList();
    }

    String sacct(List<String> options) {
        return Shell.run(Map.of("SLURM_CONF", lab.slurmConf().toString(), "TZ", ZONE), List.of(words("sacct", options)))
                .checked();
    }

    /** Only the lines that differ, since whole answers are too long to compare by eye. */
    static Optional<String> difference(TestWeir weir, List<String> options, String expected) {
        String actual = weir.cli(Map.of("TZ", ZONE), InputStream.nullInputStream(), words("jobs", options))
                .ok();
        if (actual.equals(expected)) {
            return Optional.empty();
        }
        return Optional.of("\n" + String.join(" ", options) + linesOnlyIn("sacct", expected, actual)
                + linesOnlyIn("weir ", actual, expected));
    }

    private List<String> randomOptions(Random random) {
        var options = new ArrayList<>(List.of("-nP", "-o", "JobID,JobIDRaw,State,Submit,Start,End"));
        maybe(random, 25, options, "-j", ids);
        maybe(random, 45, options, "-s", STATES);
        maybe(random, 15, options, "-a", List.of());
        maybe(random, 20, options, "-u", List.of("alice", "bob", "root"));
        maybe(random, 5, options, "-a", List.of());
        maybe(random, 15, options, "-A", List.of("physics", "Chemistry", "optics", "none"));
        maybe(random, 15, options, "-r", List.of("cpu", "gpu"));
        maybe(random, 20, options, "-N", List.of("c1", "c2", "g1", "g[1-2]", "c[1-2]"));
        maybe(random, 10, options, "-q", List.of("normal", "spare", "urgent"));
        maybe(random, 10, options, "-M", List.of("lab"));
        maybe(random, 5, options, "--name", List.of("long", "suspended", "standing-running"));
        maybe(random, 40, options, "-X", List.of());
        maybe(random, 50, options, "-D", List.of());
        long one = random.nextLong(began - 1, settled);
        long other = random.nextLong(began - 1, settled);
        int window = random.nextInt(10);
        if (window < 7) {
            options.addAll(List.of("-S", at(Math.min(one, other))));
        }
        // With -s alone the window begins now, so an earlier end would be an error.
        if (window < 5 || (window == 7 && !options.contains("-s"))) {
            options.addAll(List.of("-E", window == 0 ? "now+2hours" : at(Math.max(one, other))));
        }
        return options;
    }

    private static void maybe(Random random, int percent, List<String> options, String flag, List<String> values) {
        if (random.nextInt(100) < percent) {
            options.add(flag);
            if (!values.isEmpty()) {
                var shuffled = new ArrayList<>(values);
                Collections.shuffle(shuffled, random);
                // An intended difference: sacct drops a job's other steps if one of them is named before the job.
                options.add(shuffled.stream()
                        .limit(1 + random.nextInt(Math.max(1, values.size() / 3)))
                        .sorted(Comparator.comparing(value -> value.contains(".")))
                        .collect(Collectors.joining(",")));
            }
        }
    }

    private static String linesOnlyIn(String label, String one, String other) {
        List<String> others = other.lines().toList();
        return one.lines()
                .filter(line -> !others.contains(line))
                .map(line -> "\n  " + label + " " + line)
                .collect(Collectors.joining());
    }

    private static String at(long time) {
        return LocalDateTime.ofInstant(Instant.ofEpochSecond(time), TimeSpelling.zone(ZONE))
                .format(DateTimeFormatter.ISO_LOCAL_DATE_TIME);
    }

    private static String[] words(String command, List<String> options) {
        return Stream.concat(Stream.of(command), options.stream()).toArray(String[]::new);
    }
}
