package weir.deploy.report;

import weir.connectors.report.Report;
import weir.schemas.avro.Run;

/** A report with the run that it was made from. If that still runs, it carries the summary of its time so far. */
public record View(Run run, Report report) {}
