package weir.streams.views.alerts;

import weir.connectors.runtime.text.Words;
import weir.streams.views.report.RuleFact;

/** What a periodic rule can test of all of one user's runs that it counts. docs/waste-rules.md describes each. */
enum TotalFact implements RuleFact {
    JOBS,
    HOURS,
    UNUSED_HOURS,
    USED,
    MEAN_USED,
    MEDIAN_USED,
    SHARE,
    RANK,
    UNUSED_RANK;

    @Override
    public boolean numeric() {
        return true;
    }

    /** From 100 on, as a whole number with thousands separators. */
    @Override
    public String format(double value) {
        return value >= 100 ? Words.number(Math.round(value)) : RuleFact.super.format(value);
    }
}
