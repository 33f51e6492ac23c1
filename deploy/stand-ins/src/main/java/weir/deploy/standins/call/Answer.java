package weir.deploy.standins.call;

import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/** What a stand-in makes of a call. */
public sealed interface Answer {
    /**
     * The most characters of output. The script holds all of an answer before it prints any, so that an outage cannot
     * cut one short. Stop at this length and hand over with {@link Reason#TOO_LARGE}.
     */
    int MAX_OUTPUT = 8 << 20;

    static Answer of(String output) {
        return new Printed(output, "", 0);
    }

    /** What the real command would have written to standard output and standard error, and its exit code. */
    record Printed(String output, String errors, int exitCode) implements Answer {}

    /** @param detail for {@code WEIR_EXPLAIN}, such as "Weir does not know the option --json" */
    record HandedOver(Reason reason, String detail) implements Answer {}

    /**
     * Waits without a thread. Once {@code ready} completes, {@code then} is called on one of the route's threads, and
     * may wait again. If it fails, or {@code stand-ins.patience} runs out first, the call is handed over as {@link
     * Reason#BEHIND}. The route neither completes nor cancels {@code ready}, so calls can share it.
     *
     * @param awaited for {@code WEIR_EXPLAIN}, such as "a new poll of the queue"
     */
    record Later(CompletableFuture<?> ready, String awaited, Supplier<Answer> then) implements Answer {}
}
