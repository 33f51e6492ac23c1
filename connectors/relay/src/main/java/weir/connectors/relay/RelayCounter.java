package weir.connectors.relay;

import java.util.Locale;

/** What the relay counts, from its start. */
public enum RelayCounter {
    CONNECTIONS("connections", "Connections that the relay accepted"),
    OPAQUE_CONNECTIONS("opaque_connections", "Connections passed on unread: TLS, an unknown version or a refusal"),
    UPSTREAM_FAILURES("upstream_failures", "Connections closed because slurmdbd could not be reached"),
    FORWARDED("forwarded_messages", "Job, step and batched messages that went on to slurmdbd"),
    ANSWERED("answered_messages", "Redundant job starts that the relay answered itself"),
    UNREAD("unread_messages", "Messages or batches that went on to slurmdbd without being understood"),
    SPOOLED("spooled_messages", "Messages written to the spool"),
    UNSPOOLED("unspooled_messages", "Accepted messages lost to Weir because the spool was full, slow or missing");

    private final String metric;
    private final String help;

    RelayCounter(String metric, String help) {
        this.metric = metric;
        this.help = help;
    }

    public String metric() {
        return "weir_relay_" + metric + "_total";
    }

    public String help() {
        return help;
    }

    String key() {
        return name().toLowerCase(Locale.ROOT);
    }
}
