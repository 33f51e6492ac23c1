package weir.connectors.notify.webhook;

import static java.util.stream.Collectors.toUnmodifiableSet;

import java.net.URI;
import java.net.URISyntaxException;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import weir.connectors.runtime.config.Config;
import weir.connectors.runtime.config.Setting;
import weir.connectors.runtime.config.Values;
import weir.connectors.runtime.retry.Rate;
import weir.connectors.runtime.text.Secrets;
import weir.schemas.avro.MailType;

/** The administrator's webhooks. */
public record WebhookSettings(Map<String, Webhook> webhooks, Rate rate, Duration timeout) {
    private static final List<String> FIELDS = List.of("url", "format", "secret", "types", "users", "accounts");

    private static final Setting<Map<String, Webhook>> WEBHOOKS = Setting.properties(
                    "webhooks",
                    "Under a name each: `url`, `format` (`json` or `slack`), `secret`, and the filters `types`, `users` and `accounts`.")
            .map(WebhookSettings::parse);
    private static final Setting<Rate> RATE =
            Setting.rate("webhook.rate", "10/s", "The most posts to make, over all webhooks.");
    private static final Setting<Duration> TIMEOUT =
            Setting.aboveZero("webhook.timeout", "10s", "How long to wait for a webhook's answer.");

    public static final List<Setting<?>> ALL = List.of(WEBHOOKS, RATE, TIMEOUT);

    public static WebhookSettings read(Config config) {
        return new WebhookSettings(config.get(WEBHOOKS), config.get(RATE), config.get(TIMEOUT));
    }

    /** Reads a mail type as users write it, such as time-limit-90. */
    public static MailType mailType(String word) {
        List<String> words = Arrays.stream(MailType.values())
                .map(type -> type.name().toLowerCase(Locale.ROOT).replace('_', '-'))
                .toList();
        return MailType.values()[
                words.indexOf(Values.choice(word.toLowerCase(Locale.ROOT).replace('_', '-'), words))];
    }

    private static Map<String, Webhook> parse(Map<String, String> properties) {
        var fields = new TreeMap<String, Map<String, String>>();
        properties.forEach((key, value) -> {
            String[] path = key.split("\\.", 2);
            if (path.length < 2 || !path[0].matches("[\\w-]+") || !FIELDS.contains(path[1])) {
                throw new IllegalArgumentException(
                        "\"" + key + "\" is not known; write NAME." + String.join(", NAME.", FIELDS));
            }
            fields.computeIfAbsent(path[0], name -> new TreeMap<>()).put(path[1], value);
        });
        var webhooks = new TreeMap<String, Webhook>();
        fields.forEach((name, values) -> {
            try {
                webhooks.put(name, webhook(name, values));
            } catch (IllegalArgumentException e) {
                throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
            }
        });
        return webhooks;
    }

    private static Webhook webhook(String name, Map<String, String> values) {
        URI url = url(values.getOrDefault("url", ""));
        boolean slack = Values.choice(values.getOrDefault("format", "json"), List.of("json", "slack"))
                .equals("slack");
        String secret = values.getOrDefault("secret", "");
        if (!slack && secret.isEmpty()) {
            throw new IllegalArgumentException("JSON posts are signed, so give a secret or a secret-file");
        }
        return new Webhook(
                name,
                url,
                slack ? Webhook.Format.SLACK : Webhook.Format.JSON,
                secret.isEmpty() ? null : new Signer(secret),
                set(values, "types").stream().map(WebhookSettings::mailType).collect(toUnmodifiableSet()),
                set(values, "users"),
                set(values, "accounts"));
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
