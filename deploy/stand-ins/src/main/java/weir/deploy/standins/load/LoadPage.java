package weir.deploy.standins.load;

import static java.util.stream.Collectors.joining;

import com.google.common.base.Strings;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import weir.deploy.api.layout.Formats;
import weir.deploy.api.layout.PageTable;
import weir.deploy.api.layout.PageVisit;

/** {@code /load}: the stand-ins' calls beside slurmctld's RPCs, and what the trial has found. */
final class LoadPage {
    private record TrialView(boolean on, String same, String different, String undecided, PageTable.View differences) {}

    private record View(
            String title,
            String since,
            boolean unused,
            String answered,
            String answeredShare,
            String handedOver,
            String rpcs,
            @Nullable TrialView trial,
            PageTable.View users,
            PageTable.View reasons,
            PageTable.View types) {}

    private LoadPage() {}

    static Object show(LoadReport report, PageVisit visit) {
        long calls = report.answered() + report.handedOver();
        return new View(
                "Who loads Slurm",
                visit.formats().time(report.since()),
                calls == 0,
                Formats.count(report.answered()),
                calls == 0 ? "no calls yet" : 100 * report.answered() / calls + "% of the calls",
                Formats.count(report.handedOver()),
                Formats.count(report.rpcs()),
                trial(report.trial(), visit),
                visit.show(users(), report.users()),
                visit.show(reasons(), report.reasons()),
                visit.show(types(), report.rpcTypes()));
    }

    private static PageTable<LoadReport.User> users() {
        return new PageTable<LoadReport.User>("users", "Calls and RPCs by user")
                .text("user", "User", LoadReport.User::user)
                .count("answered", "Answered", LoadReport.User::answered)
                .count("handed_over", "Handed over", LoadReport.User::handedOver)
                .text("reasons", "Why", user -> largestFirst(user.reasons()))
                .count("rpcs", "RPCs", LoadReport.User::rpcs)
                .hours("rpc_seconds", "RPC seconds", LoadReport.User::rpcSeconds)
                .whenEmpty("Nobody has called a stand-in, and sdiag has named no user.");
    }

    private static PageTable<LoadReport.Cause> reasons() {
        return new PageTable<LoadReport.Cause>("reasons", "Why calls were handed over")
                .secondary()
                .text("command", "Command", LoadReport.Cause::command)
                .text("reason", "Reason", LoadReport.Cause::reason)
                .count("calls", "Calls", LoadReport.Cause::calls)
                .text("latest", "Latest cause", LoadReport.Cause::latest)
                .whenEmpty("No call has been handed over.");
    }

    private static PageTable<LoadReport.RpcType> types() {
        return new PageTable<LoadReport.RpcType>("types", "RPCs by type")
                .secondary()
                .text("type", "Type", LoadReport.RpcType::type)
                .count("rpcs", "RPCs", LoadReport.RpcType::rpcs)
                .hours("seconds", "Seconds", LoadReport.RpcType::seconds)
                .whenEmpty("Weir has no recent answer from sdiag.");
    }

    private static @Nullable TrialView trial(LoadReport.Trial trial, PageVisit visit) {
        if (!trial.on() && trial.same() + trial.different() + trial.undecided() == 0) {
            return null;
        }
        var differences = new PageTable<Trials.Difference>("differences", "Answers that differed")
                .secondary()
                .text("call", "Call", Trials.Difference::call)
                .note(Trials.Difference::user)
                .time("time", "When", Trials.Difference::time)
                .count("line", "Line", each -> each.line() == 0 ? null : each.line())
                .text("weir", "Weir", each -> withVisibleSpaces(each.weir()))
                .text("slurm", "The real command", each -> withVisibleSpaces(each.slurm()))
                .whenEmpty("No answer has differed.");
        return new TrialView(
                trial.on(),
                Formats.count(trial.same()),
                Formats.count(trial.different()),
                Formats.count(trial.undecided()),
                visit.show(differences, trial.differences()));
    }

    /** Padding is often all that differs, and a browser would drop it. */
    private static String withVisibleSpaces(String line) {
        return line.replaceAll("^ | $| (?= )|(?<= ) ", "·");
    }

    private static @Nullable String largestFirst(Map<String, Long> reasons) {
        return Strings.emptyToNull(reasons.entrySet().stream()
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .map(reason -> reason.getKey() + " " + Formats.count(reason.getValue()))
                .collect(joining(", ")));
    }
}
