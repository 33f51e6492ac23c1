package weir.deploy.standins.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.prometheus.metrics.expositionformats.ExpositionFormats;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.time.Clock;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weir.connectors.runtime.status.Monitoring;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Reason;
import weir.schemas.avro.RpcCount;
import weir.schemas.avro.Sample;
import weir.streams.views.cluster.ClusterView;
import weir.streams.views.cluster.Samples;

class SlurmLoadTest {
    private final Clock clock = Clock.fixed(Instant.parse("2026-03-02T12:00:00Z"), ZoneOffset.UTC);
    private final CallCounts counts = new CallCounts();
    private final Trials trials = new Trials(clock);
    private final ClusterView view = new ClusterView(clock);
    private final SlurmLoad load = new SlurmLoad(counts, trials, view, () -> false);
    private final Monitoring monitoring = new Monitoring(clock);

    @Test
    void callsStandBesideRpcsAndOnlyTheLargestUsersHaveSeries() throws IOException {
        load.showIn(monitoring, 2);
        assertThat(monitoring.statusLines()).isEmpty();
        assertThat(load.report().rpcs()).isNull();

        for (int user = 1; user <= 30; user++) {
            for (int call = 0; call < user; call++) {
                counts.answered("sacct", "u" + user);
            }
        }
        counts.handedOver("squeue", "u30", new Answer.HandedOver(Reason.OPTION, "Weir does not know --json"));
        view.accept(Sample.newBuilder()
                .setCluster("lab")
                .setKind(Samples.SCHEDULER)
                .setSampleTime(view.now())
                .setIntervalSeconds(60)
                .setRpcs(List.of(
                        new RpcCount("type", "REQUEST_JOB_INFO", 1207L, 2_500_000L),
                        new RpcCount("user", "root", 1200L, 2_000_000L),
                        new RpcCount("user", "u30", 5L, 400_000L),
                        new RpcCount("user", "u1", 2L, 100_000L)))
                .build());

        assertThat(load.report().users())
                .startsWith(
                        new LoadReport.User("root", 0, 0, Map.of(), 1200L, 2.0),
                        new LoadReport.User("u30", 30, 1, Map.of("option", 1L), 5L, 0.4),
                        new LoadReport.User("u29", 29, 0, Map.of(), null, null));
        assertThat(load.report().reasons())
                .containsExactly(new LoadReport.Cause("squeue", "option", 1, "Weir does not know --json"));
        assertThat(monitoring.statusLines())
                .containsEntry("stand-ins", "465 answered, 1 handed over (squeue option 1)")
                .containsEntry("most RPCs by user", "root 1,200; u30 5; u1 2");
        var text = new ByteArrayOutputStream();
        ExpositionFormats.init()
                .getPrometheusTextFormatWriter()
                .write(text, monitoring.registry().scrape());
        assertThat(text.toString(UTF_8).lines().filter(line -> line.matches("weir_(stand_in|sdiag_\\w+_rpcs).*")))
                .containsExactlyInAnyOrder(
                        "weir_stand_in_calls_total{command=\"sacct\",outcome=\"answered\",reason=\"\"} 465.0",
                        "weir_stand_in_calls_total{command=\"squeue\",outcome=\"handed_over\",reason=\"option\"} 1.0",
                        "weir_stand_in_user_calls_total{outcome=\"answered\",reason=\"\",user=\"u29\"} 29.0",
                        "weir_stand_in_user_calls_total{outcome=\"answered\",reason=\"\",user=\"u30\"} 30.0",
                        "weir_stand_in_user_calls_total{outcome=\"handed_over\",reason=\"option\",user=\"u30\"} 1.0",
                        "weir_sdiag_type_rpcs_total{cluster=\"lab\",type=\"REQUEST_JOB_INFO\"} 1207.0",
                        "weir_sdiag_user_rpcs_total{cluster=\"lab\",user=\"root\"} 1200.0",
                        "weir_sdiag_user_rpcs_total{cluster=\"lab\",user=\"u30\"} 5.0");
    }

    @Test
    void aDifferenceShowsItsFirstLineAndARepeatedCallIsKeptOnce() {
        for (int call = 0; call < 3; call++) {
            trials.compare(
                    "sacct",
                    "ada",
                    List.of("-j", "7"),
                    new Trials.Outcome("0", "a\n"),
                    new Trials.Outcome("0", "a\nb\u001b[2J\n"));
        }

        assertThat(load.report().trial().different()).isEqualTo(3);
        assertThat(load.report().trial().differences())
                .containsExactly(new Trials.Difference(view.now(), "ada", "sacct -j 7", 2, "(no more lines)", "b?[2J"));
    }
}
