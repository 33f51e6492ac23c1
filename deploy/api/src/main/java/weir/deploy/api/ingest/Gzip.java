package weir.deploy.api.ingest;

import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;

/** Unpacks an upload. */
final class Gzip {
    private static final int BUFFER_BYTES = 1 << 16;

    private Gzip() {}

    /** Java looks for a further member, as cat makes, only if bytes are available at once. From a socket they may not be. */
    static InputStream open(InputStream packed) throws IOException {
        var hopeful = new FilterInputStream(packed) {
            @Override
            public int available() throws IOException {
                return Math.max(1, super.available());
            }
        };
        return new GZIPInputStream(hopeful, BUFFER_BYTES);
    }
}
