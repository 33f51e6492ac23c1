package weir.connectors.log;

/** Where Kafka stored a record. */
public record Position(int partition, long offset) {}
