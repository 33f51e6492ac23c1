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

    /** Prints the columns that --Format asks for, each with its suffix. */
    private static final String SQUEUE = """
    for word; do case $word in --Format=*) format=${word#*=} ;; esac; done
    exec awk -F'|' -v format="$format" '
      BEGIN {
        count = split(format, asked, ",")
        for (i = 1; i <= count; i++) { split(asked[i], part, ":0"); asked[i] = part[1]; suffix = part[2] }
        split("JobID JobArrayID State Partition UserName SubmitTime EligibleTime StartTime tres-alloc NodeList Reason Account", given, " ")
        for (i in given) place[given[i]] = i
      }
      NF < 12 { print; next }
      {
        $2 = $2 ~ /^[0-9]/ ? $1 "_[" $2 "]" : $1
        for (i = 1; i <= count; i++) printf "%s%s", (asked[i] in place) ? $(place[asked[i]]) : "(null)", suffix
        print ""
      }' "$0.out"
    """;

    public static CannedSlurm in(Path directory, String cluster) {
        var slurm = new CannedSlurm(directory);
        slurm.script("scontrol", "case $* in *config) cat \"$0-config.out\" ;; *) cat \"$0-nodes.out\" ;; esac");
        slurm.write("scontrol-config.out", "ClusterName = " + cluster + "\nMaxJobCount = 10000\nPrivateData = none\n");
        return slurm;
    }

    /**
     * A line of squeue is given as JobID|tasks|State|Partition|UserName|SubmitTime|EligibleTime|StartTime|TRES|NodeList|Reason|Account|.
     * Its other columns are empty.
     */
    public CannedSlurm prints(String program, String output) {
        write(program + ".out", output);
        return printsAgain(program);
    }

    /** Undoes {@link #script}. */
    public CannedSlurm printsAgain(String program) {
        return script(program, program.equals("squeue") ? SQUEUE : "cat \"$0.out\"");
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
