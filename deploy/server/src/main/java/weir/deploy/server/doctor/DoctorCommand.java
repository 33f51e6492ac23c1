package weir.deploy.server.doctor;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import weir.connectors.runtime.command.Terminal;
import weir.connectors.runtime.status.Findings.Finding;
import weir.connectors.runtime.status.Findings.Verdict;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.runtime.text.TextTable;
import weir.deploy.server.service.ConfigOptions;
import weir.deploy.server.service.Configuration;

/** Prints what the {@link Doctor} finds. */
@Command(
        name = "doctor",
        description =
                "Check the set-up, and say how to fix each fault. Run it as the service's user, with its configuration. Exits 1 on a fault.")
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
    public Integer call() throws InterruptedException {
        Configuration config = options.load();
        config.secrets().forEach(Secrets::hide);
        List<Finding> all = Doctor.examine(config);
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
                rows.add(List.of("", "", "to fix: " + Secrets.mask(finding.remedy())));
            }
        }
        TextTable table = new TextTable(2, -"warning".length(), -1).fitting(rows);
        rows.forEach(row -> terminal.out().println(table.line(row)));
    }
}
