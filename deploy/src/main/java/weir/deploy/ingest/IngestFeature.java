package weir.deploy.ingest;

import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;

/** Takes the files that {@code weir ingest} uploads. */
public final class IngestFeature implements Feature {
    @Override
    public void start(Service service) {
        if (service.has(Role.API)) {
            service.http().adminPost("/api/v1/ingest", new IngestRoute(service, FileFormats.of(service))::handle);
            service.http().describe(IngestFeature.class, "openapi.yaml");
        }
    }
}
