package weir.deploy.ingest;

import java.io.IOException;
import java.io.InputStream;
import weir.connectors.jobcomp.JobcompFile;
import weir.connectors.jobcomp.JobcompRecords;

/** Records of Slurm's jobcomp/kafka. */
final class JobcompFormat implements FileFormat {
    @Override
    public String name() {
        return "jobcomp records";
    }

    @Override
    public boolean recognises(byte[] head) {
        return JobcompFile.recognizes(head);
    }

    @Override
    public void read(InputStream in, Upload upload) throws IOException {
        new JobcompFile(
                        new JobcompRecords(upload.zone(), upload.namedCluster(), null),
                        event -> {
                            upload.append(event);
                            upload.count("record", 1);
                        },
                        fault -> upload.problem("line " + fault.line(), fault.reason()))
                .read(in);
    }
}
