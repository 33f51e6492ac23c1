package weir.connectors.prometheus;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Base64;
import java.util.List;
import java.util.stream.Collectors;
import java.util.zip.GZIPInputStream;
import weir.connectors.runtime.text.Json;
import weir.schemas.avro.Run;
import weir.schemas.slurm.Tres;
import weir.schemas.testing.Captures;

/** One of the cases whose answers were recorded from the real jobstats. */
record Golden(String name, JsonNode job, JsonNode expected) {
    private static final List<String> COLUMNS =
            List.of(("JobIDRaw Start End Cluster AllocTRES AdminComment User Account"
                            + " State NNodes NCPUS ReqMem QOS Partition TimelimitRaw SLUID JobName")
                    .split(" "));

    static List<Golden> all() {
        JsonNode expected = Json.read(Captures.text("jobstats/expected.json"));
        return Json.read(Captures.text("jobstats/jobs.json"))
                .valueStream()
                .map(job -> new Golden(
                        job.path("case").asText(),
                        job,
                        expected.path(job.path("case").asText())))
                .toList();
    }

    static Golden named(String name) {
        return all().stream()
                .filter(golden -> golden.name.equals(name))
                .findFirst()
                .orElseThrow();
    }

    /** As sacct -P prints them. */
    static String rows(List<Golden> cases) {
        return String.join("|", COLUMNS) + "\n"
                + cases.stream()
                        .map(golden -> COLUMNS.stream().map(golden::field).collect(Collectors.joining("|", "", "\n")))
                        .collect(Collectors.joining());
    }

    String field(String column) {
        return job.path("sacct").path(column).asText();
    }

    boolean jobIdLabel() {
        return job.path("gpu_exporter_jobid").asBoolean();
    }

    String adminComment() {
        return expected.path("admin_comment").asText();
    }

    Run run() {
        var tres = Tres.parse(field("AllocTRES"));
        return EndedRuns.of(
                        "alpha",
                        Long.parseLong(field("JobIDRaw")),
                        Long.parseLong(field("Start")),
                        Long.parseLong(field("End")))
                .setNodes(tres.nodes())
                .setGpus(tres.gpus())
                .setSluid(field("SLUID").isEmpty() ? null : field("SLUID"))
                .build();
    }

    /** Read without Weir's decoder, and strictly: 74 and 74.0 differ. */
    void assertSummary(String js1) {
        assertThat(unpack(js1)).as(name).isEqualTo(unpack(adminComment()));
    }

    static Object unpack(String js1) {
        if (!js1.startsWith("JS1:H4s")) {
            return js1;
        }
        try (var gzip =
                new GZIPInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(js1.substring(4))))) {
            return Json.read(new String(gzip.readAllBytes(), US_ASCII));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
