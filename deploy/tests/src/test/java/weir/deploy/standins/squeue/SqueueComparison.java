package weir.deploy.standins.squeue;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.Shell;
import weir.deploy.tests.testing.StandInReplies;

/** Puts the same call to Weir, as the stand-in's script does, and to the real squeue. */
record SqueueComparison(Lab lab, SqueueService weir) {
    private static final int AT_ONCE = 40;
    private static final int TRIES = 12;

    /**
     * @param handedOver why, or null if Weir answered
     * @param difference null if there is none
     */
    record Outcome(
            SqueueCase call,
            String output,
            @Nullable String handedOver,
            @Nullable String difference) {}

    /** Several at a time, so that they share polls. */
    List<Outcome> compare(List<SqueueCase> calls) {
        var threads = Executors.newFixedThreadPool(AT_ONCE);
        try {
            return calls.stream()
                    .map(call -> CompletableFuture.supplyAsync(() -> compare(call), threads))
                    .toList()
                    .stream()
                    .map(CompletableFuture::join)
                    .toList();
        } finally {
            threads.shutdownNow();
        }
    }

    /** Weir's poll lies between two real calls. */
    Outcome compare(SqueueCase call) {
        String before = real(call);
        for (int tries = 1; ; tries++) {
            String own = weir.ask(call);
            if (own.startsWith("handed-over")) {
                return new Outcome(call, "", own.strip(), null);
            }
            String after = own.equals(before) ? before : real(call);
            if (StandInReplies.liesBetween(before, own, after)) {
                return new Outcome(call, own, null, null);
            }
            if (tries == TRIES) {
                return new Outcome(call, own, null, call + "\n" + firstDifference(own, after));
            }
            before = after;
        }
    }

    private String real(SqueueCase call) {
        var command = new ArrayList<>(List.of("env", "TZ=UTC"));
        call.environment().forEach((name, value) -> command.add(name + "=" + value));
        command.add("squeue");
        command.addAll(call.arguments());
        return StandInReplies.of(run(lab, call.user(), command));
    }

    /** From a file, because Java spoils an argument that is not ASCII unless its locale is UTF-8. */
    static Shell.Result run(Lab lab, String user, List<String> command) {
        if (command.stream().allMatch(CharMatcher.ascii()::matchesAllOf)) {
            return lab.attempt(user, command.toArray(String[]::new));
        }
        try {
            Path script = lab.dir().resolve(UUID.randomUUID() + ".sh");
            Files.writeString(
                    script,
                    command.stream()
                            .map(word -> "'" + word.replace("'", "'\\''") + "'")
                            .collect(Collectors.joining(" ")));
            return lab.attempt(user, "sh", script.toString());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static String firstDifference(String own, String real) {
        int same = Strings.commonPrefix(own, real).length();
        int from = own.lastIndexOf('\n', same - 1) + 1;
        return "Weir:   " + excerpt(own, from, same) + "\nsqueue: " + excerpt(real, from, same);
    }

    private static String excerpt(String text, int from, int same) {
        return Ascii.truncate(text.substring(from), same - from + 120, "...").replace("\n", "\\n");
    }
}
