package weir.deploy.doctor;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.function.BiConsumer;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.command.Terminal;
import weir.connectors.text.TextTable;
import weir.deploy.config.Causes;
import weir.deploy.config.Config;
import weir.deploy.config.Secrets;
import weir.deploy.http.Json;
import weir.deploy.service.ConfigOptions;
import weir.deploy.service.Features;
import weir.deploy.service.Findings;
import weir.deploy.service.Findings.Finding;
import weir.deploy.service.Findings.Verdict;

/** Examines the set-up from outside the service, so that it also works when the service will not start. */
@Command(
        name = "doctor",
        description =
                "Check the set-up, and say how to mend each fault. Run it as the service's user, with its configuration. Exits 1 on a fault.")
public final class DoctorCommand implements Callable<Integer> {
    private final Terminal terminal;

    @Mixin
    private ConfigOptions options;

    @Option(names = "--json", description = "Print JSON.")
    private boolean json;

    public DoctorCommand(Terminal terminal) {
        this.terminal = terminal;
        this.options = new ConfigOptions(terminal);
    }

    @Override
    public Integer call() {
        Config config = options.load();
        config.secrets().forEach(Secrets::hide);
        var findings = new Findings();
        findings.ok("configuration", "every key is known and every value is valid");
        var examinations = new ArrayList<BiConsumer<Config, Findings>>(
                List.of(HostChecks::disk, HostChecks::access, HostChecks::service, HostChecks::clocks));
        Features.all().forEach(feature -> examinations.add(feature::doctor));
        for (BiConsumer<Config, Findings> examination : examinations) {
            try {
                examination.accept(config, findings);
            } catch (RuntimeException e) {
                findings.fault(
                        "doctor",
                        "a check could not be made: " + Causes.of(e),
                        "mend the other faults, and run the doctor again");
            }
        }
        List<Finding> all = findings.all();
        if (json) {
            terminal.out()
                    .println(Json.writeMasked(Map.of(
                            "findings", all.stream().map(DoctorCommand::fields).toList())));
        } else {
            print(all);
        }
        return all.stream().anyMatch(finding -> finding.verdict() == Verdict.FAULT) ? 1 : 0;
    }

    private static Map<String, String> fields(Finding finding) {
        return new TreeMap<>(Map.of(
                "check",
                finding.check(),
                "verdict",
                word(finding),
                "detail",
                finding.detail(),
                "remedy",
                finding.remedy()));
    }

    private static String word(Finding finding) {
        return finding.verdict().name().toLowerCase(Locale.ROOT);
    }

    private void print(List<Finding> findings) {
        var rows = new ArrayList<List<String>>();
        for (Finding finding : findings) {
            String verdict = finding.verdict() == Verdict.FAULT ? "FAULT" : word(finding);
            rows.add(List.of(verdict, finding.check(), Secrets.mask(finding.detail())));
            if (!finding.remedy().isEmpty()) {
                rows.add(List.of("", "", "to mend: " + Secrets.mask(finding.remedy())));
            }
        }
        TextTable table = new TextTable(2, -"warning".length(), -1).fitting(rows);
        rows.forEach(row -> terminal.out().println(table.line(row)));
    }
}
