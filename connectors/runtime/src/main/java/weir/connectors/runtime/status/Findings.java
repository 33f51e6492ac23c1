package weir.connectors.runtime.status;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** What {@code weir doctor} found. Every fault comes with the way to fix it. */
public final class Findings {
    /** Only a fault makes the doctor exit 1. */
    public enum Verdict {
        OK,
        WARNING,
        FAULT
    }

    /** The remedy is empty when nothing is wrong. */
    public record Finding(String check, Verdict verdict, String detail, String remedy) {}

    private final List<Finding> all = new CopyOnWriteArrayList<>();

    public void ok(String check, String detail) {
        all.add(new Finding(check, Verdict.OK, detail, ""));
    }

    public void warning(String check, String problem, String remedy) {
        all.add(new Finding(check, Verdict.WARNING, problem, remedy));
    }

    public void fault(String check, String problem, String remedy) {
        all.add(new Finding(check, Verdict.FAULT, problem, remedy));
    }

    public List<Finding> all() {
        return List.copyOf(all);
    }
}
