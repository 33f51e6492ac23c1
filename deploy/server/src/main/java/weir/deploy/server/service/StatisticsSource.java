package weir.deploy.server.service;

import java.time.Duration;
import weir.connectors.prometheus.GpuCurves;
import weir.connectors.prometheus.PrometheusSampler;
import weir.connectors.prometheus.PrometheusSettings;
import weir.connectors.prometheus.Summarizer;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.status.Monitoring;
import weir.streams.views.alerts.GpuSampler;
import weir.streams.views.report.Reporter;

/** Prometheus, with the ways in which it can be read. */
record StatisticsSource(PrometheusSettings settings, Summarizer summarizer, Throttle throttle) {
    GpuSampler gpuSampler(Reporter reporter) {
        return new PrometheusSampler(new GpuCurves(summarizer, throttle, reporter::believesGpusOf));
    }

    /** How long a sample takes to become visible. */
    Duration delay() {
        return settings.summarizer().delay();
    }

    /** For reports and charts that somebody waits for. It has its own rate, so that a backlog does not delay them. */
    Throttle liveThrottle(Monitoring monitoring) {
        return monitoring.throttle("prometheus-live", settings.liveRate());
    }
}
