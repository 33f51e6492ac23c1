package weir.connectors.runtime.pace;

/**
 * How far one reader has come in one topic, in offsets over all partitions.
 *
 * @param name for people, such as "the ledger"
 */
public record Stage(String name, String topic, long done, long left) {}
