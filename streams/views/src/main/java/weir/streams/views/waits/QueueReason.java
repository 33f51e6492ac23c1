package weir.streams.views.waits;

import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.Runs;
import weir.schemas.avro.Run;

/**
 * One of Slurm's reasons for waiting, in plain words.
 *
 * @param meaning whole sentences
 * @param remedy what would change it, in whole sentences
 */
public record QueueReason(Outlook outlook, String meaning, String remedy) {
    /** In the order in which a user should look at them. */
    public enum Outlook {
        /** It will not start until somebody acts. */
        BLOCKED,
        /** It waits for its turn, as other jobs of its size did. */
        TURN,
        /** It waits for a limit or an outage to pass, as other jobs with this reason did. */
        PASSING,
        /** It does not compete for nodes yet, so other jobs' waits say nothing. */
        LATER;

        public String word() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    private static final Pattern FIRST_WORD = Pattern.compile("[A-Za-z]*");
    private static final String SMALLER =
            "A shorter --time or a smaller request lets Slurm fit it into a gap sooner. While it waits, scontrol update JobId=ID TimeLimit=... lowers the limit.";
    private static final String NOTHING = "Nothing is needed. This usually passes within minutes.";
    private static final String RELEASE = "Release it with scontrol release ID.";
    private static final String OTHER_PARTITION =
            "Wait for the administrators, or move it with scontrol update JobId=ID Partition=...";
    private static final String ASSOCIATIONS =
            "sacctmgr show assoc user=$USER lists your accounts and their QOS. Change it with scontrol update JobId=ID Account=... QOS=...";
    private static final QueueReason UNHEARD = new QueueReason(
            Outlook.TURN,
            "Weir has not heard why it waits. Only the poll of squeue gives the reason.",
            "squeue -j ID shows the reason now.");

    /** @param reason as squeue or accounting gives it, which can be a sentence or go on with details */
    public static QueueReason of(@Nullable String reason) {
        if (reason == null) {
            return UNHEARD;
        }
        String word = word(reason);
        return Optional.ofNullable(ofTheJob(word))
                .or(() -> Optional.ofNullable(ofTheCluster(word)))
                .or(() -> Optional.ofNullable(ofPolicy(word)))
                .or(() -> LimitReasons.of(word))
                .orElseGet(() -> new QueueReason(
                        Outlook.PASSING,
                        "Weir has no explanation of this reason.",
                        "scontrol show job ID says more, and man squeue lists the reasons."));
    }

    /** The same for all reasons that differ only in their details. */
    static String word(String reason) {
        // Some commands put underscores for the spaces.
        String text = reason.replace('_', ' ');
        if (text.contains("Reserved for maintenance")) {
            return "Maintenance";
        }
        if (text.startsWith("Nodes required for job are DOWN")) {
            return "ReqNodeNotAvail";
        }
        if (text.startsWith("Reservation ")) {
            return "ReservationDeleted";
        }
        if (text.contains("requeued held") || text.contains("prolog failure")) {
            return "HeldAfterLaunch";
        }
        if (text.startsWith("job requeued in")) {
            return "HeldAfterRequeue";
        }
        if (text.contains("not permitted to use this partition") || text.contains("not in group permitted")) {
            return "AccountNotAllowed";
        }
        if (text.startsWith("burst buffer") || text.startsWith("Burst buffer")) {
            return "BurstBufferOperation";
        }
        var first = FIRST_WORD.matcher(text);
        return first.lookingAt() ? first.group() : "";
    }

