package weir.deploy.api.ingest;

import java.io.IOException;
import java.io.InputStream;
import java.util.HashSet;
import java.util.Set;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.connectors.slurm.accounting.SacctFile;

/** Saved output of sacct -P. */
public final class SacctFormat implements FileFormat {
    private final boolean keepsSubmitLines;

    public SacctFormat(boolean keepsSubmitLines) {
        this.keepsSubmitLines = keepsSubmitLines;
    }

    @Override
    public String name() {
        return "sacct output";
    }

    @Override
    public boolean recognises(byte[] head) {
        return SacctFile.recognises(head);
    }

    @Override
    public void read(InputStream in, Upload upload) throws IOException {
        String named = upload.namedCluster();
        Set<String> renamed = new HashSet<>();
        SacctFile.read(in, upload::cluster, upload.zone(), new SacctFile.Sink() {
            @Override
            public void row(JobWithSteps row) {
                if (named != null && renamed.add(row.cluster()) && renamed.size() > 1) {
                    throw new Upload.Unusable(
                            "the file holds several clusters, whose job ids would collide; leave out --cluster");
                }
                (named == null ? row : new JobWithSteps(named, row.jobId(), row.row()))
                        .eventsOfFile()
                        .forEach(upload::append);
                upload.count("run", 1);
                upload.count("step", row.row().getSteps().size());
            }

            @Override
            public void problem(long line, String reason) {
                upload.problem("line " + line, reason);
            }

            @Override
            public void note(long line, String text) {
                upload.note("line " + line, text);
            }

            @Override
            public boolean keepsSubmitLines() {
                return keepsSubmitLines;
            }
        });
    }
}
