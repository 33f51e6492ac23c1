package weir.connectors.slurm.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Ascii;
import com.sun.management.ThreadMXBean;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.text.StringEscapeUtils;

/**
 * The rules for every parser, and Jazzer's target, for which an input's first byte chooses the parser. Any input may be
 * refused with a reason. None may cause another exception, or an allocation out of proportion to its size.
 */
public final class ParserFuzzer {
    private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    /** A line of two bytes can be refused with an exception and its stack trace. */
    private static final int BYTES_PER_BYTE = 5000;

    private static final List<String> AWKWARD = List.of(
            "0",
            "-1",
            "499999",
            "3999999",
            "4294967296",
            "999999999999999999",
            "99999999999999999999",
            "1e999999999",
            "[",
            "]",
            "[1-499999]",
            ",",
            "|",
            "\"",
            "\n",
            "\r",
            "\0",
            " ",
            "-",
            ":",
            "=",
            ".",
            "%",
            "(",
            "{",
            "P",
            "\u0663",
            "\uFEFF");

    private ParserFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) {
        if (input.length > 0) {
            FuzzedParser[] parsers = FuzzedParser.values();
            check(parsers[Byte.toUnsignedInt(input[0]) % parsers.length], Arrays.copyOfRange(input, 1, input.length));
        }
    }

    /** Writes a first corpus. */
    public static void seed(Path corpus) throws IOException {
        List<FuzzedParser> parsers = List.of(FuzzedParser.values());
        for (int at = 0; at < parsers.size(); at++) {
            for (String seed : parsers.get(at).seeds()) {
                Files.writeString(Files.createTempFile(corpus, "seed-", ""), (char) at + seed);
            }
        }
    }

    /** Returns whether the parser took the input. */
    public static boolean check(FuzzedParser parser, byte[] input) {
        // The first use of a path loads classes and links lambdas, so only an excess that repeats is one.
        Outcome outcome = run(parser, input);
        if (outcome.excess() > 0 && run(parser, input).excess() > 0) {
            throw new AssertionError(
                    parser + " allocates " + outcome.excess() + " bytes too many for " + describe(input));
        }
        return outcome.taken();
    }

    /**
     * One of the parser's seeds with a few changes. Among them is a piece repeated many times, which finds what grows faster
     * than the input, and which a fuzzer that follows coverage has no reason to try.
     */
    public static byte[] mutant(FuzzedParser parser, Random random, int longestRepeat) {
        List<String> seeds = parser.seeds();
        var text = new StringBuilder(seeds.get(random.nextInt(seeds.size())));
        boolean repeated = false;
        for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
            int from = random.nextInt(text.length() + 1);
            int to = Math.min(text.length(), from + (1 << random.nextInt(8)) / 2 + random.nextInt(3));
            String awkward = AWKWARD.get(random.nextInt(AWKWARD.size()));
            switch (random.nextInt(repeated ? 3 : 4)) {
                case 0 -> text.delete(from, to);
                case 1 -> text.insert(from, awkward);
                case 2 -> text.replace(from, Math.min(to, from + 3), awkward);
                default -> {
                    String piece = text.substring(from, to) + (to == from || random.nextBoolean() ? awkward : "");
                    text.insert(from, piece.repeat(1 + random.nextInt(longestRepeat) / piece.length()));
                    repeated = true;
                }
            }
        }
        return text.toString().getBytes(UTF_8);
    }

    public static String describe(byte[] input) {
        return input.length + " bytes: "
                + StringEscapeUtils.escapeJava(StringUtils.abbreviateMiddle(new String(input, UTF_8), " ... ", 500));
    }

    private record Outcome(boolean taken, long excess) {}

    private static Outcome run(FuzzedParser parser, byte[] input) {
        long allowed = parser.fixedBytes() + (long) BYTES_PER_BYTE * input.length;
        long before = THREADS.getCurrentThreadAllocatedBytes();
        boolean taken = false;
        try {
            allowed += parser.read(input);
            taken = true;
        } catch (NumberFormatException e) {
            throw new AssertionError(parser + " lets Java's own complaint out for " + describe(input), e);
        } catch (IllegalArgumentException | IOException refused) {
            FuzzedParser.requireReason(refused.getMessage());
        } catch (RuntimeException | StackOverflowError | AssertionError e) {
            throw new AssertionError(
                    parser + " fails with " + Ascii.truncate(e.toString(), 200, "...") + " for " + describe(input), e);
        }
        return new Outcome(taken, THREADS.getCurrentThreadAllocatedBytes() - before - allowed);
    }
}
