package weir.deploy.standins.sacct;

import static java.util.stream.Collectors.toSet;

import com.google.common.base.Splitter;
import com.google.common.base.Suppliers;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.connectors.relay.dbd.Release;
import weir.deploy.api.http.Caller;
import weir.deploy.api.query.Notation;
import weir.deploy.api.query.Selection;
import weir.deploy.cli.protocol.ColumnSets;
import weir.deploy.standins.call.CallTimes;
import weir.deploy.standins.call.Getopt;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.schemas.JobRef;
import weir.schemas.avro.Run;
import weir.schemas.slurm.HostList;
import weir.schemas.slurm.JobState;
import weir.streams.views.index.JobList;
import weir.streams.views.index.RunQuery;

/** Reads sacct's command line and variables, and hands over whatever it does not imitate. */
final class SacctArguments {
    private static final String IMITATED = """
            allusers|a accounts|A= allocations|X|t brief|b delimiter= duplicates|D helpformat|help-fields|e endtime|E=
            group|gid|g= local name= jobs|j= long|l allclusters|L clusters|cluster|M= nodelist|N= noconvert units=
            noheader|n format|fields|o= parsable|p parsable2|P qos|q= partition|r= state|s= starttime|S= truncate|T
            user|uid|u=
            """;
    private static final String OTHERS = """
            batch-script|B completion|c constraints|C= federation env-vars file|f= flags|F= help|h nnodes|i= ncpus|I=
            timelimit-min|k= timelimit-max|K= reason|R= use-local-uid usage|U verbose|v version|V wckeys|W=
            whole-hetjob? associations|x= json? yaml? autocomplete= expand-patterns helpreason helpstate
            """;
    private static final Getopt BEFORE_23_02 = new Getopt(IMITATED + OTHERS);
    private static final Getopt GETOPT = new Getopt(IMITATED + OTHERS + "array");
    private static final Set<String> REFUSED = Splitter.onPattern("\\s+")
            .splitToStream(OTHERS.strip())
            .map(entry -> entry.split("[|=?]", -1)[0])
            .collect(toSet());

    private static final Pattern JOB = Pattern.compile(
            "[1-9]\\d{0,8}(_(0|[1-9]\\d{0,5})|\\+(0|[1-9]\\d{0,2}))?(\\.(batch|extern|interactive|0|[1-9]\\d{0,8}))?");
    /** Slurm gives quotes and brackets a meaning, and the database's collation decides about the rest. */
    private static final Pattern NAME = Pattern.compile("[\\w.:@+=/-]([\\w.:@+=/ -]{0,250}[\\w.:@+=/-])?");

    private static final Pattern NODES = Pattern.compile("[a-z][a-z\\d\\[\\],-]{0,200}");
    private static final int MOST_ITEMS = 5000;
    private static final int USUAL_TASKS_BUFFER = 64;

    private final Invocation call;
    private final Release release;
    private final Getopt.Line line;
    private final Set<String> named = new HashSet<>();

    SacctArguments(Invocation call, Release release) {
        this.call = call;
        this.release = release;
        line = (release.isBefore(Release.V23_02) ? BEFORE_23_02 : GETOPT).parse(call.arguments());
        for (Getopt.Option option : line.options()) {
            if (REFUSED.contains(option.name())) {
                throw unlike("--" + option.name());
            }
        }
        if (!line.operands().isEmpty()
                || (line.has("helpformat") && line.options().size() > 1)) {
            throw unlike("this combination of arguments");
        }
    }

    boolean asksForColumns() {
        // Before 26.05 sacct reads the variable even so, and complains of a mistake in it.
        return line.has("helpformat") && !SacctFields.parse(format(), release).isEmpty();
    }

    SacctRequest request(Instant now) {
        try {
            List<JobRef> jobs = jobs();
            Set<JobState> states =
                    items("state", NAME).stream().map(SacctArguments::state).collect(toSet());
            Set<String> nodes = nodes();
            var query = new RunQuery(
                    SacctWindow.read(line, call, !jobs.isEmpty(), !states.isEmpty(), now.getEpochSecond()),
                    jobs,
                    users(jobs.isEmpty() && nodes.isEmpty()),
                    states,
                    line.has("duplicates"),
                    filter());
            boolean withSteps = !line.has("allocations") && !states.equals(Set.of(JobState.PENDING));
            var selection =
                    new Selection(query, new JobList(jobs), nodes, withSteps, line.has("truncate"), line.has("array"));
            return new SacctRequest(selection, layout(now), allClusters(), Set.copyOf(named), longestTasks());
        } catch (IllegalArgumentException e) {
            throw new HandOver(Reason.OPTION, String.valueOf(e.getMessage()));
        }
    }

    private List<JobRef> jobs() {
        List<JobRef> jobs = JobRef.parseList(String.join(",", items("jobs", JOB)));
        // slurmdbd pairs every leader with every offset, and lets the order of a list decide which steps it shows.
        long leaders = jobs.stream()
                .filter(job -> job.hetOffset() != null)
                .map(JobRef::id)
                .distinct()
                .count();
        if (leaders > 1
                || jobs.stream().map(job -> job.step() == null).distinct().count() > 1) {
            throw unlike("this list of jobs");
        }
        return jobs;
    }

    private static JobState state(String name) {
        return JobState.parse(name)
                .filter(state -> state != JobState.COMPLETING
                        && (state.name().equalsIgnoreCase(name)
                                || state.abbreviation().equalsIgnoreCase(name)))
                .orElseThrow(() -> unlike("the state '" + name + "'"));
    }

