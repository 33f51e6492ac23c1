package weir.deploy.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.Spec;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.ColumnSets;
import weir.deploy.cli.protocol.JobFilter;
import weir.deploy.cli.protocol.RequestTarget;

/** {@code weir jobs}. The service reads the options and writes the table, so that this starts quickly. */
@Command(
        description =
                "Lists runs as sacct does, without asking Slurm. It also reads SACCT_FORMAT, SLURM_TIME_FORMAT, SLURM_CLUSTERS and TZ.",
        sortOptions = false,
        abbreviateSynopsis = true)
public final class JobsCommand implements Callable<Integer> {
    private static final String ALL_CLUSTERS = "--allclusters";

    private final Terminal terminal;
    private final List<String> users = new ArrayList<>();
    private boolean allUsers;

    @Mixin
    private CommandSpec filters = filterOptions();

    @Option(
            names = {"-X", "--allocations"},
            description = "No steps.")
    private boolean allocations;

    @Option(
            names = {"-D", "--duplicates"},
            description = "Every run of a job id, not only the latest.")
    private boolean duplicates;

    @Option(
            names = {"-o", "--format", "--fields"},
            paramLabel = "COLUMNS",
            description = "Such as JobID,JobName%%30,CPUEff.")
    private List<String> columns = new ArrayList<>();

    @Option(
            names = {"-b", "--brief"},
            description = "The columns JobID, State and ExitCode.")
    private boolean brief;

    @Option(
            names = {"-l", "--long"},
            description = "sacct's long list of columns, with what each step used.")
    private boolean longList;

    @Option(
            names = {"-T", "--truncate"},
            description = "Move times that lie outside the window to its edges.")
    private boolean truncate;

    @Option(names = "--array", description = "A row for each waiting task of an array.")
    private boolean array;

    @Option(
            names = {"-e", "--helpformat"},
            description = "List the columns.")
    private boolean listColumns;

    @Option(
            names = {"-n", "--noheader"},
            description = "No heading.")
    private boolean noHeader;

    @Option(
            names = {"-P", "--parsable2"},
            description = "Separate the columns by |.")
    private boolean parsable2;

    @Option(
            names = {"-p", "--parsable"},
            description = "The same, with a | at the end of each line.")
    private boolean parsable;

    @Option(names = "--delimiter", paramLabel = "TEXT", description = "Instead of |.")
    private String delimiter = "|";

    @Option(names = "--units", paramLabel = "UNIT", description = "Sizes in K, M, G, T or P.")
    private @Nullable String units;

    @Option(names = "--noconvert", description = "Sizes in the units in which Slurm stores them.")
    private boolean noConvert;

    @Option(names = "--json", description = "Every field, as JSON.")
    private boolean json;

    @Option(names = "--explain", description = "Tell on standard error how many index entries were examined.")
    private boolean explain;

    @Mixin
    private ServiceClient service;

    @Parameters(hidden = true)
    private List<String> strays = new ArrayList<>();

    public JobsCommand(Terminal terminal) {
        this.terminal = terminal;
        service = new ServiceClient(terminal);
    }

    /** Scripts rely on getopt: --start for --starttime, and the last of a repeated option. */
    @Spec
    void parseLikeSacct(CommandSpec spec) {
        spec.parser().abbreviatedOptionsAllowed(true).overwrittenOptionsAllowed(true);
    }

    @Option(
            names = {"-a", "--allusers"},
            description = "Everyone's runs. This is the default for root, and with -j or -N.")
    void allUsers(boolean given) {
        allUsers = given;
    }

    @Option(
            names = {"-u", "--user", "--uid"},
            paramLabel = "USERS",
            description = "Only these users, by name or uid. Default: you.")
    void users(String list) {
        allUsers = list.equals("-1");
        users.add(list);
    }

