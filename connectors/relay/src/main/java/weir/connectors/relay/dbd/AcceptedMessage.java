package weir.connectors.relay.dbd;

/**
 * A message that slurmdbd accepted, or a list of names that it gave, with what only its connection knew.
 *
 * @param stamp when it was sent, in epoch microseconds
 * @param sequence orders messages of one stamp
 */
public record AcceptedMessage(String cluster, long stamp, long sequence, Message message) {}
