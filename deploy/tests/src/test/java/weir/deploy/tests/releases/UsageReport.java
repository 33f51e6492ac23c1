package weir.deploy.tests.releases;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.google.common.base.Splitter;
import com.google.common.collect.Sets;
import java.time.LocalTime;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import weir.deploy.tests.testing.Lab;
import weir.deploy.tests.testing.TestWeir;
import weir.schemas.slurm.Size;
import weir.schemas.slurm.Tres;

/** What sreport says that each user held under each account. */
record UsageReport(String text) {
    private static final Map<String, String> FIGURES =
            Map.of("cpu", "core_seconds", "mem", "memory_mib_seconds", "gres/gpu", "gpu_seconds");

    static UsageReport of(Lab lab) {
        return new UsageReport(lab.sreport("cpu,mem,gres/gpu"));
    }

    List<String> differences(TestWeir weir, Listing sacct) {
        var theirs = new TreeMap<String, Long>();
        text.lines()
                .map(Splitter.on('|').trimResults()::splitToList)
                .filter(row -> !row.get(0).isEmpty())
                .forEach(row -> theirs.merge(String.join(" ", row.subList(0, 3)), Long.valueOf(row.get(3)), Long::sum));
        // An intended difference: sreport takes suspended time off the CPUs alone.
        sacct.runs().filter(run -> !run.get("Suspended").equals("00:00:00")).forEach(run -> {
            long seconds = LocalTime.parse(run.get("Suspended")).toSecondOfDay();
            Tres held = Tres.parse(run.get("AllocTRES"));
            String owner = run.get("User") + " " + run.get("Account");
            theirs.merge(owner + " mem", -seconds * held.memoryBytes() / Size.MIB, Long::sum);
            theirs.merge(owner + " gres/gpu", -seconds * Objects.requireNonNullElse(held.gpus(), 0L), Long::sum);
        });
        theirs.values().removeIf(seconds -> seconds == 0);
        assertThat(theirs).containsKeys("alice optics cpu", "alice physics mem", "bob chemistry gres/gpu");

        var ours = new TreeMap<String, Long>();
        for (JsonNode row :
                weir.cli("usage", "--json", "--by", "user,account").json().get("rows")) {
            FIGURES.forEach((tres, figure) -> ours.put(
                    row.get("user").asText() + " " + row.get("account").asText() + " " + tres,
                    row.get(figure).asLong()));
        }
        ours.values().removeIf(seconds -> seconds == 0);
        return Sets.union(theirs.keySet(), ours.keySet()).stream()
                .filter(key -> !Objects.equals(theirs.get(key), ours.get(key)))
                .map(key -> key + ": sreport " + theirs.get(key) + ", Weir " + ours.get(key))
                .toList();
    }
}