    @Override
    public Integer call() throws IOException {
        if (!strays.isEmpty()) {
            throw Failure.usage("\"" + PlainText.line(strays.get(0))
                    + "\" follows no option; name jobs with -j, and put commas but no spaces in a list");
        }
        if (longList && !columns.isEmpty()) {
            throw Failure.usage("-l and -o both choose the columns; give only one");
        }
        if (listColumns) {
            service.print(service.get(RequestTarget.of("/api/v1/columns")));
            return 0;
        }
        InputStream answer = service.get(withLayout(withFilters(RequestTarget.of("/api/v1/jobs"))));
        if (explain) {
            printExplained(answer);
        } else {
            service.print(answer);
        }
        return 0;
    }

    private static CommandSpec filterOptions() {
        var options = CommandSpec.create();
        for (JobFilter filter : JobFilter.values()) {
            options.addOption(OptionSpec.builder(filter.flags())
                    .type(filter.kind().isList() ? List.class : String.class)
                    .auxiliaryTypes(String.class)
                    .paramLabel(filter.kind().label())
                    .description(filter.help())
                    .build());
            if (filter == JobFilter.CLUSTERS) {
                options.addOption(OptionSpec.builder("-L", ALL_CLUSTERS)
                        .description("Every cluster.")
                        .build());
            }
        }
        return options;
    }

    /** Null for a filter that was not given. */
    private @Nullable Object given(JobFilter filter) {
        return filters.findOption(filter.flags()[0]).getValue();
    }

    private @Nullable Object chosenClusters() {
        if (Boolean.TRUE.equals(filters.findOption(ALL_CLUSTERS).getValue())) {
            return null;
        }
        return orVariable(given(JobFilter.CLUSTERS), "SLURM_CLUSTERS");
    }

    private RequestTarget withFilters(RequestTarget target) throws IOException {
        for (JobFilter filter : JobFilter.values()) {
            target.with(filter.parameter(), filter == JobFilter.CLUSTERS ? chosenClusters() : given(filter));
        }
        return target.with("users", chosenUsers())
                .with("duplicates", duplicates)
                .with("truncate", truncate)
                .with("array", array)
                .with("steps", allocations ? "false" : null)
                .with("tz", terminal.zone())
                .with("explain", explain);
    }

    private RequestTarget withLayout(RequestTarget target) {
        if (json) {
            return target;
        }
        if (brief) {
            columns.add(ColumnSets.BRIEF);
        }
        if (longList) {
            columns.add(ColumnSets.LONG);
        }
        return target.with("format", "text")
                .with("columns", orVariable(columns.isEmpty() ? null : columns, "SACCT_FORMAT"))
                .with("header", noHeader ? "false" : null)
                .with("delimiter", parsable || parsable2 ? delimiter : null)
                .with("trailing_delimiter", parsable && !parsable2)
                .with("time_format", terminal.variable("SLURM_TIME_FORMAT").orElse(null))
                .with("units", units)
                .with("convert", noConvert ? "false" : null);
    }

    private @Nullable Object orVariable(@Nullable Object given, String variable) {
        return given == null ? terminal.variable(variable).orElse(null) : given;
    }

    private List<String> chosenUsers() throws IOException {
        if (allUsers || !users.isEmpty() || given(JobFilter.JOBS) != null || given(JobFilter.NODES) != null) {
            return allUsers ? List.of() : users;
        }
        String name = System.getProperty("user.name");
        Path self = Path.of("/proc/self");
        // Some sources give only the name, and some only the uid.
        String uid = Files.exists(self) ? Files.getAttribute(self, "unix:uid").toString() : name;
        return uid.equals("0") || uid.equals("root") ? List.of() : List.of(name, uid);
    }

    /** What follows a NUL is for standard error. */
    private void printExplained(InputStream answer) {
        try (answer) {
            byte[] buffer = new byte[1 << 16];
            for (int count = answer.read(buffer);
                    count >= 0 && !terminal.out().checkError();
                    count = answer.read(buffer)) {
                int end = 0;
                while (end < count && buffer[end] != 0) {
                    end++;
                }
                terminal.out().write(buffer, 0, end);
                if (end < count) {
                    terminal.out().flush();
                    terminal.err().print(new String(buffer, end + 1, count - end - 1, UTF_8));
                    answer.transferTo(terminal.err());
                }
            }
        } catch (IOException e) {
            throw new Failure("the answer from " + service.url() + " broke off: " + e.getMessage(), e);
        }
    }
}
