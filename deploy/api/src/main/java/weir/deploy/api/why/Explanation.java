package weir.deploy.api.why;

import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import weir.connectors.runtime.text.TextTable;

/**
 * The answer of {@code weir why}. No text in it has a control character, but for the line ends of a letter.
 *
 * @param runs a line for each
 * @param mail what became of each mail, or why there was none
 * @param shadow the letters that shadow mode held back
 * @param notes on what was left out
 */
record Explanation(
        String job,
        List<String> runs,
        List<EventTimeline.Line> timeline,
        List<String> mail,
        List<String> shadow,
        List<String> notes) {
    private static final TextTable TIMELINE = new TextTable(2, 0, -8);

    String text(Function<Instant, String> time) {
        var text = new StringBuilder("Job " + job + "\n");
        runs.forEach(run -> text.append("  ").append(run).append('\n'));
        text.append('\n');
        for (EventTimeline.Line line : timeline) {
            String repeats = line.times() == 1 ? "" : " (" + line.times() + " times)";
            String when = time.apply(Instant.ofEpochMilli(line.time()));
            text.append(TIMELINE.line(when, line.kind(), line.text() + repeats)).append('\n');
        }
        text.append(timeline.isEmpty() ? "Mail\n" : "\nMail\n");
        mail.forEach(sentence -> text.append("  ").append(sentence).append('\n'));
        for (String letter : shadow) {
            text.append("\nWould have been sent\n");
            letter.lines()
                    .forEach(
                            line -> text.append(("  | " + line).stripTrailing()).append('\n'));
        }
        notes.forEach(note -> text.append('\n').append(note).append('\n'));
        return text.toString();
    }
}
