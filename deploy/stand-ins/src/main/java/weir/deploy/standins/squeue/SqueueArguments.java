package weir.deploy.standins.squeue;

import static java.util.stream.Collectors.toUnmodifiableSet;

import com.google.common.base.Splitter;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import weir.connectors.relay.dbd.Release;
import weir.deploy.standins.call.Getopt;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.schemas.slurm.HostList;

/** Reads a call's options and variables into a request, by squeue's rules of which wins. */
final class SqueueArguments {
    private static final String USUAL = "%.18i %.9P %.8j %.8u %.2t %.10M %.6D %R";
    private static final String LONG = "%.18i %.9P %.8j %.8u %.8T %.10M %.9l %.6D %R";
    private static final String START = "%.18i %.9P %.8j %.8u %.2t %.19S %.6D %20Y %R";
    private static final String STATES = "%.18i %.2t";
    private static final String ONLY_STATE = "only-job-state";
    private static final int MOST_NODES = 20_000;

    private static final String IMITATED = """
            A|U|accounts= a|all h|noheader hide j|jobs? L|licenses= l|long local M|cluster|clusters= me n|name=
            noconvert O|Format= o|format= only-job-state p|partitions= q|qos= R|reservation= r|array S|sort= start
            t|states= u|user|users= w|node|nodes|nodelist=
            """;

    /** Of every release, since they decide what an abbreviation means. */
    private static final String OTHERS = """
            i|iterate= P|priority s|steps? v|verbose V|version array-unique autocomplete= expand-patterns federation
            help helpFormat helpformat helpstate json? notme running-over= running-under= sib|sibling usage yaml?
            """;

    private static final Getopt OPTIONS = new Getopt(IMITATED + OTHERS);
    private static final Set<String> UNIMITATED =
            Splitter.onPattern("[\\s|=?]+").splitToStream(OTHERS).collect(toUnmodifiableSet());

    /** The last one wins, but squeue may complain of an earlier one. */
    private static final Set<String> ONLY_ONCE = Set.of("j", "M", "t", "u", "w");

    private static final Set<String> WITH_ONLY_STATE = Set.of(ONLY_STATE, "h", "j", "O", "o", "t");
    private static final Set<SqueueField> FIELDS_OF_ONLY_STATE = Set.of(
            SqueueField.DISPLAY_ID,
            SqueueField.JOB_ID,
            SqueueField.ARRAY_JOB_ID,
            SqueueField.STATE,
            SqueueField.STATE_COMPACT);

    private static final List<String> UNIMITATED_VARIABLES = List.of(
            "SQUEUE_ARRAY_UNIQUE",
            "SQUEUE_FEDERATION",
            "SQUEUE_LICENSES",
            "SQUEUE_PRIORITY",
            "SQUEUE_SIB",
            "SQUEUE_SIBLING");

    private final Invocation call;
    private final Release release;
    /** By letter, or else by long name. An option without a value has the empty one. */
    private final Map<String, String> given = new HashMap<>();

    private boolean isAll;

    private SqueueArguments(Invocation call, Release release) {
        this.call = call;
        this.release = release;
    }

    static SqueueRequest read(Invocation call, Release release) {
        var arguments = new SqueueArguments(call, release);
        arguments.readOptions();
        return arguments.request();
    }

    private void readOptions() {
        isAll = variable("SQUEUE_ALL").isPresent();
        boolean takesIds = false;
        Getopt.Line line = OPTIONS.parse(call.arguments());
        for (Getopt.Option option : line.options()) {
            String name = option.name();
            String value = option.value();
            if (UNIMITATED.contains(name) || (name.equals(ONLY_STATE) && release.isBefore(Release.V24_05))) {
                throw option("Weir does not imitate the option " + (name.length() == 1 ? "-" : "--") + name);
            }
            isAll = name.equals("a") || name.equals("p") || (isAll && !name.equals("hide"));
            takesIds |= name.equals("j");
            if (name.equals("me")) {
                put(
                        "u",
                        String.valueOf(Optional.ofNullable(call.caller().uid())
                                .orElseThrow(() -> new HandOver(Reason.PRIVACY, "nobody has said who the caller is"))));
            } else if (value != null || !name.equals("j")) {
                put(name, value == null ? "" : value);
            }
        }
        if (!line.operands().isEmpty() && !takesIds) {
            throw option("an argument belongs to no option");
        }
        line.operands().forEach(ids -> put("j", ids));
    }

    private void put(String name, String value) {
        if (given.put(name, SqueueRequest.bytes(value)) != null && ONLY_ONCE.contains(name)) {
            throw option("-" + name + " is given twice");
        }
    }

