package weir.connectors.notify.webhook;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import weir.connectors.notify.outbox.AlertNotices;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.http.WebClient;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.text.Causes;
import weir.connectors.runtime.text.Secrets;
import weir.connectors.runtime.tls.PemTls;
import weir.schemas.avro.MailType;

/** The administrator's webhooks. */
public record WebhookSettings(Map<String, Webhook> webhooks, Rate rate, Duration timeout) {
    private static final List<String> FIELDS =
            List.of("url", "format", "secret", "rate", "proxy", "ca", "types", "users", "accounts");

    /** Slack's limit for each webhook. */
    private static final Rate CHAT_RATE = Rate.perSecond(1);

    private static final Setting<Map<String, String>> WEBHOOKS = Setting.properties(
                    "webhooks",
                    "Under a name each: `url`, `format` (`json` or `slack`), `secret`, `rate`, `proxy`, `ca-file`, and the filters `types`, `users` and `accounts`.")
            .map(properties -> {
                // So that a mistake is reported with all the others.
                parse(properties, null, null);
                return properties;
            });
    private static final Setting<Optional<InetSocketAddress>> PROXY = Setting.optional(
            "webhook.proxy",
            "URL",
            WebhookSettings::proxy,
            "The HTTP proxy for webhooks that name none of their own, such as `http://proxy.example.org:3128`.");
    private static final Setting<Optional<SSLContext>> CA_FILE = Setting.path(
                    "webhook.ca-file",
                    "A PEM file of the authorities to trust for webhooks that name none of their own, in place of Java's.")
            .map(file -> file.map(path -> authorities(path.toString(), Values.fileContent(path.toString()))));
    private static final Setting<Rate> RATE =
            Setting.rate("webhook.rate", "10/s", "The most posts to make, over all webhooks.");
    private static final Setting<Duration> TIMEOUT =
            Setting.aboveZero("webhook.timeout", "10s", "How long to wait for a webhook's answer.");

    public static final List<Setting<?>> ALL = List.of(WEBHOOKS, RATE, TIMEOUT, PROXY, CA_FILE);

    public static WebhookSettings read(Config config) {
        return new WebhookSettings(
                parse(
                        config.get(WEBHOOKS),
                        config.get(PROXY).orElse(null),
                        config.get(CA_FILE).orElse(null)),
                config.get(RATE),
                config.get(TIMEOUT));
    }

    /** Reads a mail type as users write it, such as time-limit-90. */
    public static MailType mailType(String word) {
        return MailType.valueOf(type(word, List.of()).toUpperCase(Locale.ROOT).replace('-', '_'));
    }

    private static String type(String word, List<String> more) {
        return Values.choice(
                word.replace('_', '-'),
                Stream.concat(Arrays.stream(MailType.values()).map(Webhook::word), more.stream())
                        .toList());
    }

    private static Map<String, Webhook> parse(
            Map<String, String> properties, @Nullable InetSocketAddress proxy, @Nullable SSLContext tls) {
        var fields = new TreeMap<String, Map<String, String>>();
        properties.forEach((key, value) -> {
            String[] path = key.split("\\.", 2);
            if (path.length < 2 || !path[0].matches("[\\w-]+") || !FIELDS.contains(path[1])) {
                throw new IllegalArgumentException("\"" + key + "\" is not known; write NAME."
                        + String.join(", NAME.", FIELDS).replace(".ca,", ".ca-file,"));
            }
            fields.computeIfAbsent(path[0], name -> new TreeMap<>()).put(path[1], value);
        });
        var webhooks = new TreeMap<String, Webhook>();
        fields.forEach((name, values) -> {
            try {
                webhooks.put(name, webhook(name, values, proxy, tls));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
            }
        });
        return webhooks;
    }

    private static Webhook webhook(
            String name, Map<String, String> values, @Nullable InetSocketAddress proxy, @Nullable SSLContext tls) {
        URI url = url(values.getOrDefault("url", ""));
        boolean slack = Values.choice(values.getOrDefault("format", "json"), List.of("json", "slack"))
                .equals("slack");
        String secret = values.getOrDefault("secret", "");
        if (!slack && secret.isEmpty()) {
            throw new IllegalArgumentException("JSON posts are signed, so give a secret or a secret-file");
        }
        String rate = values.get("rate");
        Duration rest = rate != null ? Rate.parse(rate).interval() : slack ? CHAT_RATE.interval() : Duration.ZERO;
        String ownProxy = values.get("proxy");
        String ownAuthorities = values.get("ca");
        WebClient web = client(
                url,
                ownProxy == null ? proxy : ownProxy.equals("none") ? null : proxy(ownProxy),
                ownAuthorities == null ? tls : authorities("ca-file", ownAuthorities));
        return new Webhook(
                name,
                url,
                slack ? Webhook.Format.SLACK : Webhook.Format.JSON,
                secret.isEmpty() ? null : new Signer(secret),
                web,
                rest,
                set(values, "types").stream()
                        .map(word -> type(word, AlertNotices.POSTED))
                        .collect(toUnmodifiableSet()),
                set(values, "users"),
                set(values, "accounts"));
    }

    private static WebClient client(URI url, @Nullable InetSocketAddress proxy, @Nullable SSLContext tls) {
        Map<String, String> headers = Map.of("User-Agent", "weir");
        return proxy == null
                ? new WebClient(url.getHost(), headers, tls)
                : new WebClient(url.getHost(), headers, tls, proxy);
    }

    private static InetSocketAddress proxy(String text) {
        URI url = Values.url(text.contains("://") ? text : "http://" + text);
        if (!url.getScheme().equals("http") || url.getPort() < 0 || url.getUserInfo() != null) {
            throw new IllegalArgumentException("write the proxy as http://HOST:PORT; Weir cannot log in to one");
        }
        return InetSocketAddress.createUnresolved(url.getHost(), url.getPort());
    }

    private static SSLContext authorities(String file, String pem) {
        try {
            return PemTls.trustingText(file, pem);
        } catch (IOException | GeneralSecurityException e) {
            throw new IllegalArgumentException(Causes.of(e), e);
        }
    }

    /** A chat's URL is its password, so no message quotes it. */
    private static URI url(String text) {
        String mistake = "give a url that begins http:// or https://, with no user name in it";
        try {
            var url = new URI(text);
            if (!text.matches("https?://.*") || url.getHost() == null || url.getUserInfo() != null) {
                throw new IllegalArgumentException(mistake);
            }
            Secrets.hide(text);
            return url;
        } catch (URISyntaxException e) {
            throw new IllegalArgumentException(mistake);
        }
    }

    private static Set<String> set(Map<String, String> values, String field) {
        return Arrays.stream(values.getOrDefault(field, "").split(",", -1))
                .map(String::strip)
                .filter(item -> !item.isEmpty())
                .collect(toUnmodifiableSet());
    }
}
