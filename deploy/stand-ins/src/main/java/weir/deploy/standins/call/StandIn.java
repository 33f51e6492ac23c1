package weir.deploy.standins.call;

/**
 * Answers in the name of one command, and only where the real one would print the same. The route has already checked
 * that the call is for this cluster. Many threads call it at once, and none may block: see {@link Answer.Later}.
 */
public interface StandIn {
    /** Such as {@code sacct}. */
    String name();

    /** @throws HandOver to leave the call to the real command, as any other exception also does */
    Answer answer(Invocation call);

    /** The answer on a host that lacks the real command, to a call that would have been handed over. */
    default Answer withoutRealCommand(Invocation call, Answer.HandedOver why) {
        return why;
    }

    /** The part of an output that must equal the real command's, for the trial. */
    default String comparable(String output) {
        return output;
    }
}
