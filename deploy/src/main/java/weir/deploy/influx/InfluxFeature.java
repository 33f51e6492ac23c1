package weir.deploy.influx;

import java.util.List;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Service;

/** The Influx part of the service. */
public final class InfluxFeature implements Feature {
    @Override
    public List<Setting<?>> settings() {
        return List.of();
    }

    @Override
    public void start(Service service) {}
}
