package weir.streams.views.usage;

/** Rounds epoch seconds to the whole hours of UTC, in which usage is kept. */
public final class Hours {
    static final long SECONDS = 3600;

    private Hours() {}

    public static long down(long time) {
        return Math.floorDiv(time, SECONDS) * SECONDS;
    }

    public static long up(long time) {
        return down(time + SECONDS - 1);
    }
}
