package weir.deploy.report;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import weir.connectors.report.AdviceRules;
import weir.connectors.report.Reporter;
import weir.deploy.config.Setting;
import weir.deploy.http.Json;
import weir.deploy.service.Feature;
import weir.deploy.service.Role;
import weir.deploy.service.Service;
import weir.schemas.slurm.HostList;

/** The report on one run, with the site's advice. Mail and the page use the same {@link Reporter}. */
public final class ReportFeature implements Feature {
    private static final Setting<AdviceRules> RULES = Setting.tree(
                    "advice.rules", "Changes to the stock advice, and rules of the site's own, by name.")
            .map(tree -> {
                if (!tree.isObject()) {
                    throw new IllegalArgumentException("it must be a mapping from each rule's name to the rule");
                }
                return AdviceRules.of(Json.MAPPER.convertValue(tree, Map.class));
            });
    private static final Setting<Set<String>> MIG_NODES = Setting.list(
                    "report.mig-nodes", "Host lists of nodes whose GPU utilisation is always shown as unknown.")
            .map(lists -> HostList.expand(String.join(",", lists)).stream().collect(Collectors.toUnmodifiableSet()));

    @Override
    public List<Setting<?>> settings() {
        return List.of(RULES, MIG_NODES);
    }

    @Override
    public void start(Service service) {
        var reporter =
                new Reporter(service.config().get(RULES), service.config().get(MIG_NODES));
        service.provide(Reporter.class, reporter);
        if (service.has(Role.API)) {
            var reports = new Reports(service, reporter);
            service.provide(Reports.class, reports);
            service.http().describe(ReportFeature.class, "openapi.yaml");
            service.http().get("/api/v1/reports/{job}", new ReportRoute(service, reporter, reports));
        }
    }
}
