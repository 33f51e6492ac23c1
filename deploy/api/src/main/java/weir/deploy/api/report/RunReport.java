package weir.deploy.api.report;

import weir.schemas.avro.Run;
import weir.streams.views.report.Report;

/** A report with the run that it was made from. If that still runs, it carries the summary of its time so far. */
public record RunReport(Run run, Report report) {}
