package weir.connectors.runtime.command;

import sun.misc.Signal;
import sun.misc.SignalHandler;

/** SIGHUP, which would otherwise stop the process. Java's only way to it is this class of jdk.unsupported. */
public final class HangUpSignal {
    private HangUpSignal() {}

    /** Returns false if the signal will never come, because it was ignored at the start, as under nohup. */
    public static boolean handle(Runnable action) {
        try {
            return !SignalHandler.SIG_IGN.equals(Signal.handle(new Signal("HUP"), signal -> action.run()));
        } catch (IllegalArgumentException takenByTheJvm) {
            return false;
        }
    }
}
