package weir.connectors.slurm.scheduler;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Instant;
import weir.schemas.testing.Captures;

/** The recorded Slurm 25.11 cluster "demo", in the middle of its workload. */
public final class RecordedSlurm {
    public static final Instant TIME = Instant.ofEpochSecond(1_798_194_783);

    private RecordedSlurm() {}

    public static CannedSlurm in(Path directory) throws IOException {
        return CannedSlurm.in(directory, "demo")
                .showsNodes(Captures.text("slurm-25.11/cli/scontrol-show-nodes.txt"))
                .prints("sinfo", Captures.text("slurm-25.11/cli/sinfo-N-l.txt"))
                .prints("sdiag", Captures.text("slurm-25.11/cli/sdiag.txt"))
                .prints("squeue", queue());
    }

    /** The recording has squeue's JSON and not Weir's columns, so its values are set out in those. */
    private static String queue() throws IOException {
        var lines = new StringBuilder();
        for (JsonNode job : new ObjectMapper()
                .readTree(Captures.text("slurm-25.11/cli/squeue.json.gz"))
                .get("jobs")) {
            JsonNode states = job.get("job_state");
            String allocated = job.get("tres_alloc_str").asText();
            lines.append(String.join(
                    "|",
                    job.get("job_id").asText(),
                    job.get("array_task_string").asText(),
                    states.get(0).asText(),
                    job.get("partition").asText(),
                    job.get("user_name").asText(),
                    job.at("/submit_time/number").asText(),
                    job.at("/eligible_time/number").asText(),
                    job.at("/start_time/number").asText(),
                    allocated.isEmpty() ? job.get("tres_req_str").asText() : allocated,
                    job.get("nodes").asText(),
                    job.get("state_reason").asText(),
                    job.get("account").asText(),
                    "\n"));
        }
        return lines.toString();
    }
}
