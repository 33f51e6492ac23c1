package weir.deploy.standins.squeue;

import static java.util.stream.Collectors.joining;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The calls that programs make, and seeded combinations of options. */
final class SqueueCases {
    private static final String US = "\u001f";
    private static final String LETTERS = "aABcCdDeEfFgGhHiIjJkKlLmMnNoOqPQrStTuUvVwWxXyYzZb";
    private static final List<String> ONDEMAND_NAMES = words(
            "Account JobID BatchHost MinCpus NumCPUs MinTmpDisk NumNodes EndTime Dependency Feature ArrayJobID GroupName GroupID"
                    + " OverSubscribe Sockets JobArrayID Cores Name Threads Comment ArrayTaskID TimeLimit TimeLeft MinMemory TimeUsed ReqNodes"
                    + " NodeList Command Contiguous QOS Partition PriorityLong Reason StartTime StateCompact State UserName UserID Reservation"
                    + " SubmitTime WCKey Licenses ExcNodes CoreSpec Nice SchedNodes SCT WorkDir tres-alloc tres-per-node");

    private final Random random;
    private final List<String> ids;

    /** @param ids what to name with -j */
    SqueueCases(long seed, List<String> ids) {
        this.random = new Random(seed);
        this.ids = ids;
    }

    /** Of Snakemake, Nextflow, Parsl, Cromwell and Open OnDemand. */
    static List<SqueueCase> ofPrograms(String user, List<String> ids, boolean hasOnlyState) {
        var lines = new ArrayList<List<String>>();
        lines.add(List.of("--format=%i|%T", "--states=all", "--noheader", "--name", "flow"));
        lines.add(List.of("--noheader", "-o", "%i %t", "-t", "all", "-u", user));
        lines.add(List.of("--noheader", "-o", "%i %t", "-t", "all", "-p", "cpu", "-u", user));
        if (hasOnlyState) {
            lines.add(List.of("--noheader", "-o", "%i %t", "-t", "all", "--only-job-state"));
        }
        String plain = ids.get(0) + "," + ids.get(1) + ",99999";
        lines.add(List.of("--noheader", "--format=%i %t", "--job", plain));
        lines.add(List.of("--clusters=lab", "--noheader", "--format=%i %t", "--job", plain));
        for (List<String> format : List.of(
                List.of(
                        "-o",
                        "\u001e"
                                + LETTERS.chars()
                                        .mapToObj(letter -> "%" + (char) letter)
                                        .collect(joining(US))),
                List.of(
                        "-O",
                        ONDEMAND_NAMES.stream()
                                .map(name -> name + ":" + US + ",")
                                .collect(joining())))) {
            for (List<String> scope :
                    List.of(List.<String>of(), List.of("-u", user), List.of("-j", ids.get(0)), List.of("-M", "lab"))) {
                lines.add(Stream.of(words("--all --states=all --noconvert"), format, scope)
                        .flatMap(List::stream)
                        .toList());
            }
        }
        for (String id : ids) {
            lines.add(List.of("-j", id));
            lines.add(List.of(
                    "--all", "--states=all", "--noconvert", "-o", "\u001e%A" + US + "%i" + US + "%t", "-j", id));
        }
        return lines.stream().map(line -> new SqueueCase(user, Map.of(), line)).toList();
    }

    /** Every field by its name, and every key of --sort in both directions. */
    static List<SqueueCase> ofEveryField(String user) {
        var calls = new ArrayList<SqueueCase>();
        for (String width : List.of(":0|", ":.2|", ":4|", "")) {
            String names = Stream.of(SqueueField.values())
                    .map(field -> field.column() + width)
                    .collect(joining(","));
            calls.add(SqueueCase.of(user, "-tall", "-O", names.replace("Comment" + width, "Comment:7")));
        }
        for (char key : "jPtTuvCdDGilLmMpQSUV".toCharArray()) {
            calls.add(SqueueCase.of(user, "-tall", "-o%i %A", "-S" + key));
            calls.add(SqueueCase.of(user, "-tall", "-o%i %A", "-rS-" + key));
        }
        return calls;
    }

