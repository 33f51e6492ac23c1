package weir.deploy.wire;

import java.util.List;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Service;

/** The Wire part of the service. */
public final class WireFeature implements Feature {
    @Override
    public List<Setting<?>> settings() {
        return List.of();
    }

    @Override
    public void start(Service service) {}
}
