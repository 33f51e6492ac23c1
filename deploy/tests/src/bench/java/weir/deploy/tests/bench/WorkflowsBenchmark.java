package weir.deploy.tests.bench;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import weir.deploy.standins.StandInSite;
import weir.deploy.tests.testing.Shell;
import weir.schemas.testing.Checkout;

/**
 * Runs the real Snakemake, submitit, Parsl and reportseff without the stand-ins and with them. It exits 1 unless each
 * reaches the same result, and Weir answers some of its calls. The programs come from PATH. Arguments: how Weir hears
 * of accounting (relay, sql or sacct), and the programs to run (those four; or seff).
 */
public final class WorkflowsBenchmark {
    /** @param expected lines of the output which show that the workflow did what it is meant to */
    private record Workflow(String command, List<String> expected) {}

    private static final Map<String, Workflow> WORKFLOWS = Map.of(
            "snakemake",
            new Workflow(
                    "sh run-snakemake", List.of("exit 1", "./completes.last ./requeued.last", "CANCELLED", "FAILED")),
            "submitit",
            new Workflow(
                    "python with_submitit.py",
                    List.of(
                            "completes: COMPLETED: completes",
                            "fails: FAILED: ",
                            "task 0: COMPLETED: 1",
                            "never started: CANCELLED by 0: ")),
            "parsl",
            new Workflow("python with_parsl.py", List.of("chain: 10", "fails: FAILED", "cancelled: CANCELLED")),
            "seff",
            new Workflow("sh run-seff", List.of("FAILED (exit code 3)", "Array Job ID", "Job not found.")),
            // It reports on the jobs of the others.
            "reportseff",
            new Workflow(
                    "reportseff --no-color --user root && reportseff --no-color --since d=1 --format +NodeList,ReqMem"
                            + " && reportseff --no-color --parsable $(seq 12)",
                    List.of("COMPLETED", "FAILED", "CANCELLED")));

    private WorkflowsBenchmark() {}

    public static void main(String[] args) throws IOException {
        var source =
                Arguments.of("workflows [relay|sql|sacct [PROGRAM...]]", args).choice(0, StandInSite.Source.RELAY);
        List<String> names = args.length > 1
                ? Stream.of(args).skip(1).toList()
                : List.of("snakemake", "submitit", "parsl", "reportseff");
        boolean allPassed = true;
        try (var site = new StandInSite(source)) {
            site.useTls();
            site.launch();
            for (String name : names) {
                allPassed &= check(site, name, WORKFLOWS.get(name));
            }
            System.out.println("handed over: " + site.load().path("reasons"));
        }
        System.exit(allPassed ? 0 : 1);
    }

    private static boolean check(StandInSite site, String name, Workflow workflow) throws IOException {
        Shell.Result without = run(site, name, workflow, false);
        JsonNode before = site.load();
        Shell.Result with = run(site, name, workflow, true);
        JsonNode after = site.load();
        long answered =
                after.path("answered").asLong() - before.path("answered").asLong();
        long handedOver =
                after.path("handed_over").asLong() - before.path("handed_over").asLong();
        boolean passed = with.exitCode() == 0
                && with.out().equals(without.out())
                && workflow.expected().stream().allMatch(with.out()::contains)
                && answered > 0;
        System.out.printf(
                "%s: %s; %d calls answered by Weir, %d handed over%n%s%n",
                name,
                passed ? "the same result" : "FAILED",
                answered,
                handedOver,
                with.out().indent(2));
        if (!passed) {
            System.out.println(
                    with.err() + "without the stand-ins:\n" + without.out().indent(2) + without.err());
        }
        return passed;
    }

    private static Shell.Result run(StandInSite site, String name, Workflow workflow, boolean withStandIns)
            throws IOException {
        Path directory = Files.createDirectory(site.lab().dir().resolve(name + "-" + withStandIns));
        String script = "cp \"$0\"/* . && { " + workflow.command()
                + "; } && find . -name '*.tries' -exec grep -Hc . {} + | sort";
        String files = Checkout.path("deploy/tests/src/test/workflows").toString();
        Shell.Result result = Shell.run(
                site.command("root", withStandIns, List.of("timeout", "-sKILL", "300", "sh", "-c", script, files))
                        .directory(directory.toFile()));
        site.lab().awaitQueueEmpty();
        return result;
    }
}
