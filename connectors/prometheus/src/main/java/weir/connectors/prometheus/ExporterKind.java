package weir.connectors.prometheus;

import java.util.Locale;

/** A family of series that tells what jobs use. Where several have a figure, the first counts. */
public enum ExporterKind {
    JOBSTATS,
    DCGM,
    CEEMS;

    /** As in the configuration. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
