package weir.schemas.stats;

import static org.assertj.core.api.Assertions.assertThat;
import static weir.schemas.stats.Summaries.pack;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import weir.schemas.testing.Captures;

class JobSummaryTest {
    private static final ObjectMapper JSON = new ObjectMapper();

    @Test
    void jobstatsOwnStringsAreReadAndWrittenAgainWithoutLoss() throws IOException {
        int read = 0;
        for (JsonNode golden : JSON.readTree(Captures.text("jobstats/expected.json"))) {
            var summary = JobSummary.decode(golden.path("admin_comment").asText());
            if (summary.isPresent()) {
                assertThat(JSON.readTree(Js1.json(summary.get()).toString())).isEqualTo(golden.path("json"));
                assertThat(JobSummary.decode(summary.get().encode())).isEqualTo(summary);
                assertThat(summary.get().encode()).matches("JS1:H4s[A-Za-z0-9+/]+=*");
                read++;
            }
        }
        assertThat(read).isEqualTo(12);
    }

    @Test
    void sitesOwnJsonInAdminCommentIsNoSummary() {
        String comment = "{\"cluster\":\"alpha\",\"restartCnt\":0}";

        assertThat(JobSummary.decode(comment)).isEmpty();
        assertThat(JobSummary.isOurs(comment)).isFalse();
    }

    @Test
    void stringThatWasCutAnywhereOrLowerCasedIsDamaged() {
        String whole = pack("{'nodes':{'c1':{'cpus':4}},'total_time':600}");

        for (int length = 0; length < whole.length() - 2; length++) {
            assertThat(JobSummary.isSound(whole.substring(0, length))).isFalse();
        }
        assertThat(JobSummary.isSound(whole.toLowerCase(Locale.ROOT))).isFalse();
        assertThat(JobSummary.isSound(whole)).isTrue();
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "",
                "[]",
                "null",
                "{'nodes':[1]}",
                "{'nodes':{'c1':{}}}",
                "{'nodes':{'c1':{}},'total_time':1e999}"
            })
    void jsonOfAnotherShapeIsDamaged(String json) {
        assertThat(JobSummary.decode(pack(json))).isEmpty();
    }

    @Test
    void stringThatUnpacksToTooMuchIsDamaged() {
        assertThat(JobSummary.decode(pack("{'nodes':{'c1':{}},'total_time':1}" + " ".repeat(17 << 20))))
                .isEmpty();
    }

    @Test
    void impossibleOrIncompletePercentagesAreWithheld() {
        var summary = JobSummary.decode(pack("{'total_time':100,'nodes':{"
                        + "'c1':{'cpus':1,'total_time':150,'total_memory':10,'used_memory':5},"
                        + "'c2':{'cpus':1,'total_time':51,'total_memory':10}}}"))
                .orElseThrow();

        assertThat(summary.cpuPercent()).isNull();
        assertThat(summary.memoryPercent()).isNull();
        assertThat(summary.onNodes("c1").memoryPercent()).isEqualTo(50.0);
        assertThat(summary.onNodes("other[1-2]")).isEqualTo(summary);
    }

    @Test
    void roundingIsHalfToEvenOnTheBinaryValue() {
        assertThat(JobSummary.round(0.25, 1)).isEqualTo("0.2");
        assertThat(JobSummary.round(0.35, 1)).isEqualTo("0.3");
        assertThat(JobSummary.round(0.45, 1)).isEqualTo("0.5");
        assertThat(JobSummary.percent(1.0, 8.0, 0)).isEqualTo(12.0);
    }

    @Test
    void percentagesAreRoundedOnTheirBinaryValue() {
        for (int part = 0; part <= 4000; part++) {
            for (int places = 0; places <= 2; places++) {
                assertThat(JobSummary.percent((double) part, 4000.0, places))
                        .isEqualTo(JobSummary.round(100.0 * part / 4000, places).doubleValue());
            }
        }
    }
}
