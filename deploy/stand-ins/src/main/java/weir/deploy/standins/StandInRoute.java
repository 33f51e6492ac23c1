package weir.deploy.standins;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.collect.Maps;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.HandlerType;
import java.time.Clock;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.eclipse.jetty.ee10.servlet.ServletContextRequest;
import weir.deploy.api.http.Access;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Caller;
import weir.deploy.api.http.RequestBody;
import weir.deploy.api.http.RequestQueue;
import weir.deploy.api.http.Resumption;
import weir.deploy.api.http.Routes;
import weir.deploy.api.http.UserNames;
import weir.deploy.standins.call.Answer;
import weir.deploy.standins.call.Invocation;
import weir.deploy.standins.call.Reason;
import weir.deploy.standins.call.SlurmSite;
import weir.deploy.standins.call.StandIn;
import weir.deploy.standins.load.CallCounts;
import weir.deploy.standins.load.Trials;

/** Takes the calls of the script in deploy/stand-ins. */
public final class StandInRoute {
    private final Map<String, StandIn> commands;
    private final SlurmSite site;
    private final Supplier<String> usualCluster;
    private final Supplier<StandInSettings> settings;
    private final CallCounts counts;
    private final Trials trials;
    private final UserNames names;
    private final Clock clock;

    /** @param usualCluster for a caller whose host names none */
    public StandInRoute(
            List<StandIn> commands,
            SlurmSite site,
            Supplier<String> usualCluster,
            Supplier<StandInSettings> settings,
            CallCounts counts,
            Trials trials,
            Clock clock) {
        this.commands = Maps.uniqueIndex(commands, StandIn::name);
        this.site = site;
        this.usualCluster = usualCluster;
        this.settings = settings;
        this.counts = counts;
        this.trials = trials;
        this.names = new UserNames(clock);
        this.clock = clock;
    }

    public void addTo(Routes routes) {
        routes.describe(StandInRoute.class);
        routes.in(RequestQueue.STAND_INS)
                .route(HandlerType.POST, "/api/v1/stand-ins/{command}", Access.USER, this::take);
    }

    private void take(Context request) {
        PendingCall pending = read(request);
        if (pending.text().fact("same").isPresent()) {
            requireTrial();
            trials.same(pending.command().name());
            return;
        }
        if (pending.text().fact("real").isPresent()) {
            requireTrial();
        }
        // By now the script may have given up, and work for it would only lengthen the queue.
        proceed(request, pending, () -> nanosLeft(request) > 0 ? pending.begin(site) : late("its turn"));
    }

    private PendingCall read(Context request) {
        StandIn command = commands.get(request.pathParam("command"));
        if (command == null) {
            throw ApiException.notFound("Weir stands in only for " + String.join(", ", commands.keySet()));
        }
        Caller caller = Caller.of(request);
        if (caller.link() != null && caller.user() == null) {
            throw ApiException.forbidden("the link in a mail opens only the job's page");
        }
        CallText text = CallText.parse(RequestBody.of(request));
        var call = new Invocation(
                text.arguments(),
                text.environment(),
                text.fact("zone").orElse(null),
                text.fact("terminal").isPresent(),
                caller,
                text.fact("cluster").map(name -> name.toLowerCase(Locale.ROOT)).orElseGet(usualCluster),
                clock.instant());
        Optional<Caller> claimed = text.fact("uid")
                .filter(uid -> caller.user() == null && caller.seesAll() && uid.matches("\\d{1,10}"))
                .map(Long::valueOf)
                .map(uid -> new Caller(false, true, names.of(uid), uid, null));
        return new PendingCall(command, text, call, claimed);
    }

    private void proceed(Context request, PendingCall pending, Supplier<Answer> step) {
        Answer taken = pending.take(step);
        Answer answer = taken instanceof Answer.Later later && nanosLeft(request) <= 0 ? late(later.awaited()) : taken;
        if (answer instanceof Answer.Later later) {
            CompletableFuture<Handler> next = later.ready()
                    .handle((value, failure) -> failure == null)
                    .completeOnTimeout(false, nanosLeft(request), TimeUnit.NANOSECONDS)
                    .thenApply(ready -> resumed -> proceed(
                            resumed,
                            pending,
                            () -> ready && nanosLeft(resumed) > 0 ? later.then().get() : late(later.awaited())));
            new Resumption(next).sendTo(request);
        } else if (pending.text().fact("real").isPresent()) {
            compare(pending, answer, pending.text().fact("real").get());
        } else {
            request.result(reply(pending, answer).getBytes(UTF_8));
        }
    }

    private String reply(PendingCall pending, Answer answer) {
        String name = pending.command().name();
        if (answer instanceof Answer.HandedOver why) {
            counts.handedOver(name, pending.user(), why);
            return CallText.reply(why);
        }
        if (!settings.get().trial() || pending.isAlone()) {
            counts.answered(name, pending.user());
            return CallText.reply((Answer.Printed) answer, false);
        }
        var onTrial = new Answer.HandedOver(Reason.TRIAL, "the stand-ins are on trial");
        counts.handedOver(name, pending.user(), onTrial);
        // To compare, the script takes the output away from the terminal, where a command may print otherwise.
        return pending.call().atTerminal() ? CallText.reply(onTrial) : CallText.reply((Answer.Printed) answer, true);
    }

    /**
     * The real command ran after Weir's first answer, so a job may have changed between them. It is a difference only if
     * this second answer differs too.
     *
     * @param real the exit code, a space, the output and a full stop
     */
    private void compare(PendingCall pending, Answer answer, String real) {
        int space = real.indexOf(' ');
        if (space < 1 || !real.endsWith(".")) {
            throw ApiException.badRequest("real must be the exit code, a space, the output and a full stop");
        }
        StandIn command = pending.command();
        if (answer instanceof Answer.Printed own) {
            trials.compare(
                    command.name(),
                    pending.user(),
                    pending.call().arguments(),
                    new Trials.Outcome(Integer.toString(own.exitCode()), command.comparable(own.output())),
                    new Trials.Outcome(
                            real.substring(0, space),
                            command.comparable(real.substring(space + 1, real.length() - 1))));
        } else {
            trials.undecided(command.name());
        }
    }

    private void requireTrial() {
        if (!settings.get().trial()) {
            throw ApiException.badRequest("the stand-ins are not on trial");
        }
    }

    private long nanosLeft(Context request) {
        long began =
                ServletContextRequest.getServletContextRequest(request.req()).getBeginNanoTime();
        return settings.get().patience().toNanos() - (System.nanoTime() - began);
    }

    private static Answer late(String awaited) {
        return new Answer.HandedOver(Reason.BEHIND, "the call waited in vain for " + awaited);
    }
}
