package weir.connectors.slurm.spool;

import java.io.IOException;

/** A spool file that no second try could read. The message is the reason shown in {@code rejected}. */
public final class DamagedFileException extends IOException {
    private static final long serialVersionUID = 1;

    public DamagedFileException(String reason) {
        super(reason);
    }
}
