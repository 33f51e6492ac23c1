package weir.streams.views.waits;

import static java.util.Objects.requireNonNullElse;

import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Explains the reasons that name a limit of a QOS or an association, such as QOSMaxGRESPerUser, from their parts. */
final class LimitReasons {
    private static final Pattern NAME = Pattern.compile(
            "(?<owner>QOS|Assoc|)(?<bound>Grp|Max|Min)(?<resource>Cpu|CPU|Memory|Mem|Node|GRES|License|BB|Billing|Energy|Unknown|SubmitJobs?|Jobs|WallDuration|Wall)"
                    + "(?<time>RunMinutes|RunMins|Minutes|)(?:Per(?<per>Job|Node|User|Account))?(?:Limit|NotSatisfied)?");

    private LimitReasons() {}

    static Optional<QueueReason> of(String word) {
        Matcher name = NAME.matcher(word);
        return name.matches() ? Optional.of(explain(name)) : Optional.empty();
    }

    private static QueueReason explain(Matcher name) {
        boolean ofAccount = name.group("owner").equals("Assoc");
        String owner = ofAccount ? "its account" : "its QOS";
        String lookUp = ofAccount ? " sacctmgr show assoc lists the limits." : " sacctmgr show qos lists the limits.";
        String other = ofAccount ? "another account" : "another QOS";
        String resource = resource(name.group("resource"));
        String time = name.group("time");
        String per = requireNonNullElse(name.group("per"), "");
        if (name.group("bound").equals("Min")) {
            return QueueReason.blocked(
                    "Its request for " + resource + " is below the least that its QOS demands.",
                    "Ask for more, or use another QOS or partition." + lookUp);
        }
        if (per.equals("Job") || per.equals("Node")) {
            String what = time.isEmpty() ? resource : resource + ", times its time limit,";
            return QueueReason.blocked(
                    "Its request for " + what + " is above what " + owner + " allows "
                            + (per.equals("Job") ? "one job." : "on one node."),
                    "Ask for less, with scontrol update JobId=ID or by submitting it again, or use " + other + "."
                            + lookUp);
        }
        if (time.equals("Minutes") || name.group("resource").equals("Wall")) {
            return QueueReason.blocked(
                    "The budget of " + owner + " for " + (time.isEmpty() ? resource : "the use of " + resource)
                            + " is used up, or has too little left for this job.",
                    "A shorter --time or a smaller request may still fit. Otherwise the budget must be raised or renewed, or its usage must decay."
                            + lookUp);
        }
        String whose;
        if (name.group("bound").equals("Grp")) {
            whose = ofAccount ? "The jobs of its account, or of one above it," : "All jobs under its QOS";
        } else {
            whose = per.equals("Account") ? "The jobs of its account" : "Its owner's jobs";
        }
        String what = time.isEmpty() ? resource : resource + " times the time that running jobs have left";
        String sooner = time.isEmpty()
                ? "It can start when some of them end"
                : "It can start as they run down, and sooner with a shorter --time";
        return QueueReason.passing(
                whose + " together are at the limit that " + owner + " sets on " + what
                        + ", or would pass it with this job.",
                sooner + (resource.endsWith("jobs") ? "." : ", unless it is above the limit by itself.") + lookUp);
    }

    private static String resource(String part) {
        return switch (part) {
            case "Cpu", "CPU" -> "CPUs";
            case "Mem", "Memory" -> "memory";
            case "Node" -> "nodes";
            case "GRES" -> "GPUs or other generic resources";
            case "License" -> "licences";
            case "BB" -> "burst buffer space";
            case "Billing" -> "billing units";
            case "Energy" -> "energy";
            case "Jobs" -> "running jobs";
            case "SubmitJob", "SubmitJobs" -> "submitted jobs";
            case "Wall", "WallDuration" -> "run time";
            default -> "one of the site's own resources";
        };
    }
}
