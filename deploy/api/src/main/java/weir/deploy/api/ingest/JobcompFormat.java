package weir.deploy.api.ingest;

import java.io.IOException;
import java.io.InputStream;
import weir.connectors.slurm.jobcomp.JobcompFile;
import weir.connectors.slurm.jobcomp.JobcompRecords;
import weir.connectors.slurm.jobcomp.JobcompSettings;

/** Records of Slurm's jobcomp/kafka. */
public record JobcompFormat(JobcompSettings settings) implements FileFormat {

    @Override
    public String name() {
        return "jobcomp records";
    }

    @Override
    public boolean recognises(byte[] head) {
        return JobcompFile.recognises(head);
    }

    @Override
    public void read(InputStream in, Upload upload) throws IOException {
        // Slurm writes these times in UTC, wherever the user who loads them sits.
        var usual = settings.records(upload.namedCluster());
        var zone = upload.namedZone();
        var records = zone == null ? usual : new JobcompRecords(zone, usual.forcedCluster(), usual.defaultCluster());
        new JobcompFile(
                        records,
                        event -> {
                            upload.append(event);
                            upload.count("record", 1);
                        },
                        fault -> upload.problem("line " + fault.line(), fault.reason()))
                .read(in);
    }
}
