package weir.deploy.cli;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import weir.connectors.runtime.command.Failure;
import weir.connectors.runtime.text.Json;
import weir.connectors.runtime.text.PlainText;
import weir.deploy.cli.client.ServiceClient;
import weir.deploy.cli.protocol.RequestTarget;

/** Deals with input that could not be read. */
@Command(name = "rejected", description = "List input that could not be read, print it, retry it or discard it.")
public final class RejectedCommand implements Callable<Integer> {
    private static final String PATH = "/api/v1/rejected";

    @Mixin
    private ServiceClient client;

    @Parameters(
            index = "0",
            arity = "0..1",
            paramLabel = "ACTION",
            description = "list (the default), show, retry or discard.")
    private String action = "list";

    @Parameters(index = "1..*", paramLabel = "ID", description = "From the list. retry and discard also take 'all'.")
    private List<String> ids = new ArrayList<>();

    @Option(names = "--json", description = "Print the list as JSON.")
    private boolean json;

    @Override
    public Integer call() {
        if (action.equals("list") && ids.isEmpty()) {
            client.print(client.adminGet(RequestTarget.of(PATH).with("format", json ? null : "text")));
            return 0;
        }
        if (action.equals("show") && ids.size() == 1 && !ids.contains("all")) {
            client.print(client.adminGet(RequestTarget.of(PATH + "/" + RequestTarget.encode(ids.get(0)))));
            return 0;
        }
        if ((action.equals("retry") || action.equals("discard")) && !ids.isEmpty()) {
            return report(Json.read(client.text(
                    client.post(RequestTarget.of(PATH + "/" + action).with("ids", ids)))));
        }
        throw Failure.usage("write 'weir rejected' with list, show ID, retry ID... or discard ID...");
    }

    private int report(JsonNode answer) {
        int exitCode = 0;
        for (JsonNode outcome : answer.path("outcomes")) {
            boolean done = outcome.path("done").asBoolean();
            client.terminal()
                    .out()
                    .println("id " + outcome.path("id")
                            + (done ? " " : " stays rejected: ")
                            + PlainText.line(outcome.path("detail").asText()));
            exitCode = done ? exitCode : 1;
        }
        return exitCode;
    }
}