    private SqueueRequest request() {
        for (String name : UNIMITATED_VARIABLES) {
            if (variable(name).isPresent()) {
                throw new HandOver(Reason.ENVIRONMENT, "Weir does not imitate " + name);
            }
        }
        Optional<String> taskListLength = has("r") ? Optional.of("0") : variable("SLURM_BITSTR_LEN");
        if (!taskListLength.orElse("0").equals("0")) {
            throw new HandOver(Reason.ENVIRONMENT, "Weir imitates only SLURM_BITSTR_LEN=0");
        }
        List<String> clusters = Stream.concat(value("M").stream(), variable("SLURM_CLUSTERS").stream())
                .toList();
        if (!clusters.stream().allMatch(call.cluster()::equals)) {
            throw new HandOver(Reason.CLUSTER, "Weir polls only the queue of " + call.cluster());
        }
        SqueueLayout layout = layout();
        if (has(ONLY_STATE)) {
            requireOnlyStates(layout);
        }
        // Jobs of --only-job-state have no partition and no priority.
        String usualOrder = has(ONLY_STATE) ? "t" : has("start") ? "S" : SqueueOrder.USUAL;
        return new SqueueRequest(
                layout,
                filters(),
                SqueueOrder.parse(value("S", "SQUEUE_SORT").orElse(usualOrder)),
                !has("h"),
                has("l"),
                !clusters.isEmpty(),
                isAll || has("j") || (!has("p") && variable("SQUEUE_PARTITION").isPresent()),
                has("r") || variable("SQUEUE_ARRAY").isPresent(),
                taskListLength.isPresent(),
                !has("noconvert"),
                has(ONLY_STATE));
    }

    private void requireOnlyStates(SqueueLayout layout) {
        boolean hasVariables = call.environment().keySet().stream()
                .anyMatch(name -> name.matches("SLURM_(BITSTR_LEN|CLUSTERS)|SQUEUE_(?!FORMAT|STATES).*"));
        if (hasVariables
                || !WITH_ONLY_STATE.containsAll(given.keySet())
                || !FIELDS_OF_ONLY_STATE.containsAll(layout.fields())) {
            throw option("with --only-job-state, Weir prints only ids and states, and filters only by them");
        }
    }

    private SqueueLayout layout() {
        if (has("o") && (has("O") || has("l"))) {
            throw option("-o goes with neither -O nor -l");
        }
        if (has("o") || has("start")) {
            return SqueueLayout.ofLetters(value("o").orElse(START));
        }
        if (has("O") || has("l")) {
            return value("O")
                    .map(names -> SqueueLayout.ofNames(names, release))
                    .orElseGet(() -> SqueueLayout.ofLetters(LONG));
        }
        return variable("SQUEUE_FORMAT")
                .map(SqueueLayout::ofLetters)
                .or(() -> variable("SQUEUE_FORMAT2").map(names -> SqueueLayout.ofNames(names, release)))
                .orElseGet(() -> SqueueLayout.ofLetters(has(ONLY_STATE) ? STATES : USUAL));
    }

    private SqueueFilters filters() {
        var lists = new EnumMap<SqueueField, List<String>>(SqueueField.class);
        Map.of(
                        SqueueField.ACCOUNT, value("A", "SQUEUE_ACCOUNT"),
                        SqueueField.NAME, value("n", "SQUEUE_NAMES"),
                        SqueueField.PARTITION, value("p", "SQUEUE_PARTITION"),
                        SqueueField.QOS, value("q", "SQUEUE_QOS"),
                        SqueueField.LICENSES, value("L"))
                .forEach((field, list) -> list.ifPresent(values -> lists.put(field, SqueueRequest.list(values))));
        value("w").ifPresent(nodes -> lists.put(SqueueField.NODE_LIST, nodes(nodes)));
        value("R").ifPresent(reservation -> {
            if (!reservation.matches("[\\w.-]+")) {
                throw option("releases differ in how they read such a reservation");
            }
            lists.put(SqueueField.RESERVATION, List.of(reservation));
        });
        return new SqueueFilters(
                value("j").map(SqueueJobIds::parse).orElse(SqueueJobIds.ANY),
                value("t", "SQUEUE_STATES")
                        .or(() -> value("start").map(any -> "PD"))
                        .map(SqueueStates::parse)
                        .orElse(SqueueStates.USUAL),
                value("u", "SQUEUE_USERS").map(SqueueRequest::list).orElse(List.of()),
                lists);
    }

    private static List<String> nodes(String list) {
        try {
            if (list.matches("\\w[\\w.,\\[\\]-]*") && HostList.measure(list).hosts() <= MOST_NODES) {
                return HostList.expand(list);
            }
        } catch (IllegalArgumentException malformed) {
            throw option(String.valueOf(malformed.getMessage()));
        }
        throw option("Weir does not read this list of nodes");
    }

    private boolean has(String option) {
        return given.containsKey(option);
    }

    private Optional<String> value(String option) {
        return Optional.ofNullable(given.get(option));
    }

    private Optional<String> value(String option, String variable) {
        return value(option).or(() -> variable(variable));
    }

    private Optional<String> variable(String name) {
        return call.variable(name).map(SqueueRequest::bytes);
    }

    private static HandOver option(String why) {
        return new HandOver(Reason.OPTION, why);
    }
}
