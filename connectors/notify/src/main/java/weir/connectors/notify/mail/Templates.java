package weir.connectors.notify.mail;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.github.mustachejava.DefaultMustacheFactory;
import com.github.mustachejava.Mustache;
import com.github.mustachejava.MustacheException;
import com.github.mustachejava.MustacheResolver;
import com.github.mustachejava.reflect.MapObjectHandler;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.io.Writer;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/**
 * The Mustache templates of all mail: the stock files, each of which a site's file of the same name replaces. Values
 * are escaped in .html files, and are never read as templates themselves.
 */
public final class Templates {
    public static final String SUBJECT = "subject.txt";
    static final String WASTE_SUBJECT = "waste-subject.txt";

    /** The files that come with Weir. */
    public static final List<String> STOCK = List.of(
            SUBJECT,
            "job.txt",
            "job.html",
            "digest.txt",
            "digest.html",
            WASTE_SUBJECT,
            "waste.txt",
            "waste.html",
            "header.txt",
            "header.html",
            "footer.txt",
            "footer.html",
            "report.html",
            "tasks.txt",
            "tasks.html",
            "facts.html");

    /** With .txt or .html, each takes the place of job.txt or job.html for one kind of mail. */
    private static final List<String> KINDS = List.of(
            "began", "ended", "failed", "requeued", "time-limit", "invalid-dependency", "stage-out", "other", "array");

    private final Map<String, Mustache> compiled = new HashMap<>();

    /** @throws IllegalArgumentException naming the file and its fault */
    public Templates(Map<String, String> siteFiles) {
        var sources = new TreeMap<String, String>();
        STOCK.forEach(name -> sources.put(name, stock(name)));
        sources.putAll(siteFiles);
        MustacheResolver resolver = path -> {
            String source = sources.get(path.replaceFirst("^/", ""));
            return source == null ? null : new StringReader(source);
        };
        var html = new DefaultMustacheFactory(resolver);
        var text = new Unescaped(resolver);
        html.setObjectHandler(new MapObjectHandler());
        text.setObjectHandler(new MapObjectHandler());
        for (String name : sources.keySet()) {
            try {
                compiled.put(name, (name.endsWith(".html") ? html : text).compile(name));
            } catch (MustacheException e) {
                throw new IllegalArgumentException(name + ": " + e.getMessage(), e);
            }
        }
        for (String name : siteFiles.keySet()) {
            if (!isUsed(name, sources)) {
                throw new IllegalArgumentException(name + " would never be used; name it as one of "
                        + String.join(", ", STOCK) + ", or as " + String.join(", ", KINDS) + " with .txt or .html");
            }
        }
    }

    /** The .txt and .html files of a directory, by name. */
    public static Map<String, String> read(Path directory) throws IOException {
        var files = new TreeMap<String, String>();
        try (Stream<Path> list = Files.list(directory)) {
            for (Path file : list.toList()) {
                String name = file.getFileName().toString();
                if (name.matches("[^.].*\\.(txt|html)")) {
                    try {
                        files.put(
                                name,
                                Files.readString(file).replace("\uFEFF", "").replaceAll("\r\n?", "\n"));
                    } catch (CharacterCodingException e) {
                        throw new IllegalArgumentException(name + " is not UTF-8", e);
                    }
                }
            }
        }
        return files;
    }

    public static String stock(String name) {
        try (InputStream in = requireNonNull(Templates.class.getResourceAsStream(name), name)) {
            return new String(in.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** Renders the file of this name or, if the site has none, the job template of the same ending. */
    String render(String name, Map<String, Object> values) {
        Mustache template = compiled.getOrDefault(name, compiled.get("job" + name.substring(name.lastIndexOf('.'))));
        var out = new StringWriter();
        requireNonNull(template).execute(out, values);
        return out.toString();
    }

    private static boolean isUsed(String name, Map<String, String> sources) {
        String stem = name.substring(0, name.lastIndexOf('.'));
        return STOCK.contains(name)
                || KINDS.contains(stem)
                || sources.values().stream()
                        .anyMatch(
                                source -> source.replace(" ", "").matches("(?s).*\\{\\{[><]\\Q" + stem + "\\E[.}].*"));
    }

    private static final class Unescaped extends DefaultMustacheFactory {
        Unescaped(MustacheResolver resolver) {
            super(resolver);
        }

        @Override
        public void encode(String value, Writer writer) {
            try {
                writer.write(value);
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
    }
}
