package weir.connectors.slurm.spool;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.reflect.AbstractInvocationHandler;
import com.google.common.reflect.Reflection;
import io.prometheus.metrics.model.registry.PrometheusRegistry;
import java.io.IOException;
import java.lang.reflect.Method;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.KafkaException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import weir.connectors.runtime.log.TopicLog;
import weir.schemas.Events;
import weir.schemas.avro.Event;

/** Faults that a real broker and a real clock cannot be made to have on cue. */
class SpoolAgentTest {
    private static final Instant NOON = Instant.parse("2026-03-02T12:00:00Z");

    @TempDir
    Path dir;

    private final FaultyLog kafka = new FaultyLog();
    private Instant now = NOON;
    private boolean diskFails;
    private SpoolAgent agent;

    @BeforeEach
    void makeAgent() {
        var flaky = new SpoolFormat() {
            @Override
            public String suffix() {
                return ".flaky";
            }

            @Override
            public Outcome read(Path file, TopicLog log) throws IOException {
                if (diskFails) {
                    throw new IOException("Input/output error");
                }
                return Outcome.DONE;
            }
        };
        agent = new SpoolAgent(
                new Spool(dir),
                Set.of(),
                List.of(new CallFiles("c"), flaky),
                Reflection.newProxy(TopicLog.class, kafka),
                () -> now,
                new PrometheusRegistry());
    }

    @Test
    void filesStayUntilKafkaHasAcknowledgedThem() throws IOException {
        Path call = CallFiles.write(epilog(7), dir);
        Path damaged = Files.writeString(dir.resolve("8.call"), "garbage");
        kafka.refusing = true;

        assertThatThrownBy(agent::drain).isInstanceOf(KafkaException.class);
        assertThat(List.of(call, damaged)).allMatch(Files::exists);

        kafka.refusing = false;
        agent.drain();
        assertThat(dir).isEmptyDirectory();
        assertThat(kafka.stored)
                .containsExactly("c/7", "it does not begin with \"weir-hook 1\", as weir-hook's files do");
    }

    @Test
    void burstGoesOldestFirstInAFewFlushes() throws IOException {
        var expected = new ArrayList<String>();
        for (int job = 1; job <= 1200; job++) {
            CallFiles.write(epilog(job), dir);
            expected.add("c/" + job);
        }
        agent.drain();

        assertThat(kafka.stored).isEqualTo(expected);
        assertThat(kafka.flushes).isEqualTo(3);
    }

    @Test
    void slowHookIsWaitedForAndHoldsNothingUp() throws IOException {
        Path slow = Files.createFile(dir.resolve("7-" + ProcessHandle.current().pid() + "-0.call"));
        CallFiles.write(epilog(8), dir);
        drainTwice(Duration.ofMinutes(1));
        assertThat(kafka.stored).containsExactly("c/8");

        Files.write(slow, CallFiles.encode(epilog(7)));
        agent.drain();
        assertThat(kafka.stored).containsExactly("c/8", "c/7");
    }

    @Test
    void fileOfAKilledHookIsRejectedOnceItHasLainStill() throws IOException {
        Files.write(dir.resolve("7-999999999-0.call"), Arrays.copyOf(CallFiles.encode(epilog(7)), 20));
        drainTwice(SpoolAgent.PATIENCE.minusMillis(1));
        assertThat(kafka.stored).isEmpty();

        drainTwice(Duration.ofMillis(1));
        assertThat(kafka.stored).singleElement().asString().contains("cut short after 20 bytes");
        assertThat(dir).isEmptyDirectory();
    }

    @Test
    void strangeFilesAreSetAsideAndNeverDestroyed() throws IOException {
        Path hidden = Files.write(dir.resolve(".hidden"), CallFiles.encode(epilog(7)));
        Files.createSymbolicLink(dir.resolve("link.call"), hidden);
        Files.writeString(dir.resolve("notes.txt"), "mine");
        Files.writeString(dir.resolve("huge.call"), "weir-hook 1\0" + "x".repeat(600_000), UTF_8);
        drainTwice(SpoolAgent.PATIENCE);

        assertThat(kafka.stored)
                .hasSize(3)
                .allMatch(reason -> reason.toString().endsWith("now in " + dir.resolve("rejected")));
        assertThat(dir.resolve("rejected/notes.txt")).hasContent("mine");
        assertThat(dir.resolve("rejected/huge.call")).hasSize(600_012);
        assertThat(hidden).exists();
        assertThat(agent.rejected()).isEqualTo(3);
    }

    @Test
    void fileThatCannotBeReadNowIsKeptForLater() throws IOException {
        Path flaky = Files.createFile(dir.resolve("a.flaky"));
        CallFiles.write(
                new Call(
                        Instant.parse("2100-01-01T00:00:00Z"),
                        List.of(),
                        epilog(7).env()),
                dir);
        diskFails = true;
        agent.drain();
        assertThat(kafka.stored).containsExactly("c/7");
        assertThat(agent.trouble()).get().asString().contains("a.flaky", "Input/output error");

        diskFails = false;
        drainTwice(SpoolAgent.RETRY);
        assertThat(flaky).doesNotExist();
        assertThat(agent.trouble()).isEmpty();
        assertThat(agent.rejected()).isZero();
    }

    private void drainTwice(Duration between) throws IOException {
        agent.drain();
        now = now.plus(between);
        agent.drain();
    }

    private static Call epilog(int job) {
        return new Call(
                NOON.plusSeconds(job),
                List.of(),
                Map.of("SLURM_JOB_ID", "" + job, "SLURM_SCRIPT_CONTEXT", "epilog_slurmctld"));
    }

    /** Keeps the keys and the reasons of what was flushed. */
    private static final class FaultyLog extends AbstractInvocationHandler {
        final List<Object> stored = new ArrayList<>();
        private final List<Object> queued = new ArrayList<>();
        boolean refusing;
        int flushes;

        @Override
        protected Object handleInvocation(Object proxy, Method method, Object[] arguments) {
            switch (method.getName()) {
                case "append" -> queued.add(Events.key((Event) arguments[0]));
                case "reject" -> queued.add(arguments[1]);
                case "flush" -> flush();
                default -> throw new UnsupportedOperationException(method.getName());
            }
            return null;
        }

        private void flush() {
            List<Object> batch = List.copyOf(queued);
            queued.clear();
            if (refusing) {
                throw new KafkaException("not enough replicas");
            }
            stored.addAll(batch);
            flushes++;
        }
    }
}
