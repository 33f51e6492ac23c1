package weir.schemas.stats;

import static java.nio.charset.StandardCharsets.US_ASCII;

import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.Base64;
import java.util.EnumMap;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;

/** The stored form of a summary: JS1: and then base64 of gzip of compact ASCII JSON. */
public final class Js1 {
    /** Ten thousand nodes with eight GPUs each stay below this. */
    private static final int MOST_JSON_BYTES = 16 << 20;

    private static final JsonMapper JSON =
            JsonMapper.builder().enable(JsonWriteFeature.ESCAPE_NON_ASCII).build();

    private Js1() {}

    /** What `jobstats -j` prints. */
    public static ObjectNode json(JobSummary summary) {
        var root = JSON.createObjectNode();
        var nodes = root.putObject("nodes");
        summary.nodes().forEach((name, node) -> write(node, nodes.putObject(name)));
        root.put("total_time", summary.seconds());
        if (summary.gpus() != null) {
            root.put("gpus", summary.gpus());
        }
        return root;
    }

    private static void write(NodeSummary node, ObjectNode json) {
        for (var measure : Measure.values()) {
            BigDecimal value = node.values().get(measure);
            if (value != null) {
                json.put(measure.key(), value);
            }
            for (String gpu : node.gpuNames()) {
                BigDecimal ofGpu = node.gpus().getOrDefault(gpu, Map.of()).get(measure);
                if (ofGpu != null) {
                    json.withObjectProperty(measure.key()).put(gpu, ofGpu);
                }
            }
        }
    }

    /** Java's gzip header holds no time, so equal summaries give equal strings. */
    static String encode(String prefix, JobSummary summary) {
        var bytes = new ByteArrayOutputStream();
        try (var gzip = new GZIPOutputStream(bytes)) {
            gzip.write(JSON.writeValueAsString(json(summary)).getBytes(US_ASCII));
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
        return prefix + Base64.getEncoder().encodeToString(bytes.toByteArray());
    }

    static Optional<JobSummary> decode(String prefix, String text) {
        if (!text.startsWith(prefix + "H4s")) {
            return Optional.empty();
        }
        String base64 = text.substring(prefix.length()).strip();
        try (var gzip =
                new GZIPInputStream(new ByteArrayInputStream(Base64.getDecoder().decode(base64)))) {
            byte[] json = gzip.readNBytes(MOST_JSON_BYTES);
            return gzip.read() < 0 ? read(JSON.readTree(json)) : Optional.empty();
        } catch (IOException | IllegalArgumentException damaged) {
            return Optional.empty();
        }
    }

    private static Optional<JobSummary> read(JsonNode root) {
        var nodes = new TreeMap<String, NodeSummary>();
        root.path("nodes").properties().forEach(node -> nodes.put(node.getKey(), readNode(node.getValue())));
        if (nodes.isEmpty() || !isNumber(root.path("total_time"))) {
            return Optional.empty();
        }
        Long gpus = isNumber(root.path("gpus")) ? root.path("gpus").asLong() : null;
        return Optional.of(new JobSummary(root.path("total_time").asLong(), gpus, nodes));
    }

    private static NodeSummary readNode(JsonNode json) {
        var values = new EnumMap<Measure, BigDecimal>(Measure.class);
        var gpus = new TreeMap<String, Map<Measure, BigDecimal>>();
        for (var measure : Measure.values()) {
            JsonNode value = json.path(measure.key());
            if (measure.perGpu()) {
                for (var gpu : value.properties()) {
                    if (isNumber(gpu.getValue())) {
                        gpus.computeIfAbsent(gpu.getKey(), name -> new EnumMap<>(Measure.class))
                                .put(measure, number(gpu.getValue()));
                    }
                }
            } else if (isNumber(value)) {
                values.put(measure, number(value));
            }
        }
        return new NodeSummary(values, gpus);
    }

    private static boolean isNumber(JsonNode value) {
        return value.isNumber() && Double.isFinite(value.doubleValue());
    }

    /** Java writes a double from ten million up as 1.0E7, which would lose its decimal place. */
    private static BigDecimal number(JsonNode value) {
        BigDecimal number = value.decimalValue();
        return value.isIntegralNumber() || number.scale() > 0 ? number : number.setScale(1);
    }
}
