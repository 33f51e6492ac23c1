package weir.deploy.service;

import java.util.List;
import weir.deploy.config.Config;
import weir.deploy.config.Setting;

/** One part of the service. Features start in the order of {@link Features} and stop in reverse. */
public interface Feature {
    default List<Setting<?>> settings() {
        return List.of();
    }

    /** Checks between keys. It runs before anything starts, and throws {@link ConfigException}. */
    default void validate(Config config) {}

    /** Registers routes, workers and metrics for the roles that the service has. Kafka is up and the topics exist. */
    void start(Service service);

    /** Examines the outside systems of this feature for {@code weir doctor}, changing nothing. No service is running. */
    default void doctor(Config config, Findings findings) {}
}
