package weir.connectors.runtime.worker;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Predicate;

/** Batches that wait for their call, in order. One that fails is halved, so that a bad item ends up alone. */
public final class BatchQueue<T> {
    /** Serves one batch, or throws and serves none of it. */
    public interface Call<T> {
        void serve(List<T> batch) throws IOException, InterruptedException;
    }

    private final Deque<List<T>> waiting = new ArrayDeque<>();

    public void add(List<T> batch) {
        if (!batch.isEmpty()) {
            waiting.addLast(batch);
        }
    }

    public boolean isEmpty() {
        return waiting.isEmpty();
    }

    public int items() {
        return waiting.stream().mapToInt(List::size).sum();
    }

    public List<T> first() {
        return waiting.getFirst();
    }

    /** Halves the first batch until it holds one item. */
    public void isolateFirst() {
        while (first().size() > 1) {
            halveFirst();
        }
    }

    /**
     * A batch is halved even in an outage, because it may have been this batch that brought the service down.
     *
     * @param setAside gets an item that failed alone, and says whether it has taken it; if not, the item stays first
     */
    public void serveFirst(Call<T> call, Predicate<T> setAside) throws IOException, InterruptedException {
        try {
            call.serve(first());
            waiting.removeFirst();
        } catch (IOException e) {
            if (first().size() > 1) {
                halveFirst();
            } else if (setAside.test(first().get(0))) {
                waiting.removeFirst();
            }
            throw e;
        }
    }

    private void halveFirst() {
        List<T> batch = waiting.removeFirst();
        waiting.addFirst(batch.subList(batch.size() / 2, batch.size()));
        waiting.addFirst(batch.subList(0, batch.size() / 2));
    }
}
