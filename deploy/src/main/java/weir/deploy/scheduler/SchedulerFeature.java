package weir.deploy.scheduler;

import java.util.List;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Service;

/** The Scheduler part of the service. */
public final class SchedulerFeature implements Feature {
    @Override
    public List<Setting<?>> settings() {
        return List.of();
    }

    @Override
    public void start(Service service) {}
}
