package weir.deploy.server.demo.madeup;

import java.util.List;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import weir.deploy.server.demo.madeup.JobKind.Request;

record MadeUpNode(String name, String partition, int cpus, int memoryGib, int gpus) {
    static final List<MadeUpNode> ALL = Stream.concat(
                    IntStream.rangeClosed(1, 8).mapToObj(number -> new MadeUpNode("c0" + number, "cpu", 32, 128, 0)),
                    IntStream.rangeClosed(1, 4).mapToObj(number -> new MadeUpNode("g0" + number, "gpu", 32, 256, 4)))
            .toList();

    boolean fits(Request request, List<MadeUpJob> unfinished) {
        return partition.equals(request.partition())
                && held(unfinished, Request::cpus) + request.cpus() <= cpus
                && held(unfinished, Request::memoryGib) + request.memoryGib() <= memoryGib
                && held(unfinished, Request::gpus) + request.gpus() <= gpus;
    }

    int held(List<MadeUpJob> unfinished, ToIntFunction<Request> resource) {
        int sum = 0;
        for (MadeUpJob job : unfinished) {
            sum += job.nodes().contains(name) ? resource.applyAsInt(job.kind().request()) : 0;
        }
        return sum;
    }
}
