package weir.deploy.tests.wire;

import static java.time.ZoneOffset.UTC;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.fail;
import static org.assertj.core.api.Assertions.tuple;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import weir.connectors.relay.dbd.CaptureReader;
import weir.connectors.relay.dbd.DbdNames;
import weir.connectors.relay.dbd.Recordings;
import weir.connectors.slurm.accounting.SacctFile;
import weir.connectors.slurm.jobcomp.JobcompFile;
import weir.connectors.slurm.jobcomp.JobcompRecords;
import weir.connectors.slurm.spool.RecordedCalls;
import weir.schemas.Events;
import weir.schemas.avro.DbdJobStart;
import weir.schemas.avro.Event;
import weir.schemas.avro.Run;
import weir.schemas.slurm.JobState;
import weir.schemas.testing.Captures;
import weir.streams.fold.Folded;
import weir.streams.topology.testing.Pipeline;

/** The recorded wire and jobcomp records, folded without Kafka and compared with what Slurm made of the same jobs. */
class WireFoldTest {
    private static final String[] FROM_SACCT = """
            run_key display_id db_index uid account partition qos state exit_code exit_signal cancelled_by submit_time
            eligible_time start_time end_time elapsed_seconds suspended_seconds time_limit_minutes time_limit_text
            node_list nodes cpus alloc_tres req_tres req_mem work_dir step_count""".split("\\s+");
    private static final String[] FROM_JOBCOMP = """
            run_key uid account partition qos state submit_time end_time job_name req_tres""".split("\\s+");

    @ParameterizedTest
    @CsvSource({
        "slurm-25.11/mixed/wire.dbdcap.gz, slurm-25.11/mixed/sacct.psv, demo",
        "slurm-25.11/outage/wire.dbdcap.gz, slurm-25.11/outage/sacct.psv, demo",
        "slurm-25.11/flood/wire.dbdcap.gz, slurm-25.11/flood/sacct.psv, demo",
        "slurm-25.11/flood-priority/wire.dbdcap.gz, slurm-25.11/flood-priority/sacct.psv, demo",
        "slurm-22.05/dbd/controller.bin, slurm-22.05/cli/sacct-all.psv, lab"
    })
    void theWireAloneGivesSacctsRunsAndLeavesNothingToLookUp(String capture, String sacct, String cluster)
            throws IOException {
        var truth =
                Folded.of(SacctFile.events(Captures.open(sacct), cluster, UTC)).runs();
        var ids = truth.stream().map(Run::getJobId).toList();
        var heard = Folded.of(wire(capture)).runs();

        assertThat(lines(
                        heard.stream()
                                .filter(run -> ids.contains(run.getJobId()))
                                .toList(),
                        FROM_SACCT))
                .containsExactlyInAnyOrderElementsOf(lines(truth, FROM_SACCT));
        assertThat(heard.stream().filter(run -> run.getEndTime() != null && !run.getComplete()))
                .isEmpty();
    }

    @ParameterizedTest
    @ValueSource(strings = {Recordings.MIXED, Recordings.OLD})
    void heardAtItsOwnPaceTheWireCausesNoLookup(String capture, @TempDir Path dir) throws IOException {
        try (var weir = new Pipeline(dir, true, false)) {
            var events = wire(capture);
            long first = Events.secondOf(events.get(0).getStamp());
            for (var event : events) {
                event.setImported(false);
                weir.advanceTo(Events.secondOf(event.getStamp()) - first);
                weir.hear(event);
            }
            weir.advance(Pipeline.DEADLINE);

            assertThat(weir.counted()).hasSizeGreaterThan(20);
            assertThat(weir.values(Pipeline.TOPICS.accountingRequests())).isEmpty();
        }
    }

    @Test
    void aRunRequeuedBeforeItsRecordWasSentKeepsTheStartThatSlurmLoses() throws IOException {
        var run = wire(Recordings.OLD).stream()
                .filter(event -> event.getJobId() == 5)
                .limit(4)
                .toList();
        for (var event : run) {
            if (event.getBody() instanceof DbdJobStart start) {
                start.setJobState(0x8000);
                start.setStartTime(0);
                start.setTresAllocStr(null);
            }
        }

        assertThat(Folded.of(run).onlyRun())
                .extracting(Run::getState, Run::getStartTime, Run::getCpus, Run::getComplete)
                .containsExactly("REQUEUED", 1_798_194_807L, 1L, true);
    }

