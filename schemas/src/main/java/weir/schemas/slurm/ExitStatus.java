package weir.schemas.slurm;

import java.util.Optional;
import java.util.regex.Pattern;

/** How a job or step exited, shown as code:signal. */
public record ExitStatus(int code, int signal) {
    private static final Pattern TEXT = Pattern.compile("(\\d{1,9})(?::(\\d{1,9}))?");

    /** Reads a wait status, in which 768 is exit 3 and 9 is signal 9. */
    public static ExitStatus ofWaitStatus(long status) {
        if ((int) status == -1 || (int) status == -2) {
            return new ExitStatus(0, 0);
        }
        int signal = (int) (status & 0x7F);
        return signal != 0 ? new ExitStatus(0, signal) : new ExitStatus((int) (status >> 8 & 0xFF), 0);
    }

    public static Optional<ExitStatus> parse(String text) {
        var match = TEXT.matcher(text.strip());
        if (!match.matches()) {
            return Optional.empty();
        }
        String signal = match.group(2);
        return Optional.of(
                new ExitStatus(Integer.parseInt(match.group(1)), signal == null ? 0 : Integer.parseInt(signal)));
    }

    @Override
    public String toString() {
        return code + ":" + signal;
    }
}