    private static @Nullable QueueReason ofTheJob(String word) {
        return switch (word) {
            case "None", "SchedDefer" ->
                new QueueReason(
                        Outlook.TURN,
                        "The scheduler has not looked at it yet.",
                        "Nothing is needed. It starts or gets a reason at one of the scheduler's next passes.");
            case "Priority" ->
                new QueueReason(
                        Outlook.TURN,
                        "Jobs of higher priority are ahead of it.",
                        SMALLER + " sprio -j ID shows what makes up its priority.");
            case "Resources" ->
                new QueueReason(
                        Outlook.TURN,
                        "It is at the front of the queue, and waits for running jobs to free enough CPUs, memory or GPUs.",
                        SMALLER);
            case "Dependency" ->
                new QueueReason(
                        Outlook.LATER,
                        "It waits for another job, as its --dependency asks.",
                        "squeue -j ID -O Dependency names that job. scontrol update JobId=ID Dependency= drops the condition.");
            case "DependencyNeverSatisfied" ->
                blocked(
                        "A job that it depends on did not end as required, so it will never start.",
                        "Cancel it with scancel ID, or free it with scontrol update JobId=ID Dependency=");
            case "BeginTime" ->
                new QueueReason(
                        Outlook.LATER,
                        "Its earliest start has not come. That is set by --begin or scrontab, and for about two minutes after a requeue.",
                        "scontrol update JobId=ID StartTime=now lets it join the queue at once.");
            case "JobArrayTaskLimit" ->
                new QueueReason(
                        Outlook.LATER,
                        "The array already runs as many tasks as the % in its --array allows.",
                        "The next task joins the queue when one ends. scontrol update JobId=ID ArrayTaskThrottle=... changes the number.");
            case "JobHeldUser" -> blocked("Its owner, or a coordinator of its account, has held it.", RELEASE);
            case "JobHeldAdmin" ->
                blocked(
                        "An administrator has held it.",
                        "Only an administrator can release it. scontrol show job ID may have a comment that says why.");
            case "JobHoldMaxRequeue" ->
                blocked(
                        "It was requeued too many times, so Slurm has held it.",
                        "weir report ID --attempt 1 shows how its first run ended. " + RELEASE);
            case "HeldAfterRequeue" ->
                blocked("It was requeued and held, by a command or because of its exit code.", RELEASE);
            case "HeldAfterLaunch", "JobLaunchFailure" ->
                blocked(
                        "A node could not launch it, as when a prolog fails or the user's environment cannot be loaded.",
                        RELEASE + " Tell the administrators if it happens again.");
            case "BadConstraints", "Constraints" ->
                blocked(
                        "No nodes that it may use have the features, or the layout of tasks, that it asks for.",
                        "sinfo -o '%P %c %m %f %G' lists what the nodes have. Submit it again with another --constraint or layout.");
            case "DeadLine" ->
                blocked(
                        "It can no longer end by its --deadline.",
                        "Submit it again with a later deadline or a shorter --time.");
            case "NonZeroExitCode", "RaisedSignal", "TimeLimit", "InactiveLimit", "OutOfMemory", "SystemFailure" ->
                new QueueReason(
                        Outlook.LATER,
                        "This tells how its last run ended. It has been requeued since.",
                        "weir report ID --attempt 1 explains its first run.");
            case "Cleaning" ->
                new QueueReason(Outlook.LATER, "It was requeued, and its last run is still being cleaned up.", NOTHING);
            case "Prolog" ->
                new QueueReason(Outlook.LATER, "It has its nodes, and the site's prolog is preparing them.", NOTHING);
            default -> null;
        };
    }

