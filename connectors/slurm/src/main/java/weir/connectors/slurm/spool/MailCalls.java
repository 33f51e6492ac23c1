package weir.connectors.slurm.spool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.hash.Hashing;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.avro.MailRequest;
import weir.schemas.avro.MailType;

/**
 * Reads a MailProg call, {@code -s SUBJECT RECIPIENTS}. The subject holds the job's name unescaped, and a name can
 * imitate the rest of it, so the subject counts only where the environment is silent.
 */
public final class MailCalls {
    private static final Map<String, MailType> TYPES = Map.of(
            "Began", MailType.BEGAN,
            "Ended", MailType.ENDED,
            "Failed", MailType.FAILED,
            "Requeued", MailType.REQUEUED,
            "Reached time limit", MailType.TIME_LIMIT,
            "Reached 90% of time limit", MailType.TIME_LIMIT_90,
            "Reached 80% of time limit", MailType.TIME_LIMIT_80,
            "Reached 50% of time limit", MailType.TIME_LIMIT_50,
            "Invalid dependency", MailType.INVALID_DEPENDENCY,
            "StageOut/Teardown", MailType.STAGE_OUT);

    // No user's text comes before the name. This is also the only sign of an array summary.
    private static final Pattern HEAD = Pattern.compile("(?i:Slurm) (?:Array (?<array>Summary|Task) )?"
            + "Job_id=(?<id>\\d{1,10})(?:_(?:\\*|(?<task>\\d{1,10})) \\((?<raw>\\d{1,10})\\))? Name=");
    // The name is greedy: Slurm's own words are the last that fit.
    private static final Pattern REST = Pattern.compile(
            "(?<name>.*) (?<type>" + String.join("|", TYPES.keySet()) + "|unknown)(?<tail>,.*)?", Pattern.DOTALL);
    private static final Pattern STATE = Pattern.compile(", ([A-Z][A-Z_]+)(?=,|$)");

    private MailCalls() {}

    /**
     * @param defaultCluster for a call that names none
     * @throws IllegalArgumentException if the call has no recipient or names no job
     */
    public static MailRequest parse(Call call, String defaultCluster) {
        List<String> arguments = call.arguments();
        int option = arguments.indexOf("-s");
        if (option < 0 || arguments.size() < option + 3) {
            throw new IllegalArgumentException("a mail call needs the arguments -s SUBJECT RECIPIENT; "
                    + "a script that calls weir-hook must pass on \"$@\"");
        }
        String subject = arguments.get(option + 1);
        MailRequest.Builder request = MailRequest.newBuilder()
                .setId(idOf(call))
                .setCluster(call.cluster(defaultCluster))
                .setStamp(Events.stamp(call.time()))
                .setType(MailType.OTHER)
                .setSubject(subject)
                .setRecipients(String.join(",", arguments.subList(option + 2, arguments.size())))
                .setEnv(call.env());
        readSubject(subject, request);
        overrule(call, request);
        if (!request.hasJobId() || request.getJobId() == 0) {
            throw new IllegalArgumentException("neither SLURM_JOB_ID nor the subject names a job");
        }
        return request.build();
    }

    private static void readSubject(String subject, MailRequest.Builder request) {
        Matcher head = HEAD.matcher(subject);
        if (!head.lookingAt()) {
            return;
        }
        long id = Long.parseLong(head.group("id"));
        Long raw = number(head.group("raw"));
        request.setJobId(raw == null ? id : raw)
                .setArraySummary("Summary".equals(head.group("array")))
                .setArrayJobId(raw == null ? null : id)
                .setArrayTaskId(number(head.group("task")));

        Matcher rest = REST.matcher(subject.substring(head.end()));
        if (rest.matches()) {
            request.setJobName(rest.group("name")).setType(typeOf(requireNonNull(rest.group("type"))));
            Matcher state = STATE.matcher(rest.group("tail") == null ? "" : rest.group("tail"));
            request.setState(state.find() ? state.group(1) : null);
        }
    }

    private static void overrule(Call call, MailRequest.Builder request) {
        Map<String, String> env = call.env();
        Long jobId = call.jobId();
        if (jobId != null) {
            request.setJobId(jobId);
        }
        String type = env.get("SLURM_JOB_MAIL_TYPE");
        if (type != null) {
            request.setType(typeOf(type));
        }
        request.setJobName(first(env.get("SLURM_JOB_NAME"), request.getJobName()))
                .setState(first(env.get("SLURM_JOB_STATE"), request.getState()))
                .setArrayJobId(first(call.id("SLURM_ARRAY_JOB_ID"), request.getArrayJobId()))
                .setHetJobId(call.id("SLURM_HET_JOB_ID"));
        // A summary's task variable is that of whichever task happened to be last.
        if (!request.getArraySummary()) {
            request.setArrayTaskId(first(call.id("SLURM_ARRAY_TASK_ID"), request.getArrayTaskId()));
        }
    }

    private static String idOf(Call call) {
        return Hashing.sha256()
                .newHasher()
                .putString(call.time().toString(), UTF_8)
                .putBytes(CallFiles.encode(call))
                .hash()
                .toString()
                .substring(0, 32);
    }

    private static MailType typeOf(String words) {
        return TYPES.getOrDefault(words, MailType.OTHER);
    }

    private static @Nullable Long number(@Nullable String digits) {
        return digits == null ? null : Long.valueOf(digits);
    }

    private static <T> @Nullable T first(@Nullable T trusted, @Nullable T fallback) {
        return trusted != null ? trusted : fallback;
    }
}
