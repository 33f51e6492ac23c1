package weir.streams.views.accounts;

import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Usage;

/** Someone for whom totals are made. */
public interface Viewer {
    AccountTrees accounts();

    boolean seesAll();

    /** Whether they may see what this user ran under this account. */
    boolean maySee(String cluster, @Nullable String owner, @Nullable String account);

    /** Whether they may see what anyone ran under the account, and under those below it. */
    boolean maySeeAccount(String cluster, @Nullable String account);

    default boolean maySee(Usage usage) {
        return maySee(usage.getCluster(), usage.getUserName(), usage.getAccount());
    }
}
