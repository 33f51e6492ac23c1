package weir.streams.topology.replay;

/**
 * How far a replay has come.
 *
 * @param left records still to be read
 * @param done all has been read, and queries or the sink show it
 */
public record ReplayProgress(long left, boolean done) {}
