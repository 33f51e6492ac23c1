package weir.streams.views.alerts;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import weir.schemas.avro.Run;
import weir.streams.views.waste.RunCurves;

/** Where the curves of running jobs' GPUs come from. */
public interface GpuSampler {
    /** By run key, the curves of as much of the time between two epoch seconds as each run has lasted. */
    Map<String, RunCurves> curves(List<Run> runs, long from, long to, long step)
            throws IOException, InterruptedException;
}
