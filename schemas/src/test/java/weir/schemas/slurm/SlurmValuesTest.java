package weir.schemas.slurm;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import weir.schemas.JobRef;

class SlurmValuesTest {
    @Test
    void statesAreReadFromNamesAbbreviationsAndNumbers() {
        assertThat(JobState.parse("CANCELLED by 1001")).contains(JobState.CANCELLED);
        assertThat(JobState.parse("oom")).contains(JobState.OUT_OF_MEMORY);
        assertThat(JobState.parse("EXPLODED")).isEmpty();
        assertThat(JobState.ofCode(1024)).contains(JobState.REQUEUED);
        assertThat(JobState.ofCode(8192)).contains(JobState.RESIZING);
        assertThat(JobState.ofCode(8193)).contains(JobState.RUNNING);
    }

    @Test
    void waitStatusHoldsACodeOrASignal() {
        assertThat(ExitStatus.ofWaitStatus(768)).hasToString("3:0");
        assertThat(ExitStatus.ofWaitStatus(9)).hasToString("0:9");
    }

    @Test
    void tresFromTheWireReadsAsSacctShowsIt() {
        var tres = Tres.ofIds("1=4,2=1536,3=18446744073709551614,4=1,1001=2", Map.of("1001", "gres/gpu:a100"));

        assertThat(tres).hasToString("cpu=4,gres/gpu:a100=2,mem=1.50G,node=1").isEqualTo(Tres.parse(tres.toString()));
        assertThat(tres.gpus()).isEqualTo(2);
        assertThat(Tres.parse("mem=16000M,odd=?")).hasToString("mem=16000M");
    }

    @Test
    void hostListsKeepTheirPaddingAndMultiply() {
        assertThat(HostList.expand("c[08-10,7],r[1-2]n[1-2],login"))
                .containsExactly("c08", "c09", "c10", "c7", "r1n1", "r1n2", "r2n1", "r2n2", "login");
        assertThatThrownBy(() -> HostList.expand("c[1-2")).hasMessageContaining("brackets");
        assertThatThrownBy(() -> HostList.expand("c[1-99999999999]")).hasMessageContaining("more than");
    }

    @Test
    void hostsAreCompressedToAListThatExpandsToThem() {
        List<String> hosts =
                List.of("c10", "login", "c9", "c011", "c012", "c8", "r1n1", "r1n2", "r2n7", "g099", "g100");

        assertThat(HostList.compress(hosts)).isEqualTo("c[8-10,011-012],g[099-100],login,r1n[1-2],r2n7");
        assertThat(HostList.expand(HostList.compress(hosts))).containsExactlyInAnyOrderElementsOf(hosts);
    }

    @Test
    void taskSetsComeFromBitmapsAndRanges() {
        assertThat(TaskSet.format(TaskSet.parse("0x3C"), 2)).isEqualTo("2-5%2");
        assertThat(TaskSet.format(TaskSet.parse("[1-9:4,10%3]"))).isEqualTo("1,5,9-10");
        assertThat(TaskSet.format(TaskSet.parse("0-100:5"), 0)).isEqualTo("0-100:5");
    }

    @Test
    void durationsGoBothWays() {
        assertThat(SlurmTime.parseMicros("06:57.815")).hasValue(417_815_000);
        assertThat(SlurmTime.formatCpuTime(417_815_000)).isEqualTo("06:57.815");
        assertThat(SlurmTime.formatDuration(SlurmTime.parseSeconds("2-03:04:05").orElseThrow()))
                .isEqualTo("2-03:04:05");
        assertThat(SlurmTime.parseSeconds("Partition_Limit")).isEmpty();
    }

    @Test
    void sluidIsTheDbIndexInBase32() {
        assertThat(Sluid.format(3442591466762720256L)).isEqualTo("s2ZHMAPC5JXN00");
        assertThat(Sluid.parse(Sluid.format(-5))).hasValue(-5);
    }

    @Test
    void whatWouldExpandBeyondALimitIsRefusedWithThatLimit() {
        assertThatThrownBy(() -> HostList.expand("n".repeat(2500) + "[1-499999]"))
                .hasMessageContaining("limit of 255 characters");
        assertThatThrownBy(() -> HostList.expand("n".repeat(200) + "[1-499999]"))
                .hasMessageContaining("characters in all");
        assertThatThrownBy(() -> HostList.expand("n" + "[1]".repeat(20_000))).hasMessageContaining("limit of 255");
        assertThatThrownBy(() -> HostList.expand("r[1-1000]n[1-1000]")).hasMessageContaining("limit of 500000 hosts");
        assertThatThrownBy(() -> TaskSet.parse("0-4000000,".repeat(5000) + "1"))
                .hasMessageContaining("counting repeats");
        assertThatThrownBy(() -> TaskSet.parse("0x1" + "0".repeat(1_000_001))).hasMessageContaining("up to 4000000");
        assertThatThrownBy(() -> JobRef.parseList("7_4000000,".repeat(6000))).hasMessageContaining("limit of 32 MiB");
        assertThatThrownBy(() -> Size.parse("1." + "5".repeat(1_000_000), 1)).hasMessageContaining("limit of 100");
    }

    @Test
    void theLargestMachinesAndArraysAreWithinTheLimits() {
        assertThat(HostList.expand("x[1000-1199]c[0-7]s[0-7]b[0-1]n[0-3]")).hasSize(102_400);
        assertThat(TaskSet.parse("0-4000000").cardinality()).isEqualTo(4_000_001);
        assertThat(JobRef.parseList("7_99999,".repeat(2000))).hasSize(2000);
    }

    @Test
    void usualSizesAreReadAsExactlyAsAnyOther() {
        for (String size : List.of("0K", "1.50G", "62.50G", "999999999G", "0.0004K", "0.0005K", "1.2345678M", "007M")) {
            // A space takes it off the short way.
            assertThat(Size.parse(size, 1)).as(size).isEqualTo(Size.parse(" " + size, 1));
        }
        for (String damaged : List.of("G", ".5G", "5.G", "1.2.3G", "-1G")) {
            assertThatThrownBy(() -> Size.parse(damaged, 1)).as(damaged).isInstanceOf(IllegalArgumentException.class);
        }
    }
}
