package weir.deploy.api.ingest;

import com.google.common.base.Suppliers;
import io.javalin.http.Context;
import java.io.BufferedInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import weir.connectors.runtime.log.TopicLog;
import weir.connectors.runtime.pace.LoadPace;
import weir.connectors.runtime.text.Causes;
import weir.deploy.api.http.ApiException;
import weir.deploy.api.http.Routes;
import weir.deploy.api.query.IndexCatchUp;
import weir.schemas.avro.Run;
import weir.schemas.slurm.TimeSpelling;
import weir.streams.views.index.RunIndex;
import weir.streams.views.index.RunQuery;
import weir.streams.views.index.TimeRange;

/**
 * Reads one uploaded file as it arrives.
 *
 * @param formats tried in this order
 * @param configuredClusters what the configuration says of the site's clusters; the index is asked if it is empty
 */
public record IngestRoute(
        List<FileFormat> formats,
        List<String> configuredClusters,
        RunIndex index,
        IndexCatchUp visibility,
        LoadPace pace,
        TopicLog log) {
    private static final int HEAD_BYTES = 1 << 16;

    public void addTo(Routes routes) {
        routes.describe(IngestRoute.class);
        routes.adminPost("/api/v1/ingest", this::handle);
    }

    private void handle(Context request) throws IOException, InterruptedException {
        var body = request.bodyInputStream();
        Map<String, Object> tally;
        try {
            var upload = upload(request);
            tally = upload.tally(load(body, upload));
        } catch (Upload.Unusable e) {
            throw ApiException.badRequest(String.valueOf(e.getMessage()));
        } catch (LoadPace.Stalled e) {
            throw ApiException.unavailable(String.valueOf(e.getMessage()));
        } finally {
            // A client hears no answer until it has sent everything.
            body.transferTo(OutputStream.nullOutputStream());
        }
        log.flush();
        if (!"false".equals(request.queryParam("wait"))) {
            visibility.await();
        }
        request.json(tally);
    }

    private Upload upload(Context request) {
        String cluster = request.queryParam("cluster");
        if (cluster != null && !cluster.matches("\\w[\\w.-]*")) {
            throw ApiException.badRequest("\"" + cluster + "\" is not a cluster's name");
        }
        String namedZone = request.queryParam("time_zone");
        String zone = request.queryParam("tz");
        try {
            return new Upload(
                    log,
                    pace,
                    Objects.requireNonNullElse(request.queryParam("name"), "an upload"),
                    cluster,
                    Suppliers.memoize(this::onlyCluster),
                    namedZone == null ? null : TimeSpelling.zone(namedZone),
                    zone == null ? ZoneId.systemDefault() : TimeSpelling.zone(zone));
        } catch (IllegalArgumentException e) {
            throw ApiException.badRequest(String.valueOf(e.getMessage()));
        }
    }

    /** Returns the name of the format, or an empty one. */
    private String load(InputStream body, Upload upload) {
        String name = "";
        try {
            var in = new BufferedInputStream(body);
            if (Arrays.equals(peek(in, 2), new byte[] {0x1f, (byte) 0x8b})) {
                in = new BufferedInputStream(Gzip.open(in));
            }
            byte[] head = peek(in, HEAD_BYTES);
            var format = formats.stream()
                    .filter(each -> each.recognises(head))
                    .findFirst()
                    .orElseThrow(() -> new IOException(whatItIs(head)));
            name = format.name();
            format.read(in, upload);
        } catch (EOFException e) {
            upload.problem("", "the file is cut short");
        } catch (IOException e) {
            upload.problem("", Causes.of(e));
        }
        return name;
    }

    /** What could be read of the start. Whatever stopped it happens again when the format reads on. */
    private static byte[] peek(BufferedInputStream in, int most) throws IOException {
        in.mark(most);
        byte[] head = new byte[most];
        int length = 0;
        try {
            for (int count = 0;
                    count >= 0 && length < most;
                    count = in.read(head, length, Math.min(512, most - length))) {
                length += count;
            }
        } catch (IOException e) {
            if (length == 0) {
                throw e;
            }
        }
        in.reset();
        return Arrays.copyOf(head, length);
    }

    private static String whatItIs(byte[] head) {
        if (head.length == 0) {
            return "the file is empty";
        }
        if (head.length > 4 && head[0] == 'P' && head[1] == 'K' && head[2] == 3) {
            return "this is a zip archive or a workbook; unpack it, or save the sheet as CSV";
        }
        return "this is not a DBD capture, jobcomp records, an export of Weir's, or the output of sacct -P with a header"
                + " that names JobID or JobIDRaw";
    }

    private String onlyCluster() {
        List<String> known = !configuredClusters.isEmpty()
                ? configuredClusters
                : index.query(RunQuery.during(TimeRange.ALWAYS).withIneligible()).stream()
                        .map(Run::getCluster)
                        .distinct()
                        .limit(2)
                        .toList();
        if (known.size() != 1) {
            throw new Upload.Unusable("the file has no Cluster column, and Weir knows "
                    + (known.isEmpty() ? "no cluster yet" : "several (" + String.join(", ", known) + ")")
                    + "; pass --cluster NAME");
        }
        return known.get(0);
    }
}
