package weir.connectors.relay.dbd;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.List;
import weir.connectors.relay.dbd.CaptureFrames.Frame;
import weir.schemas.testing.Captures;

/** The recorded connections, frame by frame. */
public final class Recordings {
    public static final String MIXED = "slurm-25.11/mixed/wire.dbdcap.gz";
    public static final String OUTAGE = "slurm-25.11/outage/wire.dbdcap.gz";
    public static final String OLD = "slurm-22.05/dbd/controller.bin";

    private Recordings() {}

    public static List<Frame> frames(String name) {
        try (var in = Captures.open(name)) {
            var capture = new CaptureFrames(in);
            var frames = new ArrayList<Frame>();
            for (var frame = capture.next(); frame != null; frame = capture.next()) {
                frames.add(frame);
            }
            return frames;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }
}