    private static @Nullable QueueReason ofTheCluster(String word) {
        return switch (word) {
            case "ReqNodeNotAvail", "NodeDown" ->
                passing(
                        "Nodes that it needs are down, drained, reserved, or kept for jobs in another partition.",
                        "sinfo -R says which nodes are out and why. Without --nodelist or a narrow --constraint, it could use others.");
            case "Maintenance" ->
                passing(
                        "Its time limit reaches into a maintenance reservation, so it cannot start until that is over.",
                        "scontrol show reservation gives the dates. With a --time that ends before the maintenance, it can start earlier.");
            case "Reservation" ->
                new QueueReason(
                        Outlook.LATER,
                        "Its reservation has not begun, or is full.",
                        "scontrol show reservation gives the dates and the nodes.");
            case "ReservationDeleted", "ReservationInvalid" ->
                blocked(
                        "Its reservation has ended, was deleted, or cannot be used.",
                        "Take it out with scontrol update JobId=ID Reservation= and then run scontrol release ID.");
            case "PartitionDown", "PartitionInactive" ->
                passing("Its partition is closed, and starts no jobs for now.", OTHER_PARTITION);
            case "PartitionTimeLimit" ->
                blocked(
                        "Its --time is longer than its partition allows.",
                        "sinfo -o '%P %l' lists the limits. Lower it with scontrol update JobId=ID TimeLimit=..., or choose another partition.");
            case "PartitionNodeLimit" ->
                blocked(
                        "It asks for more nodes, or fewer, than its partition allows or has in service.",
                        "scontrol show partition gives the limits. Change it with scontrol update JobId=ID NumNodes=..., or choose another partition.");
            case "PartitionConfig" ->
                blocked(
                        "It asks for more CPUs, memory or nodes than its partition has or allows.",
                        "sinfo -o '%P %D %c %m %G' lists what the partitions have. Ask for less, or choose another partition.");
            case "MaxMemPerLimit" ->
                blocked(
                        "It asks for more memory for each CPU or node than its partition allows.",
                        "scontrol show partition gives the limit. Ask for less memory, or for more CPUs.");
            case "Licenses" ->
                passing(
                        "The licences that it asks for are all in use.",
                        "It can start when other jobs return them. scontrol show licenses counts them.");
            case "BurstBufferResources" ->
                passing(
                        "There is not enough free space in the burst buffer.",
                        "It can start when other jobs free some, or if it asks for less.");
            case "BurstBufferStageIn" ->
                new QueueReason(
                        Outlook.LATER,
                        "Its files are being copied into the burst buffer.",
                        "It can start when the copy is done.");
            case "BurstBufferOperation" ->
                blocked(
                        "An operation on its burst buffer failed.",
                        "scontrol show job ID has the error. Correct the request and submit it again.");
            case "FrontEndDown", "BlockMaxError", "BlockFreeAction" ->
                passing(
                        "A part of the system that launches jobs is out of service.",
                        "Only the administrators can change that.");
            case "PowerNotAvail", "PowerReserved", "MaxPoweredUpNodes" ->
                passing(
                        "The cluster is at its limit on power, or on nodes that are switched on.",
                        "It can start when other jobs end. A job on fewer nodes fits sooner.");
            case "MpiPortsBusy", "NvidiaImexChannels" ->
                passing(
                        "The network ports or channels that it needs are all in use.",
                        "It can start when other jobs end.");
            case "FedJobLock" ->
                new QueueReason(
                        Outlook.LATER,
                        "The clusters of the federation are agreeing on which of them runs it.",
                        NOTHING);
            default -> null;
        };
    }

    private static @Nullable QueueReason ofPolicy(String word) {
        return switch (word) {
            case "InvalidAccount" ->
                blocked("Its account does not exist, or its owner no longer belongs to it.", ASSOCIATIONS);
            case "InvalidQOS" -> blocked("Its QOS does not exist, or its owner may not use it.", ASSOCIATIONS);
            case "AccountNotAllowed", "QOSNotAllowed" ->
                blocked(
                        "Its partition does not admit its account, its QOS or its owner's group.",
                        "scontrol show partition says who is admitted. " + ASSOCIATIONS);
            case "QOSUsageThreshold" ->
                passing(
                        "Its account has used more than its QOS admits, by fair share.",
                        "Past usage counts for less as time goes by. Another QOS may have no such threshold.");
            case "AccountingPolicy",
                    "AssociationJobLimit",
                    "AssociationResourceLimit",
                    "AssociationTimeLimit",
                    "QOSJobLimit",
                    "QOSResourceLimit",
                    "QOSTimeLimit" ->
                passing(
                        "A limit of its account or its QOS holds it back, and Slurm does not say exactly which.",
                        "sacctmgr show assoc user=$USER and sacctmgr show qos list the limits. It can start when other jobs end, unless it is above a limit by itself.");
            default -> null;
        };
    }

    static QueueReason blocked(String meaning, String remedy) {
        return new QueueReason(Outlook.BLOCKED, meaning, remedy);
    }

    static QueueReason passing(String meaning, String remedy) {
        return new QueueReason(Outlook.PASSING, meaning, remedy);
    }

    /** With the job's id in its commands. The waiting tasks of an array go by the array's. */
    public String remedyFor(Run run) {
        return remedyFor(run.getArrayTasks() != null ? Long.toString(Runs.leader(run)) : run.getDisplayId());
    }

    String remedyFor(String jobId) {
        return remedy.replaceAll("\\bID\\b", Matcher.quoteReplacement(jobId));
    }
}
