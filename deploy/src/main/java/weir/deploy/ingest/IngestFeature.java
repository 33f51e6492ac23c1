package weir.deploy.ingest;

import java.util.List;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;

/** Takes the files that {@code weir ingest} uploads. */
public final class IngestFeature implements Feature {
    @Override
    public List<Setting<?>> settings() {
        return List.of();
    }

    @Override
    public void start(Service service) {
        if (service.has(Role.API)) {
            service.http().adminPost("/api/v1/ingest", new IngestRoute(service, FileFormats.of(service))::handle);
            service.http().describe(IngestFeature.class, "openapi.yaml");
        }
    }
}
