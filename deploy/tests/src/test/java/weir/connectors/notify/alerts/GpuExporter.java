package weir.connectors.notify.alerts;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;

/** Answers as dcgm-exporter would, with one made-up GPU for each job. */
final class GpuExporter implements AutoCloseable {
    private record Gpu(String node, int percent) {}

    private final Map<String, Gpu> gpus = new ConcurrentHashMap<>();
    private final HttpServer server;

    GpuExporter() throws IOException {
        server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
        server.createContext("/metrics", exchange -> {
            byte[] body = gpus.entrySet().stream()
                    .map(gpu -> "DCGM_FI_DEV_GPU_UTIL{gpu=\"0\",UUID=\"GPU-%s\",Hostname=\"%s\",hpc_job=\"%1$s\"} %d\n"
                            .formatted(
                                    gpu.getKey(),
                                    gpu.getValue().node(),
                                    gpu.getValue().percent()))
                    .collect(Collectors.joining("", "# TYPE DCGM_FI_DEV_GPU_UTIL gauge\n", ""))
                    .getBytes(UTF_8);
            exchange.getResponseHeaders().set("Content-Type", "text/plain; version=0.0.4");
            exchange.sendResponseHeaders(200, body.length);
            exchange.getResponseBody().write(body);
            exchange.close();
        });
        server.start();
    }

    void show(String jobId, String node, int percent) {
        gpus.put(jobId, new Gpu(node, percent));
    }

    void hide(String jobId) {
        gpus.remove(jobId);
    }

    /** For prometheus.yml. */
    String scrapeConfiguration() {
        return "scrape_configs: [{job_name: gpus, scrape_interval: 1s, static_configs: [{targets: ['127.0.0.1:%d']}]}]"
                .formatted(server.getAddress().getPort());
    }

    @Override
    public void close() {
        server.stop(0);
    }
}
