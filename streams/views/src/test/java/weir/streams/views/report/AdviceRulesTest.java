package weir.streams.views.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static weir.schemas.slurm.Size.GIB;
import static weir.schemas.stats.Summaries.pack;
import static weir.streams.views.report.ReporterTest.run;

import com.fasterxml.jackson.dataformat.yaml.YAMLMapper;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.schemas.avro.Run;
import weir.schemas.testing.Checkout;
import weir.streams.views.report.Report.Advice;

class AdviceRulesTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            # seconds | limit | cpu | gpu | job name | advice
            1000  | 20  | 64.9 |      | sim         | cpu-low
            1000  | 20  | 65   |      | sim         | cpu-somewhat-low
            1000  | 20  | 80   |      | sim         | cpu-somewhat-low
            1000  | 20  | 80.1 |      | sim         |
            1000  | 20  | 25   |      | sim         | cpu-low serial-on-many-cores
            1000  | 20  | 0    |      | sim         | cpu-unused
            300   | 5   | 0    |      | sim         |
            1000  | 20  | 10   | 0    | sim         | gpu-unused
            1000  | 20  | 10   | 15   | sim         | gpu-low
            1000  | 20  | 10   | 15.1 | sim         | gpu-somewhat-low
            1000  | 20  | 10   | 25   | sim         |
            28800 | 500 | 10   | 15   | interactive |
            28801 | 500 | 10   | 15   | sys/dashboard/sys/jupyter | gpu-low-interactive
            1200  | 200 | 90   |      | sim         | time-limit-far-too-long
            1200  | 180 | 90   |      | sim         | time-limit-too-long
            1800  | 50  | 90   |      | sim         |
            900   | 200 | 90   |      | sim         |
            """)
    void stockRulesFireAtJobstatsThresholds(
            long seconds, long limit, double cpu, Double gpu, String name, String advice) throws IOException {
        var run = sampled(seconds, cpu, gpu).setTimeLimitMinutes(limit).setJobName(name);

        assertThat(String.join(" ", names("{}", run))).isEqualTo(advice == null ? "" : advice);
    }

    @Test
    void serialJobGetsOneLineForItsCoresAndProperPlurals() throws IOException {
        var advice = advice("{}", sampled(1000, 24, null));

        assertThat(advice).extracting(Advice::sbatch).containsExactly(null, "#SBATCH --ntasks=1 --cpus-per-task=1");
        assertThat(advice.get(0).text()).contains("1 of its 4 cores busy");
        assertThat(advice("{}", sampled(1000, 50, null).setCpus(1L)).get(0).text())
                .contains("0.5 of its 1 core busy");
    }

    @Test
    void qosForTestsIsPointedOut() throws IOException {
        assertThat(names("{}", sampled(1000, 90, null).setQos("gpu-test"))).containsExactly("test-qos");
    }

    @ParameterizedTest
    @CsvSource({"0, 1G", "29.1, 30G", "30.1, 35G", "100, 100G", "100.1, 110G", "1000.1, 1100G"})
    void suggestedMemoryIsARoundNumber(double gib, String request) {
        assertThat(AdviceFacts.memoryRequest(gib * GIB)).isEqualTo(request);
    }

    @Test
    void siteChangesOneThresholdAndTheTextAndKeepsTheRest() throws IOException {
        String site = "{cpu-low: {when: {cpu: '< 40'}, text: 'Only {cpu}% for {user}: $1'}}";

        assertThat(names(site, sampled(1000, 50, null))).isEmpty();
        assertThat(names(site, sampled(1000, 30, 90.0))).isEmpty();
        assertThat(advice(site, sampled(1000, 30, null).setUserName("{cpu}$0")))
                .containsExactly(new Advice(
                        "cpu-low", Report.Severity.HIGH, "Only 30% for {cpu}$0: $1", "#SBATCH --cpus-per-task=2"));
    }

    @Test
    void ruleStandsInForAnotherOnOnePartitionOnly() throws IOException {
        String site = "{io-low: {replaces: cpu-low, when: {partition: [io, data*], cpu: '< 5'}}}";

        assertThat(names(site, sampled(1000, 50, null))).containsExactly("cpu-low");
        assertThat(names(site, sampled(1000, 50, null).setPartition("data2"))).isEmpty();
        assertThat(names(site, sampled(1000, 2, null).setPartition("io"))).containsExactly("io-low");
    }

    @Test
    void exampleInTheManualWorks() throws IOException {
        String manual = Files.readString(Checkout.path("docs/advice.md"));
        String yaml = manual.split("```yaml\n", 2)[1].split("```", 2)[0];
        String site = new YAMLMapper().readTree(yaml).at("/advice/rules").toString();

        assertThat(names(
                        site,
                        sampled(1000, 20, 30.0).setCpus(1L).setPartition("gpu").setQos("test")))
                .containsExactly("fits-mig", "grafana");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            {cpu-lwo: {when: {cpu: 1}}}          | cpu-lwo: a new rule needs a text
            {cpu-low: {when: {cpus: 1}}}         | "cpus" is not a fact
            {cpu-low: {when: {cpu: low}}}        | cpu is a number
            {cpu-low: {text: 'a {cpus}'}}        | "cpus" is not a fact
            {cpu-low: {severity: loud}}          | write high or normal
            {cpu-low: {threshold: 5}}            | "threshold" is not a part of a rule
            {cpu-low: off}                       | must be a mapping
            {mine: {replaces: absent, text: a}}  | no other rule "absent"
            """)
    void mistakeIsNamed(String site, String message) {
        assertThatThrownBy(() -> advice(site, run())).hasMessageContaining(message);
    }

    private static Run.Builder sampled(long seconds, double cpu, Double gpu) {
        String gpus = gpu == null
                ? ""
                : ",'gpu_utilization':{'0':" + gpu + "},'gpu_used_memory':{'0':1},'gpu_total_memory':{'0':9}";
        return run().setGpus(gpu == null ? 0L : 1L)
                .setStatsSummary(pack("{'total_time':" + seconds + ",'nodes':{'c1':{'cpus':4,'total_time':"
                        + seconds * 4 * cpu / 100 + ",'total_memory':10,'used_memory':9" + gpus + "}}}"));
    }

    private static List<String> names(String site, Run.Builder run) throws IOException {
        return advice(site, run).stream().map(Advice::name).toList();
    }

    private static List<Advice> advice(String site, Run.Builder run) throws IOException {
        return new Reporter(AdviceRules.of(new YAMLMapper().readValue(site, Map.class)), Set.of())
                .report(run.build())
                .advice();
    }
}
