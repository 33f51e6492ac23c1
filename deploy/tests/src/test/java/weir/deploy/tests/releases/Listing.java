package weir.deploy.tests.releases;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Sets;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.TestWeir;

/** The rows of sacct or of {@code weir jobs}, with every column. */
record Listing(List<String> columns, List<Map<String, String>> rows) {
    /** No job of the workload has it in a name. */
    static final String DELIMITER = "^|^";

    private static final Map<String, String> ENVIRONMENT = Map.of("TZ", "UTC", "SLURM_TIME_FORMAT", "%s");

    /** These grow with the clock until the run ends. */
    private static final Pattern MOVING = Pattern.compile("Elapsed.*|CPUTime.*|Suspended|Planned.*|Reserved");

    private static List<String> options(Collection<String> ids) {
        return List.of("-aDp", "--noconvert", "--delimiter=" + DELIMITER, "-o", "ALL", "-j", String.join(",", ids));
    }

    /** What sacct prints. */
    static String ask(Lab lab, Collection<String> ids) {
        var environment = new HashMap<>(lab.environment());
        environment.putAll(ENVIRONMENT);
        return Shell.run(
                        environment,
                        Stream.concat(Stream.of("sacct"), options(ids).stream()).toList())
                .checked();
    }

    static Listing parse(String text) {
        List<String> lines = Splitter.on(DELIMITER + "\n").omitEmptyStrings().splitToList(text);
        List<String> columns = Splitter.on(DELIMITER).splitToList(lines.get(0));
        var rows = new ArrayList<Map<String, String>>();
        for (String line : lines.subList(1, lines.size())) {
            List<String> cells = Splitter.on(DELIMITER).splitToList(line);
            assertThat(cells).hasSameSizeAs(columns);
            var row = new HashMap<String, String>();
            IntStream.range(0, cells.size()).forEach(at -> row.put(columns.get(at), cells.get(at)));
            rows.add(row);
        }
        return new Listing(columns, rows);
    }

    static Listing of(TestWeir weir, Collection<String> ids) {
        String[] command =
                Stream.concat(Stream.of("jobs"), options(ids).stream()).toArray(String[]::new);
        return parse(
                weir.cli(ENVIRONMENT, InputStream.nullInputStream(), command).ok());
    }

    static boolean isStep(Map<String, String> row) {
        return row.get("JobIDRaw").contains(".");
    }

    Listing without(String column) {
        return new Listing(columns.stream().filter(name -> !name.equals(column)).toList(), rows);
    }

    /** The raw ids of the jobs. */
    List<String> ids() {
        return runs().map(row -> row.get("JobIDRaw")).distinct().toList();
    }

    Stream<Map<String, String>> runs() {
        return rows.stream().filter(row -> !isStep(row));
    }

    /** Where a Weir's rows are not these of sacct's, in any column that both have, other than as the manual says. */
    List<String> differences(TestWeir weir, Mode mode) {
        Listing shown = of(weir, ids());
        var shared = columns.stream().filter(shown.columns::contains).toList();
        assertThat(shared).hasSizeGreaterThan(45);
        var found = new ArrayList<String>();
        var theirs = byKey();
        var ours = shown.byKey();
        for (String key : Sets.union(theirs.keySet(), ours.keySet())) {
            // An intended difference: by sacct, the steps of a run are asked for when it has ended.
            if (mode == Mode.SACCT
                    && !ours.containsKey(key)
                    && key.contains(".")
                    && theirs.get(key.replaceAll("\\..*@", "@"))
                            .get(0)
                            .get("End")
                            .equals("Unknown")) {
                continue;
            }
            if (theirs.get(key).size() != 1 || ours.get(key).size() != 1) {
                found.add(key + " has " + theirs.get(key).size() + " rows in sacct and "
                        + ours.get(key).size() + " in Weir");
                continue;
            }
            var truth = theirs.get(key).get(0);
            for (String column : shared) {
                var cell = new Cell(mode, truth, column, ours.get(key).get(0).get(column));
                boolean moves = truth.get("End").equals("Unknown")
                        && MOVING.matcher(column).matches();
                if (!moves && !cell.sacct().equals(cell.weir()) && !cell.differsAsIntended()) {
                    found.add(key + " " + column + ": sacct <" + cell.sacct() + ">, Weir <" + cell.weir() + ">");
                }
            }
        }
        return found;
    }

    /** A step follows its run, whose submit time tells it from the job's other runs. */
    private ListMultimap<String, Map<String, String>> byKey() {
        ListMultimap<String, Map<String, String>> keyed = LinkedListMultimap.create();
        String submit = "";
        for (var row : rows) {
            submit = isStep(row) ? submit : row.get("Submit");
            keyed.put(row.get("JobIDRaw") + "@" + submit, row);
        }
        return keyed;
    }
}
