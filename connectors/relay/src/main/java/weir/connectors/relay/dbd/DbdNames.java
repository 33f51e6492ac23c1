package weir.connectors.relay.dbd;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The names of the numbers on the wire. */
public interface DbdNames {
    DbdNames NONE = (cluster, kind, id) -> null;

    enum Kind {
        TRES,
        QOS,
        USERS,
        GROUPS;

        /** As in the topic cluster-facts. */
        public String label() {
            return name().toLowerCase(Locale.ROOT);
        }
    }

    /** The content of a GOT_TRES or GOT_QOS reply. */
    record Listing(Kind kind, Map<String, String> namesById) {
        public static Listing of(Message reply) {
            var names = new HashMap<String, String>();
            var kind = reply.type() == MessageType.GOT_TRES ? Kind.TRES : Kind.QOS;
            for (var item : reply.fields().records(kind.label())) {
                String name = item.text("name");
                if (kind == Kind.TRES) {
                    name = name == null || name.isEmpty() ? item.text("type") : item.text("type") + "/" + name;
                }
                if (name != null) {
                    names.put(String.valueOf(item.number("id")), name);
                }
            }
            return new Listing(kind, names);
        }
    }

    @Nullable
    String of(String cluster, Kind kind, String id);
}
