package weir.deploy.api.ingest;

import java.io.IOException;
import java.io.InputStream;

/** A kind of file that {@code weir ingest} loads. */
public interface FileFormat {
    /** For people, such as "sacct output". */
    String name();

    /** @param head the first bytes, unpacked */
    boolean recognises(byte[] head);

    /**
     * Hands the upload all that can be read, and a problem for each part that cannot.
     *
     * @throws IOException if the rest of the file cannot be read; what came before is kept
     */
    void read(InputStream in, Upload upload) throws IOException;
}
