package weir.deploy.kafka;

import com.yammer.metrics.core.Metric;
import com.yammer.metrics.core.MetricName;
import com.yammer.metrics.core.MetricsRegistryListener;
import com.yammer.metrics.core.Stoppable;

/** Stops each of the broker's rate meters as it is made. Nobody reads them, and ticking hundreds keeps an idle host awake. */
enum StillMeters implements MetricsRegistryListener {
    INSTANCE;

    @Override
    public void onMetricAdded(MetricName name, Metric metric) {
        if (metric instanceof Stoppable ticking) {
            ticking.stop();
        }
    }

    @Override
    public void onMetricRemoved(MetricName name) {}
}
