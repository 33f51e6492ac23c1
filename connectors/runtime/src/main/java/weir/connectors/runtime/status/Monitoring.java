package weir.connectors.runtime.status;

import com.google.common.collect.Maps;
import io.prometheus.metrics.core.metrics.Counter;
import io.prometheus.metrics.core.metrics.CounterWithCallback;
import io.prometheus.metrics.core.metrics.GaugeWithCallback;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.time.Clock;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.DoubleSupplier;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import weir.connectors.runtime.health.Health;
import weir.connectors.runtime.health.HealthPart;
import weir.connectors.runtime.retry.Backoff;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.retry.Throttle;
import weir.connectors.runtime.retry.Upstream;
import weir.connectors.runtime.text.Causes;

/** What this process shows of itself: the lines of {@code weir status}, its readiness, and {@code /metrics}. */
public final class Monitoring {
    /** Takes the present values of a metric, one for each combination of its labels. */
    public interface Values {
        void add(double value, String... labels);
    }

    private final Clock clock;
    private final Health health;
    private final PrometheusRegistry registry = new PrometheusRegistry();
    private final Map<String, Supplier<?>> lines = Collections.synchronizedMap(new LinkedHashMap<>());
    private final Map<String, BooleanSupplier> conditions = new ConcurrentSkipListMap<>();
    private final Map<String, Throttle> throttles = new ConcurrentSkipListMap<>();
    private final Map<String, Upstream> upstreams = new ConcurrentSkipListMap<>();
    private final Map<String, Counter> counters = new ConcurrentHashMap<>();
    private final Map<String, List<Consumer<Values>>> gauges = new ConcurrentHashMap<>();

    public Monitoring(Clock clock) {
        this.clock = clock;
        this.health = new Health(clock);
        gauges(
                "weir_part_up",
                "0 while an outside service, a relay, the spool, a topology, a worker or the configuration is degraded",
                values -> health.readings()
                        .forEach(part ->
                                values.add(part.isUp() ? 1 : 0, part.kind().label(), part.name())),
                "kind",
                "part");
        gauge(
                "weir_degraded",
                "1 while any part is degraded",
                () -> health.degraded().isEmpty() ? 0 : 1);
        gauges(
                "weir_upstream_up",
                "0 while calls to an outside service fail and are being tried again",
                values -> upstreams.forEach((name, upstream) -> values.add(upstream.isUp() ? 1 : 0, name)),
                "upstream");
        gauges(
                "weir_throttle_limit_per_second",
                "The configured rate of calls to an outside service",
                eachThrottle(throttle -> throttle.rate().perSecond()),
                "throttle");
        gauges(
                "weir_throttle_rest_seconds",
                "The rest after each call while a service answers slowly",
                eachThrottle(throttle -> throttle.rest().toMillis() / 1e3),
                "throttle");
        counters(
                "weir_throttle_calls_total",
                "Calls that a throttle has let through",
                eachThrottle(Throttle::calls),
                "throttle");
    }

    public Health health() {
        return health;
    }

    /** An outside service, which is a part of the {@link Health} under this name. Those who give the same name share it. */
    public Upstream upstream(String name, Backoff backoff) {
        return upstreams.computeIfAbsent(
                name, key -> new Upstream(health.part(HealthPart.Kind.SERVICE, name), backoff));
    }

    /** For a service that the site no longer has. */
    public void removeUpstream(String name) {
        upstreams.remove(name);
        health.remove(HealthPart.Kind.SERVICE, name);
    }

    /** A throttle that shows in the status and in the metrics under this name. */
    public Throttle throttle(String name, Rate rate) {
        return throttles.computeIfAbsent(name, key -> new Throttle(rate, clock));
    }

    public Map<String, Throttle> throttles() {
        return Collections.unmodifiableMap(throttles);
    }

    /**
     * Adds a line to the status, whose supplier runs on a request's thread and must not wait: see {@link SlowFigure}.
     * The value is text, a number, or a map or record of those; null leaves the line out.
     */
    public void status(String name, Supplier<?> value) {
        lines.put(name, value);
    }

    public Map<String, Object> statusLines() {
        var values = new LinkedHashMap<String, Object>();
        new LinkedHashMap<>(lines).forEach((name, supplier) -> {
            try {
                Object value = supplier.get();
                if (value != null) {
                    values.put(name, value);
                }
            } catch (RuntimeException e) {
                values.put(name, "unknown: " + Causes.of(e));
            }
        });
        return values;
    }

    /** {@code /health/ready} answers 503, with this name, whenever the condition is false. It must be quick. */
    public void readyWhen(String name, BooleanSupplier condition) {
        conditions.put(name, condition);
    }

    /** The names of the conditions that do not hold; empty when the service is ready. */
    public List<String> waitingFor() {
        return List.copyOf(Maps.filterValues(conditions, condition -> !condition.getAsBoolean())
                .keySet());
    }

    public PrometheusRegistry registry() {
        return registry;
    }

    /** A counter for callers to increase. Those who give the same name share it. */
    public Counter newCounter(String name, String help, String... labels) {
        return counters.computeIfAbsent(
                name,
                key -> Counter.builder()
                        .name(name)
                        .help(help)
                        .labelNames(labels)
                        .withoutExemplars()
                        .register(registry));
    }

    public void counter(String name, String help, DoubleSupplier value) {
        counters(name, help, values -> values.add(value.getAsDouble()));
    }

    public void counters(String name, String help, Consumer<Values> read, String... labels) {
        CounterWithCallback.builder()
                .name(name)
                .help(help)
                .labelNames(labels)
                .callback(series -> read.accept(series::call))
                .register(registry);
    }

    public void gauge(String name, String help, DoubleSupplier value) {
        gauges(name, help, values -> values.add(value.getAsDouble()));
    }

    /** A value that is not known is left out. Several callers may add to one gauge, under different labels. */
    public void gauges(String name, String help, Consumer<Values> read, String... labels) {
        List<Consumer<Values>> readers = gauges.computeIfAbsent(name, key -> new CopyOnWriteArrayList<>());
        readers.add(read);
        if (readers.size() == 1) {
            GaugeWithCallback.builder()
                    .name(name)
                    .help(help)
                    .labelNames(labels)
                    .callback(series -> readers.forEach(each -> each.accept(series::call)))
                    .register(registry);
        }
    }

    private Consumer<Values> eachThrottle(ToDoubleFunction<Throttle> value) {
        return values -> throttles.forEach((name, throttle) -> values.add(value.applyAsDouble(throttle), name));
    }
}
