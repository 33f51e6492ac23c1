package weir.connectors.slurm.scheduler;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** A directory of commands that print what Slurm's once did, for recordings, faults and clusters too large to run. */
public record CannedSlurm(Path directory) {

    public static CannedSlurm in(Path directory, String cluster) {
        var slurm = new CannedSlurm(directory);
        slurm.script("scontrol", "case $* in *config) cat \"$0-config.out\" ;; *) cat \"$0-nodes.out\" ;; esac");
        slurm.write("scontrol-config.out", "ClusterName = " + cluster + "\nMaxJobCount = 10000\nPrivateData = none\n");
        return slurm;
    }

    public CannedSlurm prints(String program, String output) {
        write(program + ".out", output);
        return script(program, "cat \"$0.out\"");
    }

    public CannedSlurm showsNodes(String output) {
        write("scontrol-nodes.out", output);
        return this;
    }

    /** Each call is also noted in the file {@code calls}. */
    public CannedSlurm script(String program, String body) {
        write(program, "#!/bin/sh\necho " + program + " >>\"${0%/*}/calls\"\n" + body + "\n");
        return this;
    }

    public SchedulerPoll.Result poll(Instant now, Duration timeout) throws IOException, InterruptedException {
        var poll = new SchedulerPoll(new SlurmCommands(Optional.of(directory), timeout), Duration.ofMinutes(1));
        return poll.poll(poll.config(now), now);
    }

    /** By a rename, since a poll may be running the old file. */
    private void write(String name, String text) {
        try {
            Path draft = Files.writeString(directory.resolve(name + ".new"), text);
            Files.setPosixFilePermissions(draft, PosixFilePermissions.fromString("rwxr-xr-x"));
            Files.move(draft, directory.resolve(name), StandardCopyOption.ATOMIC_MOVE);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
