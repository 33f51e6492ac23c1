package weir.streams.views.alerts;

import java.util.Locale;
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
    public String key() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    @Override
    public boolean numeric() {
        return true;
    }
}
