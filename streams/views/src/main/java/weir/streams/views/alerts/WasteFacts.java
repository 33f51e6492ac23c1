package weir.streams.views.alerts;

import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import weir.connectors.runtime.text.Words;
import weir.schemas.avro.Run;
import weir.schemas.stats.JobSummary;
import weir.streams.views.report.AdviceFact;
import weir.streams.views.report.Reporter;
import weir.streams.views.report.RuleFact;
import weir.streams.views.report.RuleFacts;

/** Facts that are laid over others. */
final class LayeredFacts implements RuleFacts {
    /** From here on a number is written whole, with its thousands apart. */
    private static final double LARGE = 100;

    /** The names that salloc, Open OnDemand and "srun --pty SHELL" give a job. */
    private static final Pattern INTERACTIVE = Pattern.compile("(?s)(interactive|sys/dashboard).*|(ba|z|t?c|k|fi)?sh");

    private final @Nullable RuleFacts below;
    private final Map<RuleFact, Double> numbers = new HashMap<>();
    private final Map<RuleFact, String> texts = new HashMap<>();

    LayeredFacts(@Nullable RuleFacts below) {
        this.below = below;
    }

    /** The facts of advice, and those of the run's request that advice lacks. */
    static LayeredFacts of(Run run, Reporter reporter) {
        var facts = new LayeredFacts(reporter.facts(run));
        Long minutes = run.getTimeLimitMinutes();
        Double gpus = facts.number(AdviceFact.GPUS);
        // Wider than advice's test, since it decides who is exempt.
        facts.put(
                AdviceFact.INTERACTIVE,
                String.valueOf(run.getJobName() != null
                        && INTERACTIVE.matcher(run.getJobName()).matches()));
        facts.put(ExtraFact.ARRAY, String.valueOf(run.getArrayJobId() != null));
        facts.put(ExtraFact.LIMIT_HOURS, minutes == null || minutes <= 0 ? null : Double.valueOf(minutes / 60.0));
        facts.put(
                ExtraFact.GPUS_PER_NODE,
                gpus == null || gpus == 0 ? null : facts.ratio(AdviceFact.GPUS, AdviceFact.NODES));
        return facts;
    }

    /** What is null or not finite stays as it was. */
    void put(RuleFact fact, @Nullable Number value) {
        if (value != null && Double.isFinite(value.doubleValue())) {
            numbers.put(fact, value.doubleValue());
        }
    }

    void put(RuleFact fact, String value) {
        texts.put(fact, value);
    }

    @Nullable
    Double ratio(RuleFact part, RuleFact whole) {
        Double above = number(part);
        Double under = number(whole);
        return above == null || under == null || under == 0 ? null : above / under;
    }

    @Override
    public @Nullable Double number(RuleFact fact) {
        Double number = numbers.get(fact);
        return number != null || below == null ? number : below.number(fact);
    }

    @Override
    public @Nullable String text(RuleFact fact) {
        Double number = numbers.get(fact);
        if (number != null) {
            return fact instanceof TotalFact ? amount(number) : oneDecimal(number);
        }
        String text = texts.get(fact);
        return text != null || below == null ? text : below.text(fact);
    }

    static String amount(double number) {
        return number >= LARGE ? Words.number(Math.round(number)) : oneDecimal(number);
    }

    private static String oneDecimal(double number) {
        return JobSummary.round(number, 1).stripTrailingZeros().toPlainString();
    }
}
