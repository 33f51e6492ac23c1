package weir.deploy.standins;

import com.google.common.base.Splitter;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.api.http.ApiException;
import weir.deploy.standins.call.Answer;

/**
 * What the script in deploy/stand-ins sends, and the forms in which it reads a reply. Both suit a shell.
 *
 * @param facts what the script found out, by names in lower case
 */
record CallText(Map<String, String> facts, Map<String, String> environment, List<String> arguments) {
    private static final int LONGEST_DETAIL = 300;

    static CallText parse(String body) {
        List<String> fields = Splitter.on('\0').splitToList(body);
        int divider = fields.indexOf("--");
        if (divider < 0 || !body.endsWith("\0")) {
            throw ApiException.badRequest("send NAME=VALUE fields, then --, then the arguments, with a NUL after each");
        }
        var facts = new HashMap<String, String>();
        var environment = new HashMap<String, String>();
        for (String field : fields.subList(0, divider)) {
            int equals = field.indexOf('=');
            if (equals < 1) {
                throw ApiException.badRequest("a field before -- is not NAME=VALUE");
            }
            (Character.isUpperCase(field.charAt(0)) ? environment : facts)
                    .put(field.substring(0, equals), field.substring(equals + 1));
        }
        return new CallText(facts, environment, fields.subList(divider + 1, fields.size() - 1));
    }

    Optional<String> fact(String name) {
        return Optional.ofNullable(facts.get(name)).filter(value -> !value.isEmpty());
    }

    static String reply(Answer.HandedOver why) {
        return "handed-over " + why.reason().label() + ": " + PlainText.excerpt(why.detail(), LONGEST_DETAIL) + "\n";
    }

    /** The errors are on one line, as {@code printf %b} reads them. */
    static String reply(Answer.Printed answer, boolean onTrial) {
        return (onTrial ? "trial " : "answered ") + answer.exitCode() + "\n"
                + answer.errors().replace("\\", "\\\\").replace("\n", "\\n") + "\n" + answer.output() + "\n.end.";
    }
}