    private Set<String> nodes() {
        List<String> lists = line.values("nodelist");
        if (lists.isEmpty()) {
            return Set.of();
        }
        if (lists.size() > 1
                || allClusters()
                || !NODES.matcher(lists.get(0)).matches()
                || HostList.measure(lists.get(0)).hosts() > MOST_ITEMS) {
            throw unlike("this list of nodes");
        }
        return Set.copyOf(HostList.expand(lists.get(0)));
    }

    /** Empty for everyone. */
    private Set<String> users(boolean ownByDefault) {
        Caller caller = call.caller();
        String uid = String.valueOf(caller.uid());
        var users = new HashSet<String>();
        boolean everyone = false;
        for (Getopt.Option option : line.options()) {
            if (option.name().equals("allusers")
                    || (option.name().equals("user") && option.text().equals("-1"))) {
                everyone = true;
            } else if (option.name().equals("user")) {
                everyone = false;
                split(option.text(), NAME).forEach(user -> users.add(user.equals(caller.user()) ? uid : user));
            }
        }
        if (users.size() > MOST_ITEMS) {
            throw unlike("so many users");
        }
        users.stream()
                .filter(user -> caller.uid() == null || !user.equals(uid))
                .forEach(user -> named.add("user=" + user));
        if (everyone || !users.isEmpty() || !ownByDefault || uid.equals("0")) {
            return everyone ? Set.of() : users;
        }
        if (caller.uid() == null) {
            throw new HandOver(Reason.PRIVACY, "neither MUNGE nor Slurm has said who the caller is");
        }
        return Set.of(uid);
    }

    private Predicate<Run> filter() {
        Set<String> groups = Set.copyOf(items("group", NAME));
        groups.forEach(group -> named.add("group=" + group));
        // Of this one list, only the last that is given counts.
        List<String> qos = line.last("qos").map(list -> split(list, NAME)).orElse(List.of());
        qos.forEach(name -> named.add("qos=" + name.toLowerCase(Locale.ROOT)));
        return oneOf(items("accounts", NAME), Run::getAccount)
                .and(oneOf(items("partition", NAME), Run::getPartition))
                .and(oneOf(
                        items("name", NAME),
                        run -> run.getJobName() == null
                                ? null
                                : run.getJobName().stripTrailing()))
                .and(oneOf(qos, Run::getQos))
                .and(run -> groups.isEmpty()
                        || groups.contains(String.valueOf(run.getGid()))
                        || groups.contains(Objects.toString(run.getGroupName(), "")))
                .and(run -> run.getCluster().equals(call.cluster()));
    }

    private static Predicate<Run> oneOf(List<String> names, Function<Run, @Nullable Object> field) {
        return names.isEmpty() ? run -> true : Selection.oneOf(Set.copyOf(names), field);
    }

    private boolean allClusters() {
        boolean all = false;
        for (Getopt.Option option : line.options()) {
            switch (option.name()) {
                case "allclusters" -> all = true;
                case "local" -> all = false;
                case "clusters" -> {
                    all = option.text().equalsIgnoreCase("all") || option.text().equals("-1");
                    if (!all && !option.text().equals(call.cluster())) {
                        throw new HandOver(Reason.CLUSTER, "the call is for another cluster, or for several");
                    }
                }
                default -> {}
            }
        }
        return all;
    }

    private SacctLayout layout(Instant now) {
        String parsable = "";
        String unit = null;
        for (Getopt.Option option : line.options()) {
            parsable = option.name().startsWith("parsable") ? option.name() : parsable;
            if (option.name().equals("units")) {
                // sacct looks only at the first letter.
                unit = Notation.unit(
                        option.text().substring(0, Math.min(1, option.text().length())));
            }
        }
        // The caller's zone and format matter only if a time is printed.
        Supplier<LongFunction<String>> times = Suppliers.memoize(() -> CallTimes.of(call, now));
        return new SacctLayout(
                SacctFields.parse(format(), release),
                new Notation(time -> times.get().apply(time), unit, !line.has("noconvert")),
                !line.has("noheader"),
                parsable.isEmpty() ? null : line.last("delimiter").orElse("|"),
                parsable.equals("parsable"),
                release);
    }

    private String format() {
        var lists = new ArrayList<>(line.values("format"));
        if (line.has("long") && !lists.isEmpty()) {
            throw unlike("-l together with -o");
        }
        if (line.has("brief")) {
            lists.add(ColumnSets.BRIEF);
        }
        if (line.has("long")) {
            lists.add(ColumnSets.LONG);
        }
        return lists.isEmpty() ? call.variable("SACCT_FORMAT").orElse(ColumnSets.DEFAULT) : String.join(",", lists);
    }

    private int longestTasks() {
        String given = call.variable("SLURM_BITSTR_LEN").orElse(Integer.toString(USUAL_TASKS_BUFFER));
        if (!given.matches("\\d{1,4}")) {
            throw new HandOver(Reason.ENVIRONMENT, "Weir does not imitate SLURM_BITSTR_LEN=" + given);
        }
        int buffer = Math.min(4096, Integer.parseInt(given));
        return buffer == 0 ? Integer.MAX_VALUE : buffer - 3;
    }

    private List<String> items(String option, Pattern form) {
        List<String> items = line.values(option).stream()
                .flatMap(list -> split(list, form).stream())
                .toList();
        if (items.size() > MOST_ITEMS) {
            throw unlike("so long a list");
        }
        return items;
    }

    private static List<String> split(String list, Pattern form) {
        List<String> items = Splitter.on(',').splitToList(list);
        for (String item : items) {
            if (!form.matcher(item).matches()) {
                throw unlike("'" + item + "' in a list");
            }
        }
        return items;
    }

    private static HandOver unlike(String what) {
        return new HandOver(Reason.OPTION, "Weir does not imitate " + what);
    }
}
