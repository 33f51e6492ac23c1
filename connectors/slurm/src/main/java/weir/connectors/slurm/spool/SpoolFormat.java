package weir.connectors.slurm.spool;

import java.io.IOException;
import java.nio.file.Path;
import weir.connectors.runtime.log.TopicLog;

/** One kind of file in the spool. The agent calls it from one thread, oldest file first. */
public interface SpoolFormat {
    enum Outcome {
        /** All of the file has been appended. The agent deletes it once Kafka has acknowledged that. */
        DONE,
        /** Its writer has not finished. The agent asks again, and rejects the file if it is abandoned. */
        INCOMPLETE,
        /** The format is following a file that still grows. The agent asks again, and never gives up on it. */
        GROWING
    }

    /** How the names of its files end, such as {@code .call}. */
    String suffix();

    /**
     * Appends what the file says. After a crash the same file is read again, and must give the same records.
     *
     * @throws DamagedFileException to have the file rejected; what was appended before that stands
     */
    Outcome read(Path file, TopicLog log) throws IOException;
}
