package weir.streams.views.report;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import weir.schemas.avro.Run;
import weir.streams.views.index.SampleRuns;

class OutputPathsTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            slurm-%A_%a.out   | /home/ada/slurm-100_12.out
            /scratch/%u/%x.%j | /scratch/ada/align.112
            %5j-%3a-%b        | /home/ada/00112-012-2
            %99j              | /home/ada/0000000112
            %N.%n.%t.%s       | /home/ada/c03.0.0.batch
            100%%j.%q%        | /home/ada/100%j.%q%
            as\\%j-%x         | /home/ada/as%j-%x
            """)
    void expandsAsSbatchDoes(String pattern, String path) {
        var run = task(100, 12).setNodeList("c[03-04]").build();

        assertThat(new OutputPaths(run, false).expand(pattern)).isEqualTo(path);
    }

    @Test
    void wholeArrayKeepsWhatDiffersFromTaskToTask() {
        assertThat(new OutputPaths(task(100, 12).build(), true).expand("%x-%A_%a.%j"))
                .isEqualTo("/home/ada/align-100_%a.%j");
    }

    @Test
    void nameIsNotExpandedInItsTurn() {
        assertThat(new OutputPaths(completed(7).setJobName("%j $1").build(), false).expand("%x"))
                .isEqualTo("/home/ada/%j $1");
    }

    private static Run.Builder completed(long jobId) {
        return SampleRuns.completed(jobId, 1000, 2000)
                .setJobName("align")
                .setUserName("ada")
                .setWorkDir("/home/ada");
    }

    private static Run.Builder task(long arrayJobId, long task) {
        return SampleRuns.task(completed(arrayJobId + task), arrayJobId, task);
    }
}
