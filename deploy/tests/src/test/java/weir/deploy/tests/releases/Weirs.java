package weir.deploy.tests.releases;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.collect.Lists;
import java.nio.file.Path;
import java.time.Duration;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import weir.deploy.tests.testing.TestWeir;

/** A Weir for each {@link Mode}, all on the first one's broker. */
final class Weirs implements AutoCloseable {
    private final Map<Mode, TestWeir> weirs = new EnumMap<>(Mode.class);

    Weirs() {
        for (Mode mode : Mode.values()) {
            weirs.put(
                    mode,
                    TestWeir.create()
                            .set("kafka.topic-prefix", mode.label() + ".")
                            .set("kafka.partitions", 2));
        }
    }

    TestWeir get(Mode mode) {
        return weirs.get(mode);
    }

    Map<Mode, TestWeir> all() {
        return weirs;
    }

    void forEach(BiConsumer<Mode, TestWeir> action) {
        weirs.forEach(action);
    }

    /**
     * The intervals are short, so that the workload outlasts many polls and a run that a poll overlooks is soon closed.
     *
     * @param commands the directory of sacct, squeue and the rest
     */
    void start(Path commands, Map<String, Object> database) {
        get(Mode.SACCT).set("accounting.source", "sacct").set("accounting.sacct", commands.resolve("sacct"));
        get(Mode.SQL).set(database);
        weirs.forEach((mode, weir) -> {
            if (mode != Mode.SACCT) {
                weir.brokerOf(get(Mode.SACCT));
            }
            weir.set("scheduler.source", "cli")
                    .set("scheduler.bin-dir", commands)
                    .set("scheduler.interval", "4s")
                    .set("scheduler.vanish-after", "10s")
                    .set("accounting.poll-interval", "4s")
                    // With nobody to ask, a mail waits only this long for the wire's first word of its run.
                    .set("stats.window", mode == Mode.RELAY ? "30s" : "1s")
                    .set("mail.rate", "1000/s")
                    .set("mail.deadline", "10m")
                    .start();
        });
    }

    /** Waits until no Weir has a difference, and otherwise fails with those of all. */
    void awaitNo(BiFunction<Mode, TestWeir, List<String>> differences) {
        await().atMost(TestWeir.PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofSeconds(1))
                .untilAsserted(() -> {
                    var all = new StringBuilder();
                    weirs.forEach((mode, weir) -> differences
                            .apply(mode, weir)
                            .forEach(line -> all.append("\n" + mode.label() + ": " + line)));
                    assertThat(all.isEmpty()).withFailMessage(all::toString).isTrue();
                });
    }

    @Override
    public void close() {
        Lists.reverse(List.copyOf(weirs.values())).forEach(TestWeir::close);
    }
}
