package weir.deploy.api.page;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import weir.connectors.runtime.health.Health;
import weir.connectors.runtime.health.HealthPart;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.PageVisit;

/** {@code /status}: which parts of this process are up, and why the others are not. Causes name hosts and accounts. */
record StatusPage(Health health, Formats formats) {
    private record Fault(String part, String since, String cause) {}

    private record Part(String name, String tone, String state) {}

    private record Group(String heading, List<Part> parts) {}

    private record View(String title, Part overall, List<Fault> faults, List<Group> groups) {}

    Object show(PageVisit visit) {
        var faults = new ArrayList<Fault>();
        var groups = new LinkedHashMap<String, Group>();
        for (Health.Reading part : health.readings()) {
            HealthPart.Trouble trouble = part.trouble();
            if (trouble != null) {
                faults.add(new Fault(part.title(), formats.time(trouble.since().getEpochSecond()), trouble.cause()));
            }
            boolean worker = part.kind() == HealthPart.Kind.WORKER;
            groups.computeIfAbsent(heading(part.kind()), heading -> new Group(heading, new ArrayList<>()))
                    .parts()
                    .add(part(worker ? part.name() : part.title(), part.isUp()));
        }
        return new View("Status", part("Weir", faults.isEmpty()), faults, List.copyOf(groups.values()));
    }

    private static Part part(String name, boolean up) {
        return new Part(name, up ? "good" : "poor", up ? "up" : "degraded");
    }

    private static String heading(HealthPart.Kind kind) {
        return switch (kind) {
            case SERVICE -> "Outside services";
            case WORKER -> "Workers";
            default -> "Weir's own parts";
        };
    }
}
