package weir.deploy.api.waste;

import java.util.Locale;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import weir.streams.views.waste.Waste;

/** The figures of a row. The constant's name is the one in CSV and JSON. */
enum WasteColumn {
    GPU_HOURS("GPU-hours", "held", waste -> waste.gpus().held()),
    IDLE_GPU_HOURS("", "idle", waste -> idle(waste.gpus())),
    UNUSED_GPU_HOURS("", "unused", waste -> waste.gpus().isUnknown() ? null : waste.unusedGpuHours()),
    UNRATED_GPU_HOURS("", "unrated", waste -> waste.gpus().unrated()),
    CORE_HOURS("Core-hours", "held", waste -> waste.cores().held()),
    IDLE_CORE_HOURS("", "idle", waste -> idle(waste.cores())),
    UNRATED_CORE_HOURS("", "unrated", waste -> waste.cores().unrated()),
    GB_HOURS("GB-hours", "held", waste -> waste.memory().held()),
    IDLE_GB_HOURS("", "idle", waste -> idle(waste.memory())),
    UNRATED_GB_HOURS("", "unrated", waste -> waste.memory().unrated());

    private final String resource;
    private final String title;

    @SuppressWarnings("ImmutableEnumChecker")
    private final Function<Waste, @Nullable Double> figure;

    WasteColumn(String resource, String title, Function<Waste, @Nullable Double> figure) {
        this.resource = resource;
        this.title = title;
        this.figure = figure;
    }

    /** Empty but for the first column of each resource. */
    String resource() {
        return resource;
    }

    String title() {
        return title;
    }

    /** In hours, to six places. Null if none of the hours is rated. */
    @Nullable
    Double of(Waste waste) {
        Double hours = figure.apply(waste);
        return hours == null ? null : Double.valueOf(Math.rint(hours * 1e6) / 1e6);
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }

    private static @Nullable Double idle(Waste.Hours hours) {
        return hours.isUnknown() ? null : Double.valueOf(hours.idle());
    }
}
