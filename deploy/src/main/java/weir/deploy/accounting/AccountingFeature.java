package weir.deploy.accounting;

import java.util.List;
import weir.deploy.config.Config;
import weir.deploy.config.Setting;
import weir.deploy.service.Feature;
import weir.deploy.service.Service;

/** Lookups in Slurm's accounting, the poll and the backfill. */
public final class AccountingFeature implements Feature {
    /** Whether anything answers a lookup. */
    public static boolean enabled(Config config) {
        return !AccountingSettings.source(config).equals(AccountingSettings.NONE);
    }

    @Override
    public List<Setting<?>> settings() {
        return AccountingSettings.ALL;
    }

    @Override
    public void start(Service service) {}
}
