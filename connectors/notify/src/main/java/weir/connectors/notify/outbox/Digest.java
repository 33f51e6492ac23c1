package weir.connectors.notify.outbox;

import java.util.List;

/** One message that stands for many, because their recipient has had enough for now. */
public record Digest(String messageId, String recipient, List<DigestEntry> entries) {}
