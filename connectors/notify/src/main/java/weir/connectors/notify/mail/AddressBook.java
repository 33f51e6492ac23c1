package weir.connectors.notify.mail;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import weir.connectors.runtime.host.ChildProcess;
import weir.connectors.runtime.text.PlainText;

/** Turns what a user wrote into an address that the site allows. Thread-safe. */
public final class AddressBook {
    private static final Duration LOOK_UP_LIMIT = Duration.ofSeconds(10);

    private final String defaultDomain;
    private final List<String> lookUpCommand;
    private final List<String> allowedDomains;
    private final Cache<String, String> known = Caffeine.newBuilder()
            .maximumSize(10_000)
            .expireAfterWrite(Duration.ofMinutes(10))
            .build();

    /**
     * @param lookUpCommand gets a user name as its last argument and prints the address; empty for none
     * @param allowedDomains in lower case, each with its subdomains; empty allows all
     */
    public AddressBook(String defaultDomain, List<String> lookUpCommand, List<String> allowedDomains) {
        this.defaultDomain = defaultDomain;
        this.lookUpCommand = List.copyOf(lookUpCommand);
        this.allowedDomains = List.copyOf(allowedDomains);
    }

    /** Why no mail may go to this entry, as far as that shows without a look-up. */
    Optional<String> objection(String entry) {
        if (Recipients.isUserName(entry)) {
            return Optional.empty();
        }
        if (!Recipients.isAddress(entry)) {
            return Optional.of(
                    entry.isEmpty()
                            ? "--mail-user is empty"
                            : "\"" + entry + "\" is neither a mail address nor a user name");
        }
        String domain = Recipients.domain(entry);
        boolean allowed = allowedDomains.isEmpty()
                || allowedDomains.stream().anyMatch(it -> domain.equals(it) || domain.endsWith("." + it));
        return allowed ? Optional.empty() : Optional.of("the domain " + domain + " is not in mail.allowed-domains");
    }

    /**
     * @param entry one without an {@link #objection}
     * @throws IOException if the look-up command failed, which may pass
     */
    String address(String entry) throws IOException {
        if (!Recipients.isUserName(entry)) {
            return entry;
        }
        String address = lookUpCommand.isEmpty() ? "" : known.getIfPresent(entry);
        if (address == null) {
            address = lookUp(entry);
            known.put(entry, address);
        }
        return address.isEmpty() ? entry + "@" + defaultDomain : address;
    }

    private String lookUp(String name) throws IOException {
        var command = new ArrayList<>(lookUpCommand);
        command.add(name);
        try (var child = ChildProcess.start(new ProcessBuilder(command))) {
            int status = child.awaitUninterruptibly(LOOK_UP_LIMIT);
            String errors = child.errors();
            // Exit 1 in silence is how grep and its kin say "not found".
            if (status != 0 && (status != 1 || !errors.isEmpty())) {
                throw new IOException("mail.lookup-command exited " + status + (errors.isEmpty() ? "" : ": " + errors));
            }
            String address = child.output().lines().findFirst().orElse("").strip();
            if (!address.isEmpty() && !Recipients.isAddress(address)) {
                throw new IOException(
                        "mail.lookup-command printed \"" + PlainText.line(address) + "\", which is not an address");
            }
            return address;
        }
    }
}
