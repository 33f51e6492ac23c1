package weir.deploy.api.status;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Suppliers;
import io.javalin.http.HandlerType;
import io.prometheus.metrics.expositionformats.ExpositionFormatWriter;
import io.prometheus.metrics.expositionformats.ExpositionFormats;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.ByteArrayOutputStream;
import java.time.Clock;
import java.util.function.Supplier;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.Secrets;
import weir.deploy.api.http.Access;
import weir.deploy.api.http.Routes;

/** Serves {@code weir status} and {@code /metrics}, in every role. */
public record StatusRoutes(StatusCollector collector, PrometheusRegistry metrics, Clock clock) {
    public void addTo(Routes routes) {

        routes.describe(StatusRoutes.class);
        routes.route(HandlerType.GET, "/api/v1/status", Access.EVERY_JOB, request -> {
            Status status = collector.status();
            if ("text".equals(request.queryParam("format"))) {
                request.result(Secrets.mask(StatusText.of(status, clock.getZone())));
            } else {
                request.contentType("application/json")
                        .result(Json.writeMasked(status).concat("\n").getBytes(UTF_8));
            }
        });

        Supplier<ExpositionFormats> formats = Suppliers.memoize(ExpositionFormats::init);
        routes.route(HandlerType.GET, "/metrics", Access.EVERY_JOB, request -> {
            ExpositionFormatWriter writer = formats.get().findWriter(request.header("Accept"));
            request.contentType(writer.getContentType());
            var body = new ByteArrayOutputStream();
            writer.write(body, metrics.scrape());
            request.result(body.toByteArray());
        });
    }
}
