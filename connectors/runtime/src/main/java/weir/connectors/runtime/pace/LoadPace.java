package weir.connectors.runtime.pace;

import com.google.common.primitives.Ints;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.status.Monitoring;

/**
 * Holds loads of history back, so that live work never finds more than 1.5 seconds' work ahead of it at any stage.
 * A stage may have as much left as it has lately done in that time. One serves all the loads of a process.
 */
public final class LoadPace {
    /** What any stage may have left. A load begins with this, and one that is smaller never waits. */
    static final int LEAST = 2000;

    private static final long ALLOWED_MILLIS = 1500;
    private static final long REMEMBERED_MILLIS = 3000;
    private static final Duration BETWEEN_LOOKS = Duration.ofMillis(200);
    private static final Duration PATIENCE = Duration.ofMinutes(2);

    /** A stage has stood still for minutes, so the load gives up. */
    public static final class Stalled extends RuntimeException {
        private static final long serialVersionUID = 1;

        Stalled(String stage) {
            super("the load stopped part of the way, because " + stage + " is not catching up. See 'weir status', and"
                    + " whether an instance has the processor role; then load again");
        }
    }

    private record Look(long time, List<Stage> stages) {
        Optional<Stage> find(Stage wanted) {
            return stages.stream()
                    .filter(stage ->
                            stage.name().equals(wanted.name()) && stage.topic().equals(wanted.topic()))
                    .findAny();
        }
    }

    private final Supplier<List<Stage>> stages;
    private final InstantSource clock;
    private final Consumer<Duration> pause;
    private final Deque<Look> looks = new ArrayDeque<>();
    private final AtomicInteger waiting = new AtomicInteger();
    private long room = LEAST;
    private @Nullable Stage fullest;
    private long movedAt;

    /** @param stages first the one that reads what loads append, counting all that they have appended so far */
    public LoadPace(Supplier<List<Stage>> stages, InstantSource clock, Consumer<Duration> pause) {
        this.stages = stages;
        this.clock = clock;
        this.pause = pause;
    }

    /**
     * Waits until one more record may be appended.
     *
     * @throws Stalled if the stage that it waits for does nothing for two minutes
     */
    public void awaitTurn() {
        if (tryTurn()) {
            return;
        }
        waiting.incrementAndGet();
        try {
            do {
                pause.accept(BETWEEN_LOOKS);
            } while (!tryTurn());
        } finally {
            waiting.decrementAndGet();
        }
    }

    public void showIn(Monitoring monitoring) {
        monitoring.gauge(
                "weir_loads_waiting",
                "Ingests and backfills that are giving way to live work at this moment.",
                waiting::get);
    }

    /** How many records may be appended now, for a worker that must not wait. It reports them to {@link #spend}. */
    public synchronized int room() {
        long now = clock.millis();
        long sinceLook = looks.isEmpty()
                ? Long.MAX_VALUE
                : Math.abs(now - looks.getLast().time());
        if (sinceLook > REMEMBERED_MILLIS) {
            room = Math.min(room, LEAST);
            movedAt = now;
        }
        if (room <= 0 && sinceLook >= BETWEEN_LOOKS.toMillis()) {
            look();
        }
        return Ints.saturatedCast(Math.max(0, room));
    }

    public synchronized void spend(int records) {
        room -= records;
    }

    private synchronized boolean tryTurn() {
        if (room() > 0) {
            room--;
            return true;
        }
        if (fullest != null && clock.millis() - movedAt > PATIENCE.toMillis()) {
            throw new Stalled(fullest.name());
        }
        return false;
    }

    private void look() {
        List<Stage> present = stages.get();
        var look = new Look(clock.millis(), present);
        if (fullest == null || !look.find(fullest).map(Stage::done).equals(Optional.of(fullest.done()))) {
            movedAt = look.time();
        }
        looks.addLast(look);
        while (Math.abs(look.time() - looks.getFirst().time()) > REMEMBERED_MILLIS) {
            looks.removeFirst();
        }
        fullest =
                present.stream().filter(stage -> spare(stage) <= 0).findFirst().orElse(null);
        room = fullest == null ? spare(present.get(0)) : 0;
    }

    private long spare(Stage stage) {
        Look first = looks.getFirst();
        long done = stage.done() - first.find(stage).orElse(stage).done();
        long millis = Math.max(ALLOWED_MILLIS, looks.getLast().time() - first.time());
        return Math.max(LEAST, done * ALLOWED_MILLIS / millis) - stage.left();
    }
}
