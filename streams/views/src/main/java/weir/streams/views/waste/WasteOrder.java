package weir.streams.views.waste;

import java.util.Comparator;
import java.util.Locale;

/** The resource whose idle hours put a row first. Where they are equal, as without GPUs, the others decide. */
public enum WasteOrder {
    GPU,
    CPU,
    MEMORY;

    Comparator<Waste> worstFirst() {
        Comparator<Waste> gpus = Comparator.comparingDouble(
                        (Waste waste) -> waste.gpus().idle())
                .thenComparingDouble(Waste::unusedGpuHours);
        Comparator<Waste> cores =
                Comparator.comparingDouble(waste -> waste.cores().idle());
        Comparator<Waste> memory =
                Comparator.comparingDouble(waste -> waste.memory().idle());
        Comparator<Waste> first = switch (this) {
            case GPU -> gpus;
            case CPU -> cores;
            case MEMORY -> memory;
        };
        return first.thenComparing(gpus)
                .thenComparing(cores)
                .thenComparing(memory)
                .thenComparingDouble(waste -> waste.gpus().unrated())
                .thenComparingDouble(waste -> waste.cores().unrated())
                .reversed();
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
