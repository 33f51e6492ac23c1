package weir.deploy.cli.protocol;

import java.util.List;
import java.util.Locale;

/** The filters of {@code weir jobs}, in the order of its help. Each is an option and a parameter of the route. */
public enum JobFilter {
    JOBS("-j --jobs", Kind.IDS, "Such as 7, 7_2, 7_[1-5], 7+1 or 7.batch."),
    ACCOUNTS("-A --accounts", Kind.NAMES, "Only these accounts.", "account"),
    PARTITIONS("-r --partition", Kind.NAMES, "Only these partitions.", "partition"),
    NODES("-N --nodelist", Kind.HOSTS, "Only runs on any of these nodes."),
    CLUSTERS("-M --clusters --cluster", Kind.NAMES, "Only these clusters. Default: all.", "cluster"),
    STATES(
            "-s --state",
            Kind.STATES,
            "Only runs in these states within the window, which is then the present moment unless -S or -j is given."),
    START("-S --starttime", Kind.TIME, "Such as 2026-03-01, 14:30, yesterday or now-2hours. Default: midnight."),
    END("-E --endtime", Kind.TIME, "Default: now, or with -s the start time."),
    GROUPS("-g --group --gid", Kind.NAMES, "Only these groups.", "group_name gid"),
    QOS("-q --qos", Kind.NAMES, "Only these QOS.", "qos"),
    NAMES("--name", Kind.NAMES, "Only jobs with these names.", "job_name"),
    WCKEYS("-W --wckeys", Kind.NAMES, "Only these wckeys.", "wckey"),
    NCPUS("-I --ncpus", Kind.RANGE, "Only runs with so many CPUs.", "cpus"),
    NNODES("-i --nnodes", Kind.RANGE, "Only runs on so many nodes.", "nodes");

    /** How a filter's value is written. */
    public enum Kind {
        IDS,
        NAMES,
        HOSTS,
        STATES,
        TIME,
        RANGE;

        public String label() {
            return this == RANGE ? "MIN[-MAX]" : name();
        }

        /** A list that is given again grows. Of any other value, the last counts. */
        public boolean isList() {
            return this != TIME && this != RANGE;
        }
    }

    private final String flags;
    private final Kind kind;
    private final String help;
    private final String fields;

    JobFilter(String flags, Kind kind, String help) {
        this(flags, kind, help, "");
    }

    JobFilter(String flags, Kind kind, String help, String fields) {
        this.flags = flags;
        this.kind = kind;
        this.help = help;
        this.fields = fields;
    }

    public String parameter() {
        return name().toLowerCase(Locale.ROOT);
    }

    public String[] flags() {
        return flags.split(" ", -1);
    }

    public Kind kind() {
        return kind;
    }

    public String help() {
        return help;
    }

    /** The Avro fields of a run, of which one must match. Empty for a filter that has rules of its own. */
    public List<String> fields() {
        return fields.isEmpty() ? List.of() : List.of(fields.split(" ", -1));
    }
}
