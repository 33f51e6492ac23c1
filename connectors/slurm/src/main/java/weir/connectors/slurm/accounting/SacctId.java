package weir.connectors.slurm.accounting;

import org.jspecify.annotations.Nullable;

/** What JobID and JobIDRaw say between them: 7, 7_2, 7_[3-9%2] or 7+1, and perhaps a step. */
record SacctId(
        long jobId,
        @Nullable Long arrayJobId,
        @Nullable Long arrayTaskId,
        @Nullable String arrayTasks,
        @Nullable Long hetJobId,
        @Nullable Long hetJobOffset,
        @Nullable String step) {

    static SacctId of(SacctRow fields) {
        var raw = ValueShape.RAW_JOB_ID.pattern().matcher(String.valueOf(fields.text(SacctColumn.JOB_ID_RAW)));
        var shown = ValueShape.JOB_ID.pattern().matcher(String.valueOf(fields.text(SacctColumn.JOB_ID)));
        Long rawId = raw.matches() ? Long.valueOf(raw.group(1)) : null;
        if (!shown.matches()) {
            if (rawId == null) {
                throw new IllegalArgumentException("the row has no job id");
            }
            return new SacctId(rawId, null, null, null, null, null, raw.group(2));
        }
        long leader = Long.parseLong(shown.group(1));
        String step = shown.group(5);
        if (shown.group(2) != null) {
            if (rawId == null) {
                throw new IllegalArgumentException("array task " + shown.group()
                        + " has a job id of its own, which the file does not give; add JobIDRaw to sacct's -o");
            }
            return new SacctId(rawId, leader, Long.valueOf(shown.group(2)), "", null, null, step);
        }
        if (shown.group(3) != null) {
            return new SacctId(rawId == null ? leader : rawId, leader, null, shown.group(3), null, null, step);
        }
        if (shown.group(4) != null) {
            // Components are numbered in a row.
            long offset = Long.parseLong(shown.group(4));
            return new SacctId(rawId == null ? leader + offset : rawId, null, null, null, leader, offset, step);
        }
        return new SacctId(rawId == null ? leader : rawId, null, null, null, null, null, step);
    }
}
