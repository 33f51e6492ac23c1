package weir.deploy.mail;

import java.util.Map;
import java.util.function.Supplier;
import weir.connectors.mail.Composer;
import weir.connectors.outbox.OutboxWorker;

/**
 * What other features may ask of mail.
 *
 * @param composer made on first use
 * @param workers by kind; empty unless this process has the workers' role
 */
public record Mailroom(Supplier<Composer> composer, Map<String, OutboxWorker> workers) {}
