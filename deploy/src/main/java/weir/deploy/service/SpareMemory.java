package weir.deploy.service;

import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.function.Supplier;
import javax.management.JMException;
import javax.management.ObjectName;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Gives memory back to the host once a burst is over. The JVM and malloc would keep it, since nothing presses them. */
final class SpareMemory {
    private static final Logger log = LoggerFactory.getLogger(SpareMemory.class);
    private static final Duration SPELL = Duration.ofSeconds(15);

    /** In one spell. */
    private static final Duration QUIET_CPU = Duration.ofSeconds(1);

    /** Less work than this since the last time has left too little behind to be worth a pause. */
    private static final Duration BURST_CPU = Duration.ofSeconds(10);

    private final Supplier<Duration> cpuUsed;
    private final Runnable giveBack;
    private Instant spellEnds = Instant.MIN;
    private Duration atSpellStart = Duration.ZERO;
    private Duration atLastGiving = Duration.ZERO;

    SpareMemory(Supplier<Duration> cpuUsed, Runnable giveBack) {
        this.cpuUsed = cpuUsed;
        this.giveBack = giveBack;
    }

    static SpareMemory ofThisProcess() {
        return new SpareMemory(
                () -> ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO),
                SpareMemory::collectAndTrim);
    }

    void check(Instant now) {
        if (now.isBefore(spellEnds)) {
            return;
        }
        Duration used = cpuUsed.get();
        if (used.minus(atSpellStart).compareTo(QUIET_CPU) < 0
                && used.minus(atLastGiving).compareTo(BURST_CPU) >= 0) {
            giveBack.run();
            atLastGiving = used;
        }
        atSpellStart = used;
        spellEnds = now.plus(SPELL);
    }

    private static void collectAndTrim() {
        System.gc();
        try {
            ManagementFactory.getPlatformMBeanServer()
                    .invoke(
                            new ObjectName("com.sun.management:type=DiagnosticCommand"),
                            "systemTrimNativeHeap",
                            null,
                            null);
        } catch (JMException e) {
            log.debug("This Java cannot trim the native heap", e);
        }
    }
}
