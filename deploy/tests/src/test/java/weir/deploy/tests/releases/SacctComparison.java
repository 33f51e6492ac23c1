package weir.deploy.tests.releases;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.google.common.base.Ascii;
import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Maps;
import com.google.common.collect.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.StandInReplies;
import weir.deploy.tests.testing.TestWeir;

/** Puts the same calls to the real sacct and, as the stand-in's script does, to some Weirs. */
final class SacctComparison {
    private final Lab lab;
    private final Map<Mode, TestWeir> weirs;
    private final boolean byMunge;
    private final Map<String, String> uids;
    private final Table<Mode, SacctCase, String> replies = HashBasedTable.create();

    /** @param byMunge whether callers prove who they are */
    SacctComparison(Lab lab, Map<Mode, TestWeir> weirs, boolean byMunge) {
        this.lab = lab;
        this.weirs = new EnumMap<>(weirs);
        this.byMunge = byMunge;
        this.uids = Maps.toMap(
                List.of("root", "alice", "bob"),
                user -> lab.run("id", "-u", user).strip());
    }

    /**
     * Each Weir must print the same as sacct, or hand over. A call that fails is tried again, since Slurm still changes
     * the reason for which a job waits, and Weir hears of that a moment later.
     *
     * @param mustAnswer the Weirs that may not hand over
     */
    void check(Collection<SacctCase> calls, Predicate<Mode> mustAnswer) {
        Set<SacctCase> open = new LinkedHashSet<>(calls);
        var faults = new ArrayList<String>();
        Runnable round = () -> {
            faults.clear();
            open.removeIf(call -> !faults.addAll(faults(call, mustAnswer)));
        };
        round.run();
        await().atMost(TestWeir.PATIENCE)
                .pollDelay(Duration.ZERO)
                .pollInterval(Duration.ofSeconds(3))
                .pollInSameThread()
                .untilAsserted(() -> {
                    round.run();
                    assertThat(faults.isEmpty())
                            .withFailMessage(() -> String.join("\n", faults))
                            .isTrue();
                });
    }

    /** How many of these calls the Weir answered itself. */
    long answered(Mode mode, Collection<SacctCase> calls) {
        return calls.stream().filter(call -> isAnswer(reply(mode, call))).count();
    }

    /** The last reply to a call that was checked. */
    String reply(Mode mode, SacctCase call) {
        return replies.get(mode, call);
    }

    private List<String> faults(SacctCase call, Predicate<Mode> mustAnswer) {
        var faults = new ArrayList<String>();
        String before = real(call);
        weirs.forEach((mode, weir) -> replies.put(mode, call, ask(weir, call)));
        boolean isSame = weirs.keySet().stream()
                .map(mode -> reply(mode, call))
                .allMatch(own -> own.equals(before) || !isAnswer(own));
        String after = isSame ? before : real(call);
        for (Mode mode : weirs.keySet()) {
            String own = reply(mode, call);
            if (isAnswer(own)
                    ? !StandInReplies.liesBetween(before, own, after)
                    : mustAnswer.test(mode) || isError(own)) {
                faults.add(mode.label() + ": " + call + "\n" + (isAnswer(own) ? difference(own, after) : own));
            }
        }
        return faults;
    }

    private String ask(TestWeir weir, SacctCase call) {
        var fields = new ArrayList<>(List.of("cluster=" + Lab.CLUSTER, "uid=" + uids.get(call.user())));
        call.environment().forEach((name, value) -> fields.add(name + "=" + value));
        fields.add("--");
        fields.addAll(call.arguments());
        String[] headers =
                byMunge ? new String[] {"Authorization", lab.mungeAuthorization(call.user())} : new String[0];
        TestWeir.Answer reply =
                weir.post("/api/v1/stand-ins/sacct", (String.join("\0", fields) + "\0").getBytes(UTF_8), headers);
        assertThat(reply.status()).as(reply.body()).isEqualTo(200);
        return reply.body();
    }

    private String real(SacctCase call) {
        String[] command = Stream.of(
                        Stream.of("env"),
                        call.environment().entrySet().stream().map(Object::toString),
                        Stream.of("sacct"),
                        call.arguments().stream())
                .flatMap(words -> words)
                .toArray(String[]::new);
        return StandInReplies.of(lab.attempt(call.user(), command));
    }

    private static boolean isAnswer(String reply) {
        return reply.startsWith("answered");
    }

    private static boolean isError(String reply) {
        return reply.startsWith("handed-over error");
    }

    private static String difference(String own, String real) {
        return linesOnlyIn("  Weir  ", own, real) + linesOnlyIn("  sacct ", real, own);
    }

    private static String linesOnlyIn(String label, String one, String other) {
        Set<String> others = Set.copyOf(other.lines().toList());
        var text = new StringBuilder();
        one.lines()
                .filter(line -> !others.contains(line))
                .limit(4)
                .forEach(line -> text.append(label + Ascii.truncate(line, 1200, "...") + "\n"));
        return text.toString();
    }
}
