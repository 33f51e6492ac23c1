package weir.deploy.api.ingest;

import java.io.IOException;
import java.io.InputStream;
import weir.connectors.relay.dbd.CaptureFrames;
import weir.connectors.relay.dbd.CaptureReader;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.slurm.spool.ClusterNames;

/** A recording of what slurmctld sent to slurmdbd. */
public record CaptureFormat(TopicLog log) implements FileFormat {

    @Override
    public String name() {
        return "a DBD capture";
    }

    @Override
    public boolean recognises(byte[] head) {
        return CaptureFrames.recognises(head);
    }

    @Override
    public void read(InputStream in, Upload upload) throws IOException {
        new CaptureReader(
                        upload.namedCluster(),
                        // Only what that cluster's relay has learned, and never this host's names.
                        new ClusterNames(log),
                        event -> {
                            try {
                                upload.append(event);
                                upload.count("message", 1);
                            } catch (IllegalArgumentException e) {
                                upload.problem("job " + event.getJobId(), String.valueOf(e.getMessage()));
                            }
                        },
                        fault -> upload.problem("byte " + fault.offset(), fault.reason()))
                .read(in);
    }
}
