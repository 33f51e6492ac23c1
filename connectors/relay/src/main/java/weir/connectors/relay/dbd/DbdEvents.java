package weir.connectors.relay.dbd;

import static java.util.Objects.requireNonNullElse;

import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.avro.Schema;
import org.apache.avro.specific.SpecificRecord;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;
import weir.schemas.Events;
import weir.schemas.avro.DbdFlushJobs;
import weir.schemas.avro.DbdJobComplete;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.DbdJobSuspend;
import weir.schemas.avro.DbdStepComplete;
import weir.schemas.avro.DbdStepStart;
import weir.schemas.avro.DbdUsage;
import weir.schemas.avro.Event;
import weir.schemas.slurm.StepUsage;
import weir.schemas.slurm.StepUsage.Figure;
import weir.schemas.slurm.Tres;

/** Turns a message into an event, and writes in the names of its numbers. */
public final class DbdEvents {
    private final String cluster;
    private final PackedRecord fields;
    private final DbdNames names;
    private final int version;
    private final boolean imported;

    private DbdEvents(AcceptedMessage heard, DbdNames names, boolean imported) {
        this.imported = imported;
        this.cluster = heard.cluster();
        this.fields = heard.message().fields();
        this.names = names;
        this.version = fields.release().protocolVersion();
    }

    /** The message must be {@linkplain MessageType#isNews news}. A flush has job id 0 and concerns every partition. */
    public static Event of(AcceptedMessage heard, DbdNames names, boolean imported) {
        var message = heard.message();
        long jobId = message.type().isAboutJob() ? message.jobId() : 0;
        var body = new DbdEvents(heard, names, imported).body(message);
        return new Event(heard.cluster(), jobId, heard.stamp(), heard.sequence(), imported, body);
    }

    private SpecificRecord body(Message message) {
        return switch (message.type()) {
            case JOB_START -> jobStart(copy(message, new DbdJobStart()));
            case JOB_COMPLETE -> withTresNames(copy(message, new DbdJobComplete()), "tres_alloc_str");
            case JOB_SUSPEND -> copy(message, new DbdJobSuspend());
            case STEP_START -> withTresNames(copy(message, new DbdStepStart()), "tres_alloc_str");
            case STEP_COMPLETE -> stepComplete(copy(message, new DbdStepComplete()));
            case FLUSH_JOBS -> new DbdFlushJobs(version, fields.number("event_time"));
            default -> throw new IllegalArgumentException(message.type() + " makes no event");
        };
    }

    /** The Avro records name their fields as Slurm does. One that this release does not send stays null. */
    private <T extends SpecificRecordBase> T copy(Message message, T body) {
        for (Schema.Field field : body.getSchema().getFields()) {
            if (fields.has(field.name())) {
                body.put(field.pos(), fields.value(field.name()));
            }
        }
        if (body.hasField(Layout.SUBMIT_LINE)) {
            // The spool has it only if the site says so, but a capture always does.
            body.put(Layout.SUBMIT_LINE, imported ? null : Events.submitLine(fields.text(Layout.SUBMIT_LINE)));
        }
        body.put("protocol_version", version);
        body.put("db_index", message.dbIndex());
        return body;
    }

    private SpecificRecord jobStart(DbdJobStart start) {
        start.setUserName(name(DbdNames.Kind.USERS, "uid"));
        start.setGroupName(name(DbdNames.Kind.GROUPS, "gid"));
        start.setQosName(name(DbdNames.Kind.QOS, "qos_id"));
        return withTresNames(start, "tres_req_str", "tres_alloc_str");
    }

    private SpecificRecord stepComplete(DbdStepComplete step) {
        for (var usage : fields.records("jobacct")) {
            step.setUsage(new DbdUsage(
                    usage.number("user_cpu_sec"),
                    usage.number("user_cpu_usec"),
                    usage.number("sys_cpu_sec"),
                    usage.number("sys_cpu_usec"),
                    usage.numbers("tres_ids"),
                    usage.numbers("tres_usage_in_max"),
                    usage.numbers("tres_usage_in_tot"),
                    usage.numbers("tres_usage_out_max"),
                    usage.numbers("tres_usage_out_tot")));
            step.setUsageIn(packed(usage, "tres_usage_in_", step.getTotalTasks()));
            step.setUsageOut(packed(usage, "tres_usage_out_", step.getTotalTasks()));
            long energy = usage.number("consumed_energy");
            step.setConsumedEnergyJoules(energy < 0 ? null : energy);
            step.setAverageCpuKilohertz(usage.number("act_cpufreq"));
        }
        withTresNames(step, "job_tres_alloc_str");
        DbdUsage used = step.getUsage();
        for (int at = 0;
                used != null
                        && at
                                < Math.min(
                                        used.getTresIds().size(),
                                        used.getInTot().size());
                at++) {
            if (used.getInTot().get(at) >= 0) {
                addTresName(used.getTresIds().get(at).toString(), step.getTresNames());
            }
        }
        return step;
    }

    /** The wire has no averages, which slurmdbd works out. */
    private String packed(PackedRecord usage, String prefix, long tasks) {
        List<String> resources = usage.numbers("tres_ids").stream()
                .map(String::valueOf)
                .map(id -> Tres.BUILT_IN_NAMES.containsKey(id)
                        ? Tres.BUILT_IN_NAMES.get(id)
                        : requireNonNullElse(names.of(cluster, DbdNames.Kind.TRES, id), id))
                .toList();
        var packed = new StepUsage();
        for (Figure figure : Figure.values()) {
            boolean isAverage = figure == Figure.AVERAGE;
            long divisor = isAverage ? tasks : 1;
            List<Long> values = usage.numbers(prefix + (isAverage ? Figure.TOTAL : figure).field());
            for (int at = 0; divisor > 0 && at < Math.min(values.size(), resources.size()); at++) {
                packed.put(resources.get(at), figure, Math.floorDiv(values.get(at), divisor));
            }
        }
        return packed.toString();
    }

    private @Nullable String name(DbdNames.Kind kind, String field) {
        return names.of(cluster, kind, String.valueOf(fields.number(field)));
    }

    private SpecificRecord withTresNames(SpecificRecordBase body, String... tresFields) {
        var found = new TreeMap<String, String>();
        for (String field : tresFields) {
            String tres = fields.text(field);
            for (String entry : tres == null ? new String[0] : tres.split(",", -1)) {
                addTresName(entry.substring(0, Math.max(0, entry.indexOf('='))), found);
            }
        }
        body.put("tres_names", found);
        return body;
    }

    private void addTresName(String id, Map<String, String> found) {
        String name = Tres.BUILT_IN_NAMES.containsKey(id) ? null : names.of(cluster, DbdNames.Kind.TRES, id);
        if (name != null) {
            found.put(id, name);
        }
    }
}
