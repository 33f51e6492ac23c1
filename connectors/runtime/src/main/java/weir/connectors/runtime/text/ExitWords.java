package weir.connectors.runtime.text;

import java.util.Map;
import weir.schemas.slurm.ExitStatus;

/**
 * What an exit code or a signal means.
 *
 * @param title completes "The job ..."
 * @param meaning whole sentences
 * @param atLaunch Slurm could not start the program at all
 */
record ExitWords(String title, String meaning, boolean atLaunch) {
    static final int SIGKILL = 9;
    /** Slurm's error 4021. */
    static final int CANNOT_OPEN_OUTPUT = 53;
    /** A shell exits with this plus the signal that ended its last command. */
    static final int SHELL_SIGNALS = 128;

    private record Signal(String name, String meaning) {}

    private static final Map<Integer, Signal> SIGNALS = Map.ofEntries(
            signal(1, "SIGHUP", "The terminal or the connection that the program ran under was closed."),
            signal(2, "SIGINT", "The program was interrupted, as by Ctrl-C."),
            signal(3, "SIGQUIT", "The program was told to quit."),
            signal(
                    4,
                    "SIGILL",
                    "The program crashed on an illegal instruction. It was probably compiled for a newer kind of processor than this node has."),
            signal(5, "SIGTRAP", "The program stopped at a breakpoint or at a failed internal check."),
            signal(
                    6,
                    "SIGABRT",
                    "The program aborted itself, as after a failed assertion or an uncaught exception. It has usually printed why."),
            signal(
                    7,
                    "SIGBUS",
                    "The program crashed with a bus error. Often a file that it had mapped was changed or deleted, or /dev/shm was full."),
            signal(8, "SIGFPE", "The program crashed on an arithmetic error, such as a division by zero."),
            signal(
                    SIGKILL,
                    "SIGKILL",
                    "The program was killed outright. The usual cause is a lack of memory, and a sudden peak can be missing from the figures. A person or a script can also send this signal."),
            signal(
                    10,
                    "SIGUSR1",
                    "The program did not handle this signal, which is often the one that --signal asks for before the time limit."),
            signal(
                    11,
                    "SIGSEGV",
                    "The program crashed with a segmentation fault: it used memory that was not its own. That is a bug, a library of the wrong version, or a stack that is too small."),
            signal(
                    12,
                    "SIGUSR2",
                    "The program did not handle this signal, which is often the one that --signal asks for before the time limit."),
            signal(13, "SIGPIPE", "The program wrote to a pipe or a connection whose reader had gone."),
            signal(14, "SIGALRM", "A timer that the program had set ran out."),
            signal(15, "SIGTERM", "The program was told to terminate, as by scancel, kill or a node that shuts down."),
            signal(
                    24,
                    "SIGXCPU",
                    "The program passed its limit of CPU time, which ulimit -t shows. Slurm passes on the limits of the shell that submits a job."),
            signal(25, "SIGXFSZ", "The program passed its limit on the size of a file, which ulimit -f shows."));

    /** Slurm stores its own error number where a wait status belongs, so the lowest seven bits read as a signal. */
    private static final Map<Integer, ExitWords> LAUNCH_ERRORS = Map.of(
            CANNOT_OPEN_OUTPUT,
            new ExitWords(
                    "could not open its output file",
                    "Slurm could not open the output, error or input file, so nothing ran. The directory must exist and be writable on the node before the job starts, since the script cannot make it in time.",
                    true),
            36,
            ofSite("the node refused the job's credential"),
            42,
            ofSite("the node could not store the script"),
            46,
            ofSite("the node could not set up the environment"),
            48,
            ofSite("the node could not take on the user's identity"),
            52,
            ofSite("the node could not execute the program"),
            54,
            ofSite("the node's prolog failed"),
            63,
            new ExitWords("could not be launched", "Slurm could not start its container. Check --container.", true),
            64,
            new ExitWords(
                    "could not be launched",
                    "Slurm could not bind its tasks to the CPUs. Check --cpu-bind against the allocation.",
                    true));

    static ExitWords of(ExitStatus exit) {
        if (exit.signal() == 0) {
            return ofCode(exit.code());
        }
        ExitWords launch = LAUNCH_ERRORS.get(exit.signal());
        if (launch != null) {
            return launch;
        }
        Signal signal = SIGNALS.get(exit.signal());
        String title = "failed on signal " + exit.signal();
        return signal == null
                ? new ExitWords(title, "A signal ended the program.", false)
                : new ExitWords(title + " (" + signal.name() + ")", signal.meaning(), false);
    }

    /** The signal behind a status, whether it ended the shell or the shell's last command. 0 if there is none. */
    static int signalOf(ExitStatus exit) {
        return exit.signal() == 0 && SIGNALS.containsKey(exit.code() - SHELL_SIGNALS)
                ? exit.code() - SHELL_SIGNALS
                : exit.signal();
    }

    private static ExitWords ofCode(int code) {
        Signal signal = SIGNALS.get(code - SHELL_SIGNALS);
        if (signal != null) {
            return code(code, signal.name(), signal.meaning());
        }
        return switch (code) {
            case 0 -> new ExitWords("failed", "Weir has no exit code that says why.", false);
            case 1 ->
                code(code, "", "The program reported an error. The last lines of its error output should say which.");
            case 2 ->
                code(
                        code,
                        "",
                        "That usually means wrong arguments, a syntax error in a shell script, or a missing file. Slurm gives it too if the program for srun, or the one on the script's #! line, does not exist.");
            case 13 ->
                code(
                        code,
                        "",
                        "srun gives this code if the program may not be executed. Otherwise it is the program's own.");
            case 124 -> code(code, "", "The timeout command gives this code when the time that it was given runs out.");
            case 126 ->
                code(
                        code,
                        "not executable",
                        "The shell found a command but could not execute it. Check its permissions, and that it was built for this kind of node.");
            case 127 ->
                code(
                        code,
                        "command not found",
                        "The shell could not find a command, or a program could not find a shared library. Check the spelling and PATH, and that the script loads its modules or environment.");
            case 255 ->
                code(
                        code,
                        "",
                        "That is an exit with -1. It often comes from MPI_Abort, or from an mpirun or ssh that could not start.");
            default ->
                code(
                        code,
                        "",
                        "The code is the program's own, so its manual or its error output should say what it means.");
        };
    }

    private static ExitWords code(int code, String name, String meaning) {
        return new ExitWords(
                "failed with exit code " + code + (name.isEmpty() ? "" : " (" + name + ")"), meaning, false);
    }

    private static ExitWords ofSite(String fault) {
        return new ExitWords(
                "could not be launched",
                "Nothing ran, because " + fault + ". Submit it again, and tell the administrators if that fails too.",
                true);
    }

    private static Map.Entry<Integer, Signal> signal(int number, String name, String meaning) {
        return Map.entry(number, new Signal(name, meaning));
    }
}
