package weir.deploy.server.demo.madeup;

import java.util.List;
import weir.schemas.slurm.HostList;
import weir.schemas.slurm.JobState;

/**
 * One job at one moment. Times are epoch seconds, and 0 until they have come.
 *
 * @param fate how it will end, unless its node fails
 */
record MadeUpJob(
        long id,
        JobKind kind,
        Fate fate,
        long submit,
        long start,
        long end,
        JobState state,
        String reason,
        List<String> nodes) {
    static final String GROUP = "research";
    static final long GID = 61_000;

    /** @param luck scales what the job uses, and is about 1 */
    record Fate(long seconds, JobState state, String exitStatus, double luck) {}

    MadeUpJob waitingFor(String why) {
        return new MadeUpJob(id, kind, fate, submit, start, end, state, why, nodes);
    }

    MadeUpJob started(long now, List<String> on, Fate newFate) {
        return new MadeUpJob(id, kind, newFate, submit, now, 0, JobState.RUNNING, "None", on);
    }

    MadeUpJob ended(long now, JobState how) {
        return new MadeUpJob(id, kind, fate, submit, start, now, how, reason, nodes);
    }

    boolean isRunning() {
        return state == JobState.RUNNING;
    }

    long secondsAt(long time) {
        return start == 0 ? 0 : Math.max(0, (end == 0 ? time : Math.min(end, time)) - start);
    }

    String nodeList() {
        return nodes.isEmpty() ? "" : HostList.compress(nodes);
    }

    String tres() {
        return kind.request().tres(kind.request().nodes());
    }

    String workDir() {
        return "/home/" + kind.owner().name() + "/" + kind.name();
    }

    String exitStatus() {
        return state == fate.state() ? fate.exitStatus() : "0:0";
    }

    double cpuPercent() {
        return kind.use().cpu() * fate.luck();
    }

    double memoryPercent() {
        return fate.state() == JobState.OUT_OF_MEMORY ? 100 : kind.use().memory() * fate.luck();
    }

    double gpuPercent(int gpu) {
        return gpu < kind.use().busyGpus() ? kind.use().gpu() * fate.luck() : 0;
    }
}
