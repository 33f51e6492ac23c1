package weir.connectors.slurm.spool;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Clock;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.runtime.status.Findings;
import weir.connectors.runtime.text.Causes;

/** Checks that Slurm calls the hook, and that the hook's files can reach Weir and nobody else's can. */
public record SpoolDoctor(Path spool, List<String> users, Findings findings) {
    static final Path HOOKS_DEFAULT = Path.of("/var/spool/weir");

    private static final int SETGID = 02000;
    private static final int GROUP_ALL = 0070;
    private static final int OTHERS_WRITE = 0002;

    public void examine(Map<String, String> environment) {
        examine(SlurmConf.location(environment));
    }

    void examine(Path slurmConf) {
        Optional<String> slurmUser = Optional.empty();
        try {
            var conf = new SlurmConf(slurmConf);
            slurmUser = Optional.of(conf.last("SlurmUser", "root"));
            checkHook(
                    "EpilogSlurmctld", conf.all("EpilogSlurmctld"), "Weir hears of a job's end only at its next poll");
            checkHook(
                    "PrologSlurmctld",
                    conf.all("PrologSlurmctld"),
                    "Weir hears of a job's start only at its next poll");
            checkHook("MailProg", List.of(conf.last("MailProg", "")), "Weir sends no job mail");
            new ControllersDoctor(conf, new RelayWatch(spool, Clock.systemUTC()).reports(), findings).examine();
        } catch (IOException e) {
            findings.warning(
                    "hooks",
                    "cannot read " + slurmConf + ": " + Causes.of(e),
                    "Run this on the controller, with SLURM_CONF set if the file is elsewhere.");
        }
        String remedy = "As root: install -d -m 2770 -o " + slurmUser.orElse("SLURM_USER") + " -g WEIR_GROUP " + spool;
        try {
            checkRights(slurmUser.orElse("root"), remedy);
        } catch (IOException e) {
            findings.fault("spool", "cannot examine " + spool + ": " + Causes.of(e), remedy);
        }
    }

    private void checkHook(String key, List<String> programs, String consequence) {
        for (String program : programs) {
            String script = beginning(Path.of(program));
            if (!program.contains("weir-hook") && !script.contains("weir-hook")) {
                continue;
            }
            if (!Files.isExecutable(Path.of(program))) {
                findings.fault(
                        key,
                        program + " is missing or not executable",
                        "Correct the path in slurm.conf, or chmod 755 " + program);
            } else if (!spool.equals(HOOKS_DEFAULT) && !script.contains(spool.toString()) && !isHooksDefault()) {
                findings.warning(
                        key,
                        program + " seems to write to " + HOOKS_DEFAULT + ", but Weir reads " + spool,
                        "Set spool.dir to " + HOOKS_DEFAULT + ", or call the hook from a script that sets WEIR_SPOOL="
                                + spool);
            } else {
                findings.ok(key, program);
            }
            return;
        }
        findings.warning(
                key,
                "does not call weir-hook, so " + consequence,
                "Set " + key
                        + "=/usr/bin/weir-hook in slurm.conf, or call the hook from your own script; then restart slurmctld.");
    }

    private void checkRights(String slurmUser, String remedy) throws IOException {
        if (Files.notExists(spool)) {
            findings.warning("spool", spool + " does not exist, so calls are lost until Weir has started once", remedy);
            return;
        }
        int mode = (Integer) Files.getAttribute(spool, "unix:mode");
        String owner = Files.getOwner(spool).getName();
        String self = System.getProperty("user.name");
        if (!Files.isDirectory(spool) || !Files.isReadable(spool) || !Files.isWritable(spool)) {
            findings.fault("spool", spool + " is not a directory that " + self + " can read and write", remedy);
        } else if ((mode & OTHERS_WRITE) != 0) {
            findings.fault("spool", "every user can write to " + spool, remedy);
        } else if (!slurmUser.equals("root") && !slurmUser.equals(owner)) {
            findings.warning(
                    "spool",
                    spool + " belongs to " + owner + ", so " + slurmUser + " may be unable to write to it"
                            + (users.contains(slurmUser) ? "" : ", and is not in spool.users"),
                    remedy);
        } else if (!self.equals("root")
                && !self.equals(slurmUser)
                && (mode & (SETGID | GROUP_ALL)) != (SETGID | GROUP_ALL)) {
            findings.fault(
                    "spool",
                    "new files in " + spool + " do not get its group, so " + self + " cannot read them",
                    remedy);
        } else {
            findings.ok("spool", spool + " belongs to " + owner + " and is closed to other users");
        }
    }

    private boolean isHooksDefault() {
        try {
            return Files.isSameFile(spool, HOOKS_DEFAULT);
        } catch (IOException e) {
            return false;
        }
    }

    private static String beginning(Path program) {
        try (InputStream in = Files.newInputStream(program)) {
            return new String(in.readNBytes(100_000), ISO_8859_1);
        } catch (IOException e) {
            return "";
        }
    }
}
