package weir.deploy.server.demo;

import static java.util.Objects.requireNonNull;

import java.io.IOException;
import java.io.InputStream;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.zip.GZIPInputStream;
import weir.connectors.relay.dbd.CaptureReader;
import weir.connectors.relay.dbd.DbdNames;
import weir.connectors.slurm.accounting.JobWithSteps;
import weir.connectors.slurm.accounting.SacctFile;
import weir.connectors.slurm.spool.Call;
import weir.connectors.slurm.spool.RecordedCalls;
import weir.schemas.avro.AccountingRow;
import weir.schemas.avro.Event;

/**
 * Two small clusters that ran Slurm 25.11.7.
 *
 * @param calls every EpilogSlurmctld and MailProg call of the first, in order
 * @param rows what its sacct said afterwards
 * @param flood all that the second's slurmctld told slurmdbd while a throttled array's tasks were being requeued
 */
record DemoRecording(List<Call> calls, List<JobWithSteps> rows, List<Event> flood) {
    static final String CLUSTER = "demo";
    static final String FLOOD_CLUSTER = "flood";

    static DemoRecording load() throws IOException {
        var calls = new ArrayList<>(RecordedCalls.read(open("epilog.jsonl")));
        calls.addAll(RecordedCalls.read(open("mailprog.jsonl")));
        calls.sort(Comparator.comparing(Call::time));
        var flood = new ArrayList<Event>();
        try (var sacct = open("sacct.psv");
                var wire = open("flood.dbdcap")) {
            var rows = SacctFile.events(sacct, CLUSTER, ZoneOffset.UTC).stream()
                    .map(event -> new JobWithSteps(CLUSTER, event.getJobId(), (AccountingRow) event.getBody()))
                    .toList();
            new CaptureReader(FLOOD_CLUSTER, DbdNames.NONE, flood::add, fault -> {
                        throw new IllegalStateException("the demo's recording is damaged: " + fault);
                    })
                    .read(wire);
            return new DemoRecording(calls, rows, flood);
        }
    }

    private static InputStream open(String name) throws IOException {
        return new GZIPInputStream(requireNonNull(DemoRecording.class.getResourceAsStream(name + ".gz"), name));
    }
}
