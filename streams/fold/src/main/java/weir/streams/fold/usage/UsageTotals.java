package weir.streams.fold.usage;

import java.util.List;
import java.util.function.ObjLongConsumer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import weir.schemas.avro.Usage;

/** Arithmetic on usage records. Every figure is a whole number, so sums are exact in any order. */
public final class UsageTotals {
    private record Figure(ToLongFunction<Usage> get, ObjLongConsumer<Usage> set) {}

    private static final List<Figure> FIGURES = List.of(
            new Figure(Usage::getRunsStarted, Usage::setRunsStarted),
            new Figure(Usage::getRunSeconds, Usage::setRunSeconds),
            new Figure(Usage::getCoreSeconds, Usage::setCoreSeconds),
            new Figure(Usage::getMemoryMibSeconds, Usage::setMemoryMibSeconds),
            new Figure(Usage::getGpuSeconds, Usage::setGpuSeconds),
            new Figure(Usage::getNodeSeconds, Usage::setNodeSeconds),
            new Figure(Usage::getBillingSeconds, Usage::setBillingSeconds),
            new Figure(Usage::getCpuEfficiencyWeight, Usage::setCpuEfficiencyWeight),
            new Figure(Usage::getCpuEfficiencySum, Usage::setCpuEfficiencySum),
            new Figure(Usage::getMemoryEfficiencyWeight, Usage::setMemoryEfficiencyWeight),
            new Figure(Usage::getMemoryEfficiencySum, Usage::setMemoryEfficiencySum),
            new Figure(Usage::getTimeEfficiencyWeight, Usage::setTimeEfficiencyWeight),
            new Figure(Usage::getTimeEfficiencySum, Usage::setTimeEfficiencySum),
            new Figure(Usage::getGpuEfficiencyWeight, Usage::setGpuEfficiencyWeight),
            new Figure(Usage::getGpuEfficiencySum, Usage::setGpuEfficiencySum),
            new Figure(Usage::getMeteredCoreSeconds, Usage::setMeteredCoreSeconds),
            new Figure(Usage::getEnergyJoules, Usage::setEnergyJoules),
            new Figure(Usage::getUndividedEnergyJoules, Usage::setUndividedEnergyJoules),
            new Figure(Usage::getGpuOnlyEnergyJoules, Usage::setGpuOnlyEnergyJoules));

    private UsageTotals() {}

    /** A record with its key and no usage yet. */
    public static Usage empty(
            String cluster, long hour, @Nullable String user, @Nullable String account, @Nullable String partition) {
        var usage = new Usage();
        usage.setUsageKey(
                escape(cluster) + "/" + hour + "/" + escape(user) + "/" + escape(account) + "/" + escape(partition));
        usage.setCluster(cluster);
        usage.setHour(hour);
        usage.setUserName(known(user));
        usage.setAccount(known(account));
        usage.setPartition(known(partition));
        return usage;
    }

    /** The hour in a record's key, which is all that a tombstone has. */
    public static long hourOf(String key) {
        int from = key.indexOf('/') + 1;
        return Long.parseLong(key, from, key.indexOf('/', from), 10);
    }

    /** Changes and returns {@code total}. */
    public static Usage add(Usage total, Usage more) {
        for (var figure : FIGURES) {
            figure.set.accept(total, figure.get.applyAsLong(total) + figure.get.applyAsLong(more));
        }
        return total;
    }

    /** Changes and returns {@code total}. */
    public static Usage subtract(Usage total, Usage less) {
        for (var figure : FIGURES) {
            figure.set.accept(total, figure.get.applyAsLong(total) - figure.get.applyAsLong(less));
        }
        return total;
    }

    /** Changes and returns {@code usage}. */
    public static Usage withoutNegatives(Usage usage) {
        for (var figure : FIGURES) {
            figure.set.accept(usage, Math.max(0, figure.get.applyAsLong(usage)));
        }
        return usage;
    }

    /** The shares from one number up to another, out of {@code all}. Parts that adjoin add up to the whole. */
    public static Usage part(Usage whole, long from, long to, long all) {
        Usage part = empty(
                whole.getCluster(), whole.getHour(), whole.getUserName(), whole.getAccount(), whole.getPartition());
        for (var figure : FIGURES) {
            long amount = figure.get.applyAsLong(whole);
            long rest = amount % all;
            figure.set.accept(part, amount / all * (to - from) + rest * to / all - rest * from / all);
        }
        return part;
    }

    public static boolean isZero(Usage usage) {
        for (var figure : FIGURES) {
            if (figure.get.applyAsLong(usage) != 0) {
                return false;
            }
        }
        return true;
    }

    private static @Nullable String known(@Nullable String name) {
        return name == null || name.isEmpty() ? null : name;
    }

    private static String escape(@Nullable String name) {
        return name == null ? "" : name.replace("%", "%25").replace("/", "%2F");
    }
}
