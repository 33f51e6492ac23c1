package weir.deploy.standins;

import java.util.Optional;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.text.Words;
import weir.connectors.slurm.scheduler.ClusterConfig;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.call.StandIn;

/**
 * One call on its way to an answer, with the rules that hold for every command.
 *
 * @param claimed who the script says that the caller is, if nothing proves it and Weir shows anyone every job
 */
record PendingCall(StandIn command, CallText text, Invocation call, Optional<Caller> claimed) {
    private static final Logger log = LoggerFactory.getLogger(PendingCall.class);

    /** What bytes that are not UTF-8 were read as. */
    private static final char UNREADABLE = 0xFFFD;

    Answer begin(SlurmSite site) {
        text.fact("foreign").ifPresent(variable -> {
            throw new HandOver(Reason.ENVIRONMENT, "Weir cannot tell what " + variable + " makes the real command do");
        });
        if (!Stream.concat(call.arguments().stream(), call.environment().values().stream())
                .allMatch(PendingCall::isText)) {
            throw new HandOver(Reason.OPTION, "an argument or a variable is not UTF-8");
        }
        if (claimed.isEmpty()) {
            return command.answer(call);
        }
        return site.withRules(call, rules -> {
            if (rules.slurmctld().privateJobs()
                    || rules.slurmdbd().filter(ClusterConfig::privateJobs).isPresent()) {
                throw new HandOver(Reason.PRIVACY, "neither MUNGE nor Slurm has said who the caller is");
            }
            return command.answer(new Invocation(
                    call.arguments(),
                    call.environment(),
                    call.hostZone(),
                    call.atTerminal(),
                    claimed.get(),
                    call.cluster(),
                    call.received()));
        });
    }

    /** Takes one step, whose failure is a reason to hand over. */
    Answer take(Supplier<Answer> step) {
        Answer answer = attempt(step);
        return isAlone() && answer instanceof Answer.HandedOver why
                ? attempt(() -> command.withoutRealCommand(call, why))
                : answer;
    }

    /** Whether the caller's host lacks the real command. */
    boolean isAlone() {
        return text.fact("alone").isPresent();
    }

    /** Null if nobody has said. */
    @Nullable
    String user() {
        return claimed.orElse(call.caller()).user();
    }

    private Answer attempt(Supplier<Answer> step) {
        try {
            Answer answer = step.get();
            if (answer instanceof Answer.Printed printed) {
                if (printed.output().length() > Answer.MAX_OUTPUT) {
                    throw new HandOver(
                            Reason.TOO_LARGE,
                            "the output is longer than " + Words.count(Answer.MAX_OUTPUT, "character"));
                }
                if (!isAlone() && !(isText(printed.output()) && isText(printed.errors()))) {
                    throw new HandOver(Reason.FIELD, "a job has text that is not UTF-8");
                }
            }
            return answer;
        } catch (HandOver e) {
            return e.answer();
        } catch (ApiException e) {
            return new Answer.HandedOver(
                    e.status() == 503 ? Reason.BEHIND : Reason.OPTION, String.valueOf(e.getMessage()));
        } catch (RuntimeException e) {
            log.warn("The stand-in for {} failed, and the call is handed over", command.name(), e);
            return new Answer.HandedOver(Reason.ERROR, "Weir failed; its log says why");
        }
    }

    /** A shell's variable cannot hold a NUL. */
    private static boolean isText(String text) {
        return text.indexOf(UNREADABLE) < 0 && text.indexOf('\0') < 0;
    }
}
