package weir.schemas.testing;

import java.nio.file.Files;
import java.nio.file.Path;

/** Finds the repository's files from whichever module's directory the tests run in. */
public final class Checkout {
    private Checkout() {}

    public static Path root() {
        Path start = Path.of(System.getProperty("weir.checkout", "")).toAbsolutePath();
        for (Path dir = start; dir != null; dir = dir.getParent()) {
            if (Files.isRegularFile(dir.resolve("schemas/pom.xml"))) {
                return dir;
            }
        }
        throw new IllegalStateException(start + " is not inside a checkout of Weir");
    }

    public static Path path(String relative) {
        return root().resolve(relative);
    }
}
