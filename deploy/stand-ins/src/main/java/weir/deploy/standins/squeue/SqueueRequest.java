package weir.deploy.standins.squeue;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Splitter;
import java.util.List;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;

/**
 * What squeue makes of its arguments and variables. Like the poll's, its text has one character for each byte.
 *
 * @param isLong with {@code --long}, which also prints the date
 * @param showsHidden whether slurmctld is asked for the jobs of hidden partitions too
 * @param hasWholeTaskLists with SLURM_BITSTR_LEN=0
 */
record SqueueRequest(
        SqueueLayout layout,
        SqueueFilters filters,
        SqueueOrder order,
        boolean hasHeader,
        boolean isLong,
        boolean namesCluster,
        boolean showsHidden,
        boolean expandsArrays,
        boolean hasWholeTaskLists,
        boolean convertsUnits,
        boolean isOnlyState) {

    static String bytes(String text) {
        return new String(text.getBytes(UTF_8), ISO_8859_1);
    }

    /** The reverse of {@link #bytes}. The route hands over an answer with bytes that are not UTF-8. */
    static String text(String bytes) {
        return new String(bytes.getBytes(ISO_8859_1), UTF_8);
    }

    /** A list that is given but empty matches no job, unlike one that is not given. */
    static List<String> list(String text) {
        List<String> values = Splitter.on(',').omitEmptyStrings().splitToList(text);
        if (values.isEmpty()) {
            throw new HandOver(Reason.OPTION, "a list is empty");
        }
        return values;
    }
}
