package weir.deploy.standins.squeue;

import com.google.common.base.Splitter;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;

/** A command line, split as getopt_long splits it. */
record SqueueOptions(List<Given> options, List<String> operands) {
    private static final String LETTERS = "A:ahi:j::lL:n:M:O:o:p:Pq:R:rs::S:t:u:U:vVw:";
    private static final Map<String, String> NAMES = Splitter.on(' ')
            .withKeyValueSeparator('=')
            .split(
                    "accounts=A all=a array=r Format=O format=o iterate=i jobs=j long=l licenses=L cluster=M clusters=M name=n node=w"
                            + " nodes=w nodelist=w noheader=h partitions=p priority=P qos=q reservation=R sort=S steps=s states=t user=u users=u"
                            + " verbose=v version=V hide=hide local=local me=me noconvert=noconvert start=start only-job-state=only-job-state"
                            + " notme=notme federation=federation help=help sib=sib sibling=sib usage=usage json=json yaml=yaml autocomplete=autocomplete"
                            + " expand-patterns=expand-patterns array-unique=array-unique running-over=running-over running-under=running-under");

    /** @param name the letter, or else the long name */
    record Given(String name, @Nullable String value) {}

    static SqueueOptions parse(List<String> arguments) {
        var rest = new ArrayDeque<>(arguments);
        var line = new SqueueOptions(new ArrayList<>(), new ArrayList<>());
        while (!rest.isEmpty()) {
            String word = rest.remove();
            if (word.equals("--")) {
                line.operands.addAll(rest);
                break;
            } else if (word.startsWith("--")) {
                String[] halves = word.substring(2).split("=", 2);
                List<String> meant = NAMES.containsKey(halves[0])
                        ? List.of(halves[0])
                        : NAMES.keySet().stream()
                                .filter(name -> name.startsWith(halves[0]))
                                .toList();
                if (meant.stream().map(NAMES::get).distinct().count() != 1) {
                    throw unknown(word);
                }
                line.add(NAMES.getOrDefault(meant.get(0), ""), halves.length == 2 ? halves[1] : null, rest);
            } else if (word.startsWith("-") && word.length() > 1) {
                for (int at = 1; at < word.length(); at++) {
                    String letter = word.substring(at, at + 1);
                    boolean takesValue = LETTERS.contains(letter + ":");
                    line.add(letter, takesValue && at + 1 < word.length() ? word.substring(at + 1) : null, rest);
                    at = takesValue ? word.length() : at;
                }
            } else {
                line.operands.add(word);
            }
        }
        return line;
    }

    private void add(String name, @Nullable String value, ArrayDeque<String> rest) {
        boolean takesValue = name.length() == 1 && LETTERS.contains(name + ":");
        boolean takesNext = takesValue && value == null && !LETTERS.contains(name + "::");
        if ((value != null && !takesValue) || (takesNext && rest.isEmpty())) {
            throw unknown(name);
        }
        options.add(new Given(name, takesNext ? rest.remove() : value));
    }

    private static HandOver unknown(String word) {
        return new HandOver(Reason.OPTION, "Weir does not read the option " + word);
    }
}
