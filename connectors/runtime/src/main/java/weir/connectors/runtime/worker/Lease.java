package weir.connectors.runtime.worker;

/**
 * Held by one instance at a time: the one to which Kafka has given a topic of one partition. It moves when its holder
 * stops, or has been silent for the consumer's session timeout.
 */
public final class Lease {
    private boolean held;

    public synchronized boolean isHeld() {
        return held;
    }

    /** Waits until this instance holds it. */
    public synchronized void await() throws InterruptedException {
        while (!held) {
            wait();
        }
    }

    synchronized void set(boolean nowHeld) {
        held = nowHeld;
        notifyAll();
    }
}
