package weir.connectors.slurm.scheduler;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.io.BufferedReader;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Reads which users slurmctld holds to be operators or administrators. */
final class Operators {
    static final List<String> ARGUMENTS = List.of("show", "assoc_mgr", "flags=users");

    private static final Pattern LINE =
            Pattern.compile("UserName=(.+?)\\(\\d+\\).* AdminLevel=(Operator|Administrator)");

    private Operators() {}

    /** Each of sacctmgr's two commands leaves the level as it is in the other's case. */
    static String howToAdd(String user) {
        return "sacctmgr add user " + user + " account=root adminlevel=operator; if Slurm already has that user,"
                + " sacctmgr modify user " + user + " set adminlevel=operator";
    }

    static Set<String> parse(BufferedReader output) {
        return output.lines()
                .map(LINE::matcher)
                .filter(Matcher::matches)
                .map(line -> line.group(1))
                .collect(toUnmodifiableSet());
    }
}