    @Test
    void theLargeFloodGivesItsJobTable() throws IOException {
        var table = Captures.lines("slurm-25.11/flood-large/job_table.tsv.gz");
        var header = List.of(table.get(0).split("\t", -1));
        var expected = table.stream().skip(1).map(line -> {
            var row = line.split("\t", -1);
            var values = new ArrayList<Object>();
            for (String column : "job_db_inx id_job time_submit time_start time_end nodelist job_name".split(" ", -1)) {
                String value = row[header.indexOf(column)];
                values.add(value.equals("0") || value.equals("None assigned") ? "null" : value);
            }
            values.add(JobState.ofCode(Long.parseLong(row[header.indexOf("state")]))
                    .orElseThrow());
            return values.toString();
        });

        var runs = Folded.of(wire("slurm-25.11/flood-large/wire.dbdcap.gz")).runs();

        assertThat(runs.stream()
                        .map(run -> line(
                                run,
                                "db_index job_id submit_time start_time end_time node_list job_name state".split(" "))))
                .containsExactlyInAnyOrderElementsOf(expected.toList());
        assertThat(runs).allMatch(run -> Long.parseUnsignedLong(run.getDbIndex()) < 0);
    }

    @Test
    void aLimitThatGoesDownAndUpAgainEndsUpWhateverTheOrder() throws IOException {
        var starts = new ArrayList<>(wire(Recordings.OUTAGE).stream()
                .filter(event -> event.getJobId() == 3
                        && event.getBody() instanceof DbdJobStart start
                        && start.getJobState() == 0)
                .toList());
        assertThat(starts.stream().map(event -> ((DbdJobStart) event.getBody()).getTimelimit()))
                .containsSubsequence(20L, 10L, 20L);

        for (int turn = 0; turn < starts.size(); turn++) {
            Collections.rotate(starts, 1);
            assertThat(Folded.of(starts).onlyRun().getTimeLimitMinutes()).isEqualTo(20);
        }
    }

    @Test
    void jobcompAloneGivesTheSameEndsAsTheWire() throws IOException {
        var fromWire = Folded.of(wire(Recordings.MIXED));
        var fromJobcomp = Folded.of(jobcomp());

        assertThat(lines(fromJobcomp.runs(), FROM_JOBCOMP))
                .containsExactlyInAnyOrderElementsOf(lines(fromWire.runs(), FROM_JOBCOMP));
        assertThat(List.of(3, 4, 34))
                .map(job -> fromJobcomp.runsOf(job).get(0))
                .extracting(Run::getExitCode, Run::getExitSignal)
                .containsExactly(tuple(3L, 0L), tuple(0L, 9L), tuple(1L, 0L));
        assertThat(fromJobcomp.runsOf(35))
                .extracting(Run::getState, Run::getNodeList, Run::getElapsedSeconds)
                .containsExactly(tuple("RESIZING", "n[1-2]", 3L), tuple("COMPLETED", "n1", 4L));
    }

    @ParameterizedTest
    @ValueSource(strings = {Recordings.MIXED, Recordings.OLD})
    void hooksAndJobcompInAnyOrderAddNoRunAndChangeNone(String capture) throws IOException {
        boolean old = capture.equals(Recordings.OLD);
        var alone = Folded.of(wire(capture));
        var events = new ArrayList<>(wire(capture));
        events.addAll(wire(capture));
        events.addAll(old ? List.of() : jobcomp());
        for (String hook : old
                ? List.of("22.05/hooks/PrologSlurmctld", "22.05/hooks/EpilogSlurmctld", "22.05/hooks/jobcomp")
                : List.of("25.11/mixed/epilog")) {
            RecordedCalls.read(Captures.open("slurm-" + hook + ".jsonl")).forEach(call -> events.add(call.toEvent("")));
        }

        var random = new Random(3);
        for (int round = 0; round < 5; round++) {
            Collections.shuffle(events, random);
            var together = Folded.of(events);
            assertThat(lines(together.runs(), FROM_SACCT))
                    .containsExactlyInAnyOrderElementsOf(lines(alone.runs(), FROM_SACCT));
            assertThat(together.steps()).isEqualTo(alone.steps());
        }
    }

    static List<Event> wire(String capture) throws IOException {
        var events = new ArrayList<Event>();
        try (var in = Captures.open(capture)) {
            new CaptureReader(null, DbdNames.NONE, events::add, fault -> fail(fault.toString())).read(in);
            // The ledger deals with these before the fold.
            events.removeIf(event -> event.getJobId() == 0);
        }
        return events;
    }

    private static List<Event> jobcomp() throws IOException {
        var events = new ArrayList<Event>();
        for (String kind : List.of("finish", "start")) {
            try (var in = Captures.open("slurm-25.11/mixed/jobcomp-" + kind + ".jsonl")) {
                new JobcompFile(new JobcompRecords(UTC, null, null), events::add, fault -> fail(fault.toString()))
                        .read(in);
            }
        }
        return events;
    }

    private static List<String> lines(List<Run> runs, String[] fields) {
        return runs.stream().map(run -> line(run, fields)).toList();
    }

    private static String line(Run run, String[] fields) {
        return List.of(fields).stream().map(run::get).toList().toString();
    }
}
