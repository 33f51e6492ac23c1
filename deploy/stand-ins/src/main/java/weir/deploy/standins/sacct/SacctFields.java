package weir.deploy.standins.sacct;

import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import weir.connectors.relay.dbd.Release;
import weir.deploy.api.query.JobColumn;
import weir.deploy.api.query.JobColumns;
import weir.deploy.standins.call.HandOver;
import weir.deploy.standins.call.Reason;

/** The names that each release of sacct takes in --format. */
final class SacctFields {
    private static final int MOST_COLUMNS = 256;
    private static final Pattern REQUEST = Pattern.compile(" *([A-Za-z]+)(?:%(-?[1-9]\\d{0,3}))?");

    /** In sacct's order, which decides what an abbreviation means. */
    private static final List<String> NAMES = words("""
            Account AdminComment AllocCPUS AllocNodes AllocTRES AssocID AveCPU AveCPUFreq AveDiskRead AveDiskWrite
            AvePages AveRSS AveVMSize BlockID Cluster Comment Constraints ConsumedEnergy ConsumedEnergyRaw Container
            CPUTime CPUTimeRAW DBIndex DerivedExitCode Elapsed ElapsedRaw Eligible End Exclusive ExitCode Extra
            FailedNode Flags GID Group JobID JobIDRaw JobName Layout Licenses MaxDiskRead MaxDiskReadNode
            MaxDiskReadTask MaxDiskWrite MaxDiskWriteNode MaxDiskWriteTask MaxPages MaxPagesNode MaxPagesTask MaxRSS
            MaxRSSNode MaxRSSTask MaxVMSize MaxVMSizeNode MaxVMSizeTask McsLabel MinCPU MinCPUNode MinCPUTask NCPUS
            NNodes NodeList NTasks OriginalSLUID OverSubscribe Partition Planned PlannedCPU PlannedCPURAW Priority QOS
            QOSRAW QOSREQ Reason ReqCPUFreq ReqCPUFreqGov ReqCPUFreqMax ReqCPUFreqMin ReqCPUS ReqMem ReqNodes ReqTRES
            Reservation ReservationId Reserved ResvCPU ResvCPURAW ReqReservation Restarts SegmentSize SLUID Start State
            StdErr StdIn StdOut Submit SubmitLine Suspended SystemComment SystemCPU Timelimit TimelimitRaw TotalCPU
            TRESUsageInAve TRESUsageInMax TRESUsageInMaxNode TRESUsageInMaxTask TRESUsageInMin TRESUsageInMinNode
            TRESUsageInMinTask TRESUsageInTot TRESUsageOutAve TRESUsageOutMax TRESUsageOutMaxNode TRESUsageOutMaxTask
            TRESUsageOutMin TRESUsageOutMinNode TRESUsageOutMinTask TRESUsageOutTot UID User UserCPU WCKey WCKeyID
            WorkDir""");

    private static final Map<Release, List<String>> ADDED = Map.of(
            Release.V23_02, words("Extra FailedNode Licenses Planned PlannedCPU PlannedCPURAW"),
            Release.V24_05, words("StdErr StdIn StdOut"),
            Release.V24_11, words("QOSREQ Restarts SLUID"),
            Release.V25_05, words("ReqReservation SegmentSize"),
            Release.V26_05, words("Exclusive OriginalSLUID OverSubscribe"));
    private static final List<String> ONLY_IN_22_05 = words("Reserved ResvCPU ResvCPURAW");

    private SacctFields() {}

    /** What --helpformat prints. */
    static String help(Release release) {
        return Lists.partition(names(release), 4).stream()
                .map(line ->
                        line.stream().map(name -> Strings.padEnd(name, 19, ' ')).collect(Collectors.joining(" ")))
                .collect(Collectors.joining("\n", "", "\n"));
    }

    static List<JobColumn> parse(String format, Release release) {
        List<String> known = names(release);
        var chosen = new ArrayList<String>();
        // A column that is named twice has one width, the last that is given.
        var widths = new HashMap<String, Integer>();
        if (release.isBefore(Release.V24_11)) {
            widths.put("DBIndex", -10);
        }
        for (String request :
                Splitter.on(',').split(format.endsWith(",") ? format.substring(0, format.length() - 1) : format)) {
            var match = REQUEST.matcher(request);
            if (!match.matches() || begins("ALL", match.group(1)) || chosen.size() == MOST_COLUMNS) {
                throw unknown(request);
            }
            String name = known.stream()
                    .filter(whole -> begins(whole, match.group(1)))
                    .findFirst()
                    .orElseThrow(() -> unknown(request));
            chosen.add(name);
            if (match.group(2) != null) {
                widths.put(name, Integer.valueOf(match.group(2)));
            }
        }
        return chosen.stream()
                .map(name ->
                        JobColumns.ofSacct(name).filter(SacctCells::imitates).orElseThrow(() -> unknown(name)))
                .map(column -> column.withWidth(widths.getOrDefault(column.name(), column.width())))
                .toList();
    }

    private static List<String> names(Release release) {
        var names = new ArrayList<>(NAMES);
        ADDED.forEach((first, added) -> {
            if (release.isBefore(first)) {
                names.removeAll(added);
            }
        });
        if (release != Release.V22_05) {
            names.removeAll(ONLY_IN_22_05);
        }
        return names;
    }

    private static boolean begins(String name, String typed) {
        return name.regionMatches(true, 0, typed, 0, typed.length());
    }

    private static List<String> words(String text) {
        return List.of(text.split("\\s+", -1));
    }

    private static HandOver unknown(String request) {
        return new HandOver(Reason.FIELD, "Weir does not imitate the column '" + request + "'");
    }
}
