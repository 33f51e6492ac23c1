package weir.connectors.slurm.spool;

import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.avro.Event;
import weir.schemas.avro.HookCall;
import weir.schemas.avro.HookKind;

/** One run of weir-hook: when it was, its arguments without the program's name, and Slurm's variables. */
public record Call(Instant time, List<String> arguments, Map<String, String> env) {
    private static final long LARGEST_ID = 0xfffffffdL;

    public Call {
        arguments = List.copyOf(arguments);
        env = Collections.unmodifiableMap(new TreeMap<>(env));
    }

    /** Whether Slurm ran the hook as MailProg, for which see {@link MailCalls}. */
    public boolean isMail() {
        return env.containsKey("SLURM_JOB_MAIL_TYPE")
                || (arguments.contains("-s") && !env.containsKey("SLURM_SCRIPT_CONTEXT"));
    }

    /**
     * The event for a prolog, epilog or jobcomp call.
     *
     * @param defaultCluster for a call that names none
     * @throws IllegalArgumentException if Slurm cannot have made this call
     */
    public Event toEvent(String defaultCluster) {
        HookKind kind = kind();
        Long jobId = kind == HookKind.JOBCOMP ? id("JOBID") : jobId();
        if (jobId == null || jobId == 0) {
            throw new IllegalArgumentException("the call names no job in SLURM_JOB_ID or JOBID");
        }
        return Events.of(cluster(defaultCluster), jobId, Events.stamp(time), new HookCall(kind, env));
    }

    String cluster(String defaultCluster) {
        String name = env.getOrDefault("SLURM_CLUSTER_NAME", env.getOrDefault("CLUSTER", ""));
        if (name.contains("/") || name.chars().anyMatch(Character::isISOControl)) {
            throw new IllegalArgumentException("the cluster's name holds a slash or a control character");
        }
        return name.isBlank() ? defaultCluster : name;
    }

    @Nullable
    Long jobId() {
        return id(env.containsKey("SLURM_JOB_ID") ? "SLURM_JOB_ID" : "SLURM_JOBID");
    }

    /** A job or task id, or null where the variable is missing or holds Slurm's NO_VAL. */
    @Nullable
    Long id(String name) {
        String value = env.get(name);
        if (value == null || value.isEmpty()) {
            return null;
        }
        if (!value.matches("[0-9]{1,10}")) {
            throw new IllegalArgumentException(name + " is \"" + value + "\", which is not an id");
        }
        long id = Long.parseLong(value);
        return id <= LARGEST_ID ? id : null;
    }

    private HookKind kind() {
        String context = env.getOrDefault("SLURM_SCRIPT_CONTEXT", "");
        return switch (context) {
            case "prolog_slurmctld", "prolog_slurmd" -> HookKind.PROLOG;
            case "epilog_slurmctld", "epilog_slurmd" -> HookKind.EPILOG;
            case "" -> kindWithoutContext();
            default -> throw new IllegalArgumentException("Weir has no use for a call from " + context);
        };
    }

    private HookKind kindWithoutContext() {
        if (env.containsKey("JOBSTATE")) {
            return HookKind.JOBCOMP;
        }
        if (env.containsKey("SLURM_JOB_EXIT_CODE") || env.containsKey("SLURM_JOB_EXIT_CODE2")) {
            return HookKind.EPILOG;
        }
        throw new IllegalArgumentException("not a prolog, epilog, mail or jobcomp call; "
                + "a script that calls weir-hook must pass on its arguments and Slurm's variables");
    }
}
