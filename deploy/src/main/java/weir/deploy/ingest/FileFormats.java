package weir.deploy.ingest;

import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import weir.deploy.service.Service;

/** The formats that a service can ingest. Any feature may add one as it starts. */
public final class FileFormats {
    private final List<FileFormat> formats;

    private FileFormats(Service service) {
        formats = new CopyOnWriteArrayList<>(
                List.of(new CaptureFormat(service), new JobcompFormat(service.config()), new SacctFormat()));
    }

    public static FileFormats of(Service service) {
        var formats = service.find(FileFormats.class).orElseGet(() -> new FileFormats(service));
        service.provide(FileFormats.class, formats);
        return formats;
    }

    /** It is tried before the others. */
    public void add(FileFormat format) {
        formats.add(0, format);
    }

    Optional<FileFormat> recognise(byte[] head) {
        return formats.stream().filter(format -> format.recognises(head)).findFirst();
    }
}
