package weir.deploy.server.service;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.apache.commons.lang3.StringUtils;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import weir.connectors.runtime.command.Installation;
import weir.connectors.runtime.host.ChildProcess;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;

/**
 * The PATH on which the service looks for Slurm's commands. Under systemd it is not the administrator's, so the service
 * leaves it in the data directory for the doctor.
 */
public final class ServicePath {
    private static final Logger logger = LoggerFactory.getLogger(ServicePath.class);
    private static final String FILE = "service.path";
    private static final String OF_SYSTEMD = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";
    private static final String CHECK = "slurm";

    /** @param purpose what the service does without if it does not find the program */
    private record Need(String program, String purpose, String sourceKey) {
        String missingFrom(String path) {
            return program + " is not on the service's PATH (" + path + "), so there is no " + purpose;
        }

        String remedy() {
            return "set slurm.bin-dir to where Slurm's commands are, or " + sourceKey + " to none";
        }
    }

    private ServicePath() {}

    /** Records the path, and warns of what is not on it. */
    static void announce(Configuration config, String path) {
        for (Need need : needs(config)) {
            if (ChildProcess.directoryOf(need.program(), path).isEmpty()) {
                logger.warn("{}; {}", need.missingFrom(path), need.remedy());
            }
        }
        try {
            Files.writeString(config.service().dataDir().resolve(FILE), path);
        } catch (IOException e) {
            logger.warn("Cannot note the PATH for weir doctor: {}", Causes.of(e));
        }
    }

    /** @param ownPath the doctor's, with which its other checks run */
    public static void examine(Configuration config, String ownPath, Findings findings) {
        String path;
        try {
            path = Files.readString(config.service().dataDir().resolve(FILE));
        } catch (IOException neverStarted) {
            path = Installation.isPackaged() ? OF_SYSTEMD : ownPath;
        }
        for (Need need : needs(config)) {
            Optional<Path> theirs = ChildProcess.directoryOf(need.program(), path);
            Optional<Path> ours = ChildProcess.directoryOf(need.program(), ownPath);
            if (theirs.isEmpty() && ours.isPresent()) {
                findings.fault(CHECK, need.missingFrom(path), "Set slurm.bin-dir to " + ours.get());
            } else if (theirs.isEmpty()) {
                findings.warning(CHECK, need.missingFrom(path), StringUtils.capitalize(need.remedy()) + ".");
            } else if (ours.filter(directory -> isSame(directory, theirs.get())).isPresent()) {
                findings.ok(CHECK, "the service finds " + need.program() + " in " + theirs.get());
            } else {
                findings.warning(
                        CHECK,
                        "the service finds " + need.program() + " in " + theirs.get()
                                + ", and this shell does not, so the checks below do not try that one",
                        "Set slurm.bin-dir to the directory that is meant.");
            }
        }
    }

    private static List<Need> needs(Configuration config) {
        var needs = new ArrayList<Need>();
        if (config.asksAccounting() && config.accounting().dependsOnPath()) {
            needs.add(new Need(config.accounting().sacctProgram(), "accounting", "accounting.source"));
        }
        if (config.service().roles().contains(ServiceRole.AGENT)
                && config.scheduler().dependsOnPath()) {
            needs.add(new Need("squeue", "poll of the scheduler", "scheduler.source"));
        }
        return needs;
    }

    /** On most systems /bin is /usr/bin. */
    private static boolean isSame(Path one, Path other) {
        try {
            return Files.isSameFile(one, other);
        } catch (IOException gone) {
            return false;
        }
    }
}