    SqueueCase next() {
        String user = pick("root alice alice bob");
        var arguments = new ArrayList<String>();
        var environment = new HashMap<String, String>();
        switch (random.nextInt(9)) {
            case 0 -> arguments.add(pick("-l --long --start"));
            case 1, 2, 3 -> arguments.addAll(List.of(pick("-o --format"), letters()));
            case 4, 5 -> arguments.add(pick("-O --Format=") + names());
            case 6 -> environment.put("SQUEUE_FORMAT", letters());
            case 7 -> environment.put("SQUEUE_FORMAT2", names());
            default -> arguments.add("--local");
        }
        Map<String, Supplier<String>> filters = new LinkedHashMap<>();
        filters.put(
                "-t --states --state SQUEUE_STATES",
                () -> random.nextBoolean() ? pick("all ALL") : some("PD R pending s CA cd F RH SE CF OOM"));
        filters.put("-u --user --users SQUEUE_USERS", () -> some("alice alice bob 0"));
        filters.put("-p --partition SQUEUE_PARTITION", () -> some("cpu gpu CPU none"));
        filters.put("-n --name SQUEUE_NAMES", () -> some("flow FLOW wrap sweep größe a|b"));
        filters.put("-A --account SQUEUE_ACCOUNT", () -> some("physics Chemistry root"));
        filters.put("-q --qos SQUEUE_QOS", () -> some("normal NORMAL high"));
        filters.put("-w --nodelist", () -> pick("c1 c2 c[1-2] g1,c2 g[1-2]"));
        filters.put("-L -R", () -> pick("matlab later"));
        filters.put("-j --jobs --job", () -> some(String.join(" ", ids)));
        filters.put(
                "-S --sort SQUEUE_SORT",
                () -> some("i -i P t -t T j -p Q u -U V -V S -S +l -l L M -M C -D m -m e c N"));
        filters.forEach((spellings, value) -> {
            if (random.nextInt(100) < (spellings.matches("-[tS] .*") ? 50 : spellings.startsWith("-j") ? 25 : 8)) {
                String spelling = pick(spellings);
                if (spelling.startsWith("SQUEUE")) {
                    environment.put(spelling, value.get());
                } else if (random.nextBoolean()) {
                    arguments.addAll(List.of(spelling, value.get()));
                } else {
                    arguments.add(spelling + (spelling.startsWith("--") ? "=" : "") + value.get());
                }
            }
        });
        for (String flag : words("-h -r -a --noconvert --me -Mlab --hide -hr")) {
            if (random.nextInt(8) == 0) {
                arguments.add(flag);
            }
        }
        for (String variable : List.of(
                "TZ America/St_Johns Asia/Tokyo :Europe/Berlin",
                "SLURM_TIME_FORMAT relative %s standard %d.%m.%y_%H:%M %a%b%-d%z",
                "SLURM_BITSTR_LEN 0",
                "SQUEUE_ARRAY 1")) {
            String[] halves = variable.split(" ", 2);
            if (random.nextInt(halves[1].length() > 1 ? 4 : 12) == 0) {
                environment.put(halves[0], pick(halves[1]));
            }
        }
        return new SqueueCase(user, environment, arguments);
    }

    private String letters() {
        return (random.nextInt(5) == 0 ? "é " : "") + "%i "
                + Stream.generate(() -> "%" + width() + (LETTERS + "pRRiK").charAt(random.nextInt(LETTERS.length() + 5))
                                + suffix())
                        .limit(1 + random.nextInt(7))
                        .collect(joining());
    }

    private String names() {
        return "jobarrayid,"
                + Stream.generate(() -> SqueueField.values()[random.nextInt(SqueueField.values().length)].column()
                                + (random.nextInt(3) == 0 ? "" : ":" + width() + suffix()))
                        .limit(1 + random.nextInt(7))
                        .collect(joining(","));
    }

    private String width() {
        return random.nextInt(3) == 0 ? "" : (random.nextBoolean() ? "." : "") + pick("0 1 2 5 6 8 12 18 40");
    }

    private String suffix() {
        return List.of(" ", " ", "|", " $(x) ", "\n").get(random.nextInt(5));
    }

    private String some(String choices) {
        return Stream.generate(() -> pick(choices))
                .limit(1 + random.nextInt(5) / 2)
                .collect(joining(","));
    }

    private String pick(String choices) {
        List<String> words = words(choices);
        return words.get(random.nextInt(words.size()));
    }

    private static List<String> words(String text) {
        return List.of(text.split(" ", -1));
    }
}
